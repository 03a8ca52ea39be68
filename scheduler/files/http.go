package files

import (
	"mime"
	"net/http"
	"strconv"
	"time"

	"errand/storage"
)

// AllowUpload gives a request the time that a large file needs on a slow line, which is more than other requests get.
func AllowUpload(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(15 * time.Minute)) // at worst the usual limit holds
}

// Download answers with a file in a way that no browser shows or runs, whatever the file holds.
func Download(w http.ResponseWriter, file storage.File, data []byte) {
	header := w.Header()
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name()}))
	header.Set("Content-Length", strconv.Itoa(len(data)))
	header.Set("Content-Security-Policy", "default-src 'none'; sandbox")
	header.Set("X-Content-Type-Options", "nosniff")
	_, _ = w.Write(data) // a client that has left needs no answer
}
