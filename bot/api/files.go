package api

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"errand/configs"
	"errand/scheduler/files"
	"errand/storage"
)

// fileAPI serves the files of the token's holder, and nobody else's.
type fileAPI struct{ files *files.Service }

func fileRoutes(service *files.Service) []route {
	f := fileAPI{service}
	return []route{
		{method: "GET", path: "/files", handle: f.list},
		{method: "GET", path: "/files/{path...}", handle: f.get},
		{method: "PUT", path: "/files/{path...}", handle: f.put, maxBody: configs.LargestFileMB<<20 + 1},
		{method: "DELETE", path: "/files/{path...}", handle: f.delete},
	}
}

type fileBody struct {
	Path      string    `json:"path"`
	MediaType string    `json:"mediaType"`
	Size      int64     `json:"size"`
	SHA256    string    `json:"sha256"`
	AddedAt   time.Time `json:"addedAt"`
}

func fileBodyOf(file storage.File) fileBody {
	return fileBody{Path: file.Path, MediaType: file.MediaType, Size: file.Size, SHA256: file.Hash, AddedAt: file.CreatedAt.UTC()}
}

type fileList struct {
	Files []fileBody `json:"files"`
	Next  string     `json:"next,omitempty"`
}

// fileCursor sorts as files are listed.
func fileCursor(file storage.File) string {
	return fmt.Sprintf("%015d%015d", file.CreatedAt.UnixMilli(), file.ID)
}

func (f fileAPI) list(c *call) error {
	size, err := c.pageSize()
	if err != nil {
		return err
	}
	found, err := f.files.List(c.Context(), c.caller.Person.ID, c.query("folder"))
	if err != nil {
		return err
	}
	if after := c.query("after"); after != "" {
		if len(after) != len(fileCursor(storage.File{CreatedAt: c.tx.Now})) {
			return errCursor
		}
		found = slices.DeleteFunc(found, func(file storage.File) bool { return fileCursor(file) >= after })
	}
	list := fileList{Files: []fileBody{}}
	found, list.Next = cut(found, size, fileCursor)
	for _, file := range found {
		list.Files = append(list.Files, fileBodyOf(file))
	}
	return c.answer(http.StatusOK, list)
}

func (f fileAPI) get(c *call) error {
	file, data, err := f.files.Get(c.Context(), c.caller.Person.ID, c.PathValue("path"))
	if err == nil {
		files.Download(c.writer, file, data)
	}
	return fileProblem(err)
}

func (f fileAPI) put(c *call) error {
	keepBoth, err := choice(c, "keepBoth", "true", "false")
	if err != nil {
		return err
	}
	files.AllowUpload(c.writer)
	options := files.PutOptions{KeepBoth: keepBoth == "true", Size: c.ContentLength}
	file, err := f.files.Put(c.Context(), c.caller.Person.ID, c.PathValue("path"), c.Body, options)
	if err != nil {
		return fileProblem(err)
	}
	return c.answer(http.StatusOK, fileBodyOf(file))
}

func (f fileAPI) delete(c *call) error {
	err := f.files.Delete(c.Context(), c.caller.Person.ID, c.PathValue("path"))
	if err == nil {
		c.writer.WriteHeader(http.StatusNoContent)
	}
	return fileProblem(err)
}

func fileProblem(err error) error {
	switch {
	case errors.Is(err, files.ErrNoSuchFile):
		return &problem{Status: http.StatusNotFound, Field: "path", Message: err.Error()}
	case errors.Is(err, files.ErrTooLarge):
		return &problem{Status: http.StatusRequestEntityTooLarge, Message: err.Error()}
	case errors.Is(err, io.ErrUnexpectedEOF):
		return badInput("", "The body did not arrive whole, so nothing was changed.")
	}
	return err
}
