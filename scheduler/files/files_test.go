package files_test

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"errand/configs"
	"errand/scheduler"
	"errand/scheduler/files"
	"errand/scheduler/files/table"
	"errand/storage"
	"errand/storage/storagetest"
)

type fixture struct {
	*testing.T
	*files.Service
	store     *storage.Store
	now       time.Time
	me, other int64
}

func newFixture(t *testing.T) *fixture {
	f, options := &fixture{T: t, now: time.Date(2027, 3, 1, 8, 0, 0, 0, time.UTC)}, storagetest.Options(t)
	options.Now = func() time.Time { return f.now }
	f.store = storagetest.Open(t, options)
	defaults, err := configs.Parse(nil)
	require.NoError(t, err)
	f.Service = files.New(f.store, configs.NewLive(defaults))
	for _, id := range []*int64{&f.me, &f.other} {
		person := storage.Person{Role: storage.Member}
		f.change(func(tx *storage.Tx) error { return tx.SavePerson(&person) })
		*id = person.ID
	}
	return f
}

func (f *fixture) change(change func(*storage.Tx) error) {
	f.Helper()
	require.NoError(f, f.store.Write(f.Context(), change))
}

func (f *fixture) put(person int64, path, content string, keepBoth bool) storage.File {
	f.Helper()
	f.now = f.now.Add(time.Second)
	file, err := f.Put(f.Context(), person, path, strings.NewReader(content), files.PutOptions{KeepBoth: keepBoth})
	require.NoError(f, err)
	return file
}

// all gives a folder's files as "path=content", newest first.
func (f *fixture) all(person int64, folder string) (all []string) {
	f.Helper()
	found, err := f.List(f.Context(), person, folder)
	require.NoError(f, err)
	for _, file := range found {
		_, data, err := f.Get(f.Context(), person, file.Path)
		require.NoError(f, err)
		all = append(all, file.Path+"="+string(data))
	}
	return all
}

func (f *fixture) stillStored(file storage.File) bool {
	_, err := f.store.Read(f.Context()).FileContent(file)
	return err == nil
}

func TestPaths(t *testing.T) {
	for typed, want := range map[string]string{
		" a.csv ": "a.csv", `./exports\2027 // a.csv`: "exports/2027/a.csv", "cafe\u0301..txt": "café..txt", "~$a.csv": "~$a.csv", "Q1: sales": "Q1: sales",
	} {
		cleaned, err := files.CleanPath(typed)
		require.NoError(t, err)
		assert.Equal(t, want, cleaned)
	}
	for typed, want := range map[string]string{
		"../a": "outside", "a/ .. /b": "outside", `..\a`: "outside", "/a": "outside", "~/a": "outside", "./~/a": "outside", `C:\a`: "outside", "file:///a": "outside",
		"": "file name", ".": "file name", "a/": "file name", "a\nb": "control", "a\x00": "control", "\xff": "control", "a\u202evsc.exe": "control",
		strings.Repeat("é", 251): "at most 250",
	} {
		_, err := files.CleanPath(typed)
		assert.ErrorAs(t, err, new(*scheduler.Refusal))
		assert.ErrorContains(t, err, want, typed)

		name := files.CleanName(typed)
		cleaned, err := files.CleanPath(name)
		require.NoError(t, err, "any upload gets a name")
		assert.Equal(t, name, cleaned)
	}
}

func TestFoldersAndPeopleAreApart(t *testing.T) {
	f := newFixture(t)
	for _, path := range []string{"é_%/a", "é_%/deep/b", "éx%/c", "É_%/d"} {
		f.put(f.me, path, "", false)
	}
	assert.Equal(t, []string{"é_%/deep/b=", "é_%/a="}, f.all(f.me, "é_%/"))
	assert.Len(t, f.all(f.me, "/"), 4)

	assert.Empty(t, f.all(f.other, ""))
	_, _, err := f.Get(t.Context(), f.other, "é_%/a")
	require.ErrorIs(t, err, files.ErrNoSuchFile)
	require.ErrorIs(t, f.Delete(t.Context(), f.other, "é_%/a"), files.ErrNoSuchFile)
	require.NoError(t, f.Delete(t.Context(), f.me, "é_%/a"))
	assert.Len(t, f.all(f.me, ""), 3)
}

func TestKeepingBoth(t *testing.T) {
	f := newFixture(t)
	f.put(f.me, "sales.csv", "one", true)
	second := f.put(f.me, "sales.csv", "two", true)
	f.put(f.me, "sales.csv", "three", true)
	assert.Equal(t, second.ID, f.put(f.me, "sales.csv", "two", true).ID)
	assert.Equal(t, []string{"sales (2).csv=two", "sales (3).csv=three", "sales.csv=one"}, f.all(f.me, ""))
	assert.Equal(t, "text/csv", second.MediaType)
	assert.Equal(t, "text/html", f.put(f.me, "chart.png", "<html>", false).MediaType, "only content makes an image")
}

