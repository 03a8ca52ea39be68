package web

import (
	"errors"
	"io"
	"net/http"
	"path"
	"strings"

	"errand/configs"
	"errand/scheduler"
	"errand/scheduler/files"
	"errand/storage"
)

// maxUpload bounds a form with all of its files.
const maxUpload = configs.LargestFileMB<<20 + maxForm

var errBrokenUpload = &problem{http.StatusBadRequest, "Upload cut short", "The upload did not arrive whole. Only the files before the break were kept."}

// upload is what became of a form's files.
type upload struct {
	kept    []storage.File
	refused []string // a sentence or two for each
}

// summary says which files were refused and why, and which were kept.
func (u upload) summary() string {
	names := make([]string, len(u.kept))
	for i, file := range u.kept {
		names[i] = file.Name()
	}
	said := strings.Join(u.refused, " ")
	if len(names) > 0 {
		said += " Kept " + strings.Join(names, ", ") + "."
	}
	return strings.TrimSpace(said)
}

func (r *Request) hasUpload() bool {
	return strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/form-data")
}

// receiveFiles puts a form's files among the caller's, and its other fields in PostForm. It stores each
// file as it arrives, so the fields "folder" and "replace" must come first. A refused file stops no other.
func (r *Request) receiveFiles(service *files.Service) (u upload, err error) {
	if r.ContentLength > maxUpload {
		return u, errTooLarge
	}
	files.AllowUpload(r.Writer)
	form, err := r.MultipartReader()
	if err != nil {
		return u, errMalformed
	}
	for room := maxForm; ; {
		part, err := form.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is an upload that broke off
			return u, nil
		} else if err != nil {
			return u, errBrokenUpload
		}
		if part.FileName() == "" {
			value, _ := io.ReadAll(io.LimitReader(part, maxForm)) // the next part shows an error again
			if room -= len(part.FormName()) + len(value) + 1; room < 0 {
				return u, errTooLarge
			}
			r.PostForm.Add(part.FormName(), cleanField(string(value)))
			continue
		}
		folder, err := files.CleanFolder(r.PostFormValue("folder"))
		if err != nil {
			_, _ = io.Copy(io.Discard, r.Body) // a browser reads no answer before it has sent everything
			return u, err
		}
		name := files.CleanName(part.FileName())
		file, err := service.Put(r.Context(), r.Caller.Person.ID, path.Join(folder, name), part, files.PutOptions{KeepBoth: !r.PostForm.Has("replace")})
		if refusal, is := errors.AsType[*scheduler.Refusal](err); is {
			u.refused = append(u.refused, name+" was not kept. "+refusal.Reason)
		} else if _, cut := errors.AsType[*http.MaxBytesError](err); cut || errors.Is(err, io.ErrUnexpectedEOF) {
			return u, errBrokenUpload
		} else if err != nil {
			return u, err
		} else {
			u.kept = append(u.kept, file)
		}
	}
}
