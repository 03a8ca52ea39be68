package jobfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"errand/scheduler"
)

// Writer writes a job file, one job a line.
type Writer struct {
	out       *bufio.Writer
	separator string
}

// NewWriter begins a job file.
func NewWriter(out io.Writer) *Writer {
	w := &Writer{out: bufio.NewWriter(out)}
	fmt.Fprintf(w.out, `{"version": %d, "jobs": [`, version)
	return w
}

// Write adds a job.
func (w *Writer) Write(job scheduler.FileJob) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(job); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w.out, "%s\n  %s", w.separator, bytes.TrimSpace(line.Bytes()))
	w.separator = ","
	return err
}

// Close ends the file. Until then it is not valid, so an export that failed cannot pass for a whole one.
func (w *Writer) Close() error {
	fmt.Fprint(w.out, "\n]}\n")
	return w.out.Flush()
}
