package tools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent"
	"errand/configs"
	"errand/scheduler/files"
	"errand/storage"
	"errand/storage/storagetest"
)

// filesHolding makes the tools of a person with one file, and counts the reads.
func filesHolding(t *testing.T, path, content string) (own *Files, reads *int) {
	store, person, reads := storagetest.Open(t, storagetest.Options(t)), storage.Person{Role: storage.Member}, new(0)
	require.NoError(t, store.Write(t.Context(), func(tx *storage.Tx) error { return tx.SavePerson(&person) }))
	defaults, err := configs.Parse(nil)
	require.NoError(t, err)
	own = &Files{Service: files.New(store, configs.NewLive(defaults)), PersonID: person.ID, Key: "run 1", OnRead: func() { *reads++ }}
	_, err = own.Service.Put(t.Context(), person.ID, path, strings.NewReader(content), files.PutOptions{})
	require.NoError(t, err)
	return own, reads
}

func TestFileReadGivesAllOfAFileInParts(t *testing.T) {
	content := strings.Repeat("žluťoučký kůň\n", 1000) + strings.Repeat("😀", pieceLength)
	own, reads := filesHolding(t, "long.txt", content)
	var whole strings.Builder
	for part := 1; part <= 3; part++ {
		result, err := own.read(t.Context(), readArguments{Path: "long.txt", Part: part})
		require.NoError(t, err)
		text, ending, _ := strings.Cut(strings.TrimPrefix(result.Text, "<data about=\"a file\">\n"), "\n</data>\n")
		assert.Equal(t, fmt.Sprintf("This is part %d of 3.", part), ending)
		whole.WriteString(text)
	}
	assert.Equal(t, content, whole.String())
	assert.Equal(t, 3, *reads)
	_, err := own.read(t.Context(), readArguments{Path: "long.txt", Part: 4})
	assert.ErrorContains(t, err, "last part of this file is 3")
}

func TestFileReadNamesBinaryFilesAndWhatThereIs(t *testing.T) {
	own, reads := filesHolding(t, "scan.pdf", "%PDF-1.7 stream")
	result, err := own.read(t.Context(), readArguments{Path: "scan.pdf"})
	require.NoError(t, err)
	assert.Contains(t, result.Text, "not text (application/pdf")
	assert.Zero(t, *reads)

	_, err = own.read(t.Context(), readArguments{Path: "Scan.PDF"})
	require.ErrorAs(t, err, new(*agent.Mistake))
	assert.ErrorContains(t, err, "\nscan.pdf | ")
	assert.Equal(t, 1, *reads, "a name has reached the model")
}

func TestTableQueryCountsAQuotedCellAsARead(t *testing.T) {
	own, reads := filesHolding(t, "a.csv", "who;amount\nA;1.234\n")
	_, err := own.query(t.Context(), queryArguments{Path: "a.csv", Compute: []string{"sum(amount)"}})
	require.ErrorAs(t, err, new(*agent.Mistake))
	assert.ErrorContains(t, err, `"1.234"`)
	assert.Equal(t, 1, *reads)
}

func TestFileWriteAppendsOnceInOneStep(t *testing.T) {
	own, _ := filesHolding(t, "log.txt", "one")
	for _, text := range []string{"two", "two", "three"} {
		_, err := own.write(t.Context(), writeArguments{Path: "log.txt", Text: text, Append: true})
		require.NoError(t, err)
	}
	_, data, err := own.Service.Get(t.Context(), own.PersonID, "log.txt")
	require.NoError(t, err)
	assert.Equal(t, "one\ntwo\nthree", string(data))
}
