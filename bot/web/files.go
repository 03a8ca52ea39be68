package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"errand/scheduler"
	"errand/scheduler/files"
	"errand/storage"
)

const filesOnPage = 50

// FilesSection shows each person their own files. No route names a person, so not even an admin reaches another's.
func FilesSection(service *files.Service) Section {
	page := filesPage{service}
	return Section{Nav: Nav{Label: "Files", Path: "/files", Icon: "files"}, Routes: []Route{
		{Pattern: "GET /files", Handle: page.show},
		{Pattern: "GET /files/download", Handle: page.download},
		{Pattern: "POST /files", Handle: page.upload, TakesFiles: true},
		{Pattern: "POST /files/delete", Handle: page.delete},
	}}
}

type filesPage struct{ files *files.Service }

// fileEntry is a file, or a folder with the sum of all below it.
type fileEntry struct {
	storage.File
	Files int // zero for a file
}

func (e fileEntry) Bytes() string { return files.SizeInWords(e.Size) }

func (p filesPage) show(r *Request) error {
	folder, err := files.CleanFolder(r.FormValue("folder"))
	if err != nil {
		return errNoPage
	}
	below, err := p.files.List(r.Context(), r.Caller.Person.ID, folder)
	if err != nil {
		return err
	}
	usage, err := r.Tx.FileUsage(r.Caller.Person.ID)
	if err != nil {
		return err
	}
	entries, paging := pageOfEntries(r, entriesOf(folder, below))
	var parents []storage.File
	for parent := path.Dir(folder); parent != "."; parent = path.Dir(parent) {
		parents = slices.Insert(parents, 0, storage.File{Path: parent})
	}
	return r.Render("files", struct {
		Folder               storage.File
		Parents              []storage.File
		Entries              []fileEntry
		Paging               Paging
		Used, Total, Largest string
	}{storage.File{Path: folder}, parents, entries, paging,
		files.SizeInWords(usage.Bytes), files.SizeInWords(p.files.MaxTotal()), files.SizeInWords(p.files.MaxSize())})
}

// entriesOf puts a folder's own folders first, by name. Its files keep their order.
func entriesOf(folder string, below []storage.File) []fileEntry {
	var folders, own []fileEntry
	index := map[string]int{}
	for _, file := range below {
		name, _, nested := strings.Cut(strings.TrimPrefix(file.Path[len(folder):], "/"), "/")
		if !nested {
			own = append(own, fileEntry{File: file})
			continue
		}
		if _, known := index[name]; !known {
			index[name] = len(folders)
			folders = append(folders, fileEntry{Path: path.Join(folder, name), CreatedAt: file.CreatedAt})
		}
		folders[index[name]].Files++
		folders[index[name]].Size += file.Size
	}
	slices.SortFunc(folders, func(a, b fileEntry) int { return cmp.Compare(strings.ToLower(a.Path), strings.ToLower(b.Path)) })
	return append(folders, own...)
}

func pageOfEntries(r *Request, entries []fileEntry) ([]fileEntry, Paging) {
	from := int(min(r.Number("page"), int64((len(entries)-1)/filesOnPage))) * filesOnPage
	to := min(from+filesOnPage, len(entries))
	paging := Paging{Label: fmt.Sprintf("%d to %d of %d", from+1, to, len(entries))}
	if from > 0 {
		paging.Previous = r.With("page", fmt.Sprint(from/filesOnPage-1))
	}
	if to < len(entries) {
		paging.Next = r.With("page", fmt.Sprint(from/filesOnPage+1))
	}
	return entries[from:to], paging
}

func (p filesPage) download(r *Request) error {
	file, data, err := p.files.Get(r.Context(), r.Caller.Person.ID, r.FormValue("path"))
	if _, refused := errors.AsType[*scheduler.Refusal](err); refused {
		return errNoPage
	} else if err == nil {
		files.Download(r.Writer, file, data)
	}
	return err
}

func (p filesPage) delete(r *Request) error {
	if err := p.files.Delete(r.Context(), r.Caller.Person.ID, r.PostFormValue("path")); err != nil {
		return err
	}
	return r.Back("Deleted " + r.PostFormValue("path") + ".")
}

func (p filesPage) upload(r *Request) error {
	u, err := r.receiveFiles(p.files)
	if err != nil {
		return err
	}
	folder, err := files.CleanFolder(r.PostFormValue("folder"))
	if err != nil {
		return err
	}
	r.redirect("/files?"+url.Values{"folder": {folder}}.Encode(),
		flash{Text: cmp.Or(u.summary(), "Choose a file first."), Bad: len(u.refused) > 0 || len(u.kept) == 0})
	return nil
}