func TestLimitsAndBrokenUploadsLoseNothing(t *testing.T) {
	f := newFixture(t)
	f.put(f.me, "a", "kept", false)
	put := func(path string, content io.Reader, size int64) error {
		_, err := f.Put(t.Context(), f.me, path, content, files.PutOptions{Size: size})
		return err
	}
	broken := iotest.ErrReader(io.ErrUnexpectedEOF)
	require.ErrorIs(t, put("a", broken, 20<<20+1), files.ErrTooLarge, "unread")
	require.ErrorIs(t, put("a", io.MultiReader(strings.NewReader(strings.Repeat("x", 20<<20+1)), broken), 0), files.ErrTooLarge)
	require.ErrorIs(t, put("a", io.MultiReader(strings.NewReader("half"), broken), 0), io.ErrUnexpectedEOF)

	f.change(func(tx *storage.Tx) error {
		return tx.AddFile(&storage.File{PersonID: f.me, Path: "large", Size: f.MaxTotal() - 4}, nil)
	})
	require.ErrorContains(t, put("b", strings.NewReader("x"), 0), "at most 500 MB")
	assert.Contains(t, f.all(f.me, ""), "a=kept")
	require.NoError(t, put("a", strings.NewReader("same"), 0), "what a file replaces does not count")
}

func TestAReportKeepsWhatItAttached(t *testing.T) {
	f := newFixture(t)
	attached, run := f.put(f.me, "out/a.txt", "first", false), storage.Run{JobID: "j1", OwnerID: f.me}
	unattached := f.put(f.me, "out/a.txt", "second", false)
	f.change(func(tx *storage.Tx) error {
		require.NoError(t, tx.AddJobs(&storage.Job{ID: "j1", OwnerID: f.me}))
		run.Finish(storage.Reported, "", f.now)
		_, err := tx.AddRun(&run)
		require.NoError(t, err)
		require.NoError(t, tx.Attach(run.ID, attached))
		return tx.Attach(run.ID, attached)
	})
	var versions []storage.File
	for i := range 12 {
		versions = append(versions, f.put(f.me, "out/a.txt", fmt.Sprint(i), false))
	}
	assert.False(t, f.stillStored(unattached), "old versions do not pile up")
	require.NoError(t, f.Delete(t.Context(), f.me, "out/a.txt"))
	require.NoError(t, f.store.PruneFiles(t.Context()))
	assert.True(t, f.stillStored(versions[11]), "a run may be about to attach it")

	f.now = f.now.AddDate(0, 0, 2)
	require.NoError(t, f.store.PruneFiles(t.Context()))
	assert.False(t, f.stillStored(versions[11]))
	attachments, err := f.store.Read(t.Context()).Attachments(run.ID)
	require.NoError(t, err)
	assert.Equal(t, []storage.Attachment{{Name: "a.txt", MediaType: "text/plain", Data: []byte("first")}}, attachments)

	require.NoError(t, f.store.Prune(t.Context(), 1, 1))
	require.NoError(t, f.store.PruneFiles(t.Context()))
	assert.False(t, f.stillStored(attached), "it goes with its report")
}

func TestMergingPeopleLosesNoFile(t *testing.T) {
	f := newFixture(t)
	f.put(f.me, "a.csv", "mine", false)
	f.put(f.me, "same", "both", false)
	f.put(f.other, "a.csv", "replaced", false)
	f.put(f.other, "a.csv", "theirs", false)
	f.put(f.other, "a (2).csv", "more", false)
	f.put(f.other, "same", "both", false)
	f.change(func(tx *storage.Tx) error { return tx.MergePeople(f.other, f.me) })
	assert.Equal(t, []string{"a (2) (2).csv=more", "a (2).csv=theirs", "same=both", "a.csv=mine"}, f.all(f.me, ""))
}

func TestEachAppendHappensOnce(t *testing.T) {
	f := newFixture(t)
	var writers sync.WaitGroup
	for i := range 12 {
		writers.Go(func() {
			_, err := f.Write(t.Context(), f.me, "log.txt", fmt.Sprint(i/2), true, files.PutOptions{Key: fmt.Sprint("step ", i/2)})
			assert.NoError(t, err)
		})
	}
	writers.Wait()
	assert.ElementsMatch(t, strings.Fields("0 1 2 3 4 5"), strings.Split(strings.TrimPrefix(f.all(f.me, "")[0], "log.txt="), "\n"))
}

func TestEncodings(t *testing.T) {
	f := newFixture(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("who\tamount\r\nMüller\t5 €\r\n")
	require.NoError(t, err)
	query := func(content, hints string) (string, error) {
		f.put(f.me, "a.csv", content, false)
		return f.Query(t.Context(), f.me, "a.csv", hints, table.Query{GroupBy: []string{"who"}, Compute: []string{"sum(amount)"}})
	}
	const windows = "who;amount\nM\xfcller;5 \x80\n"
	for content, hints := range map[string]string{"\uFEFFwho,amount\nMüller,€5": "", utf16: "", windows: "windows-1252"} {
		answer, err := query(content, hints)
		require.NoError(t, err)
		assert.Contains(t, answer, "Müller,5 €")
	}
	_, err = query("PK\x03\x04\x14\x00", "")
	require.ErrorContains(t, err, "saved as CSV")
	_, err = query(windows, "")
	require.ErrorContains(t, err, `such as "windows-1252"`)

	_, err = f.Write(t.Context(), f.me, "a.csv", "B;1", true, files.PutOptions{})
	require.ErrorContains(t, err, "would damage it")
	f.put(f.me, "a.csv", utf16, false)
	_, err = f.Write(t.Context(), f.me, "a.csv", "=B\t1", true, files.PutOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"a.csv=\uFEFFwho\tamount\r\nMüller\t5 €\r\n'=B\t1\r\n"}, f.all(f.me, ""))
	_, err = f.Write(t.Context(), f.me, "a.XLS. ", "=B", false, files.PutOptions{})
	assert.ErrorContains(t, err, "ends in .csv")
}
