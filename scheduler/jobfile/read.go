// Package jobfile reads and writes job files.
package jobfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"errand/scheduler"
)

const (
	version     = 1
	largestFile = 100 << 20
)

var errTooLarge = errors.New("the limit on a job file is 100 MB")

// Read returns the jobs of the file at path. An error names the line, or the job and its field.
func Read(path string) ([]scheduler.FileJob, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	var file struct {
		Version *int              `json:"version"`
		Jobs    []json.RawMessage `json:"jobs"`
	}
	err = json.Unmarshal(text, &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(text[:max(0, syntax.Offset-1)], []byte("\n")), err)
	}
	switch {
	case err != nil || file.Jobs == nil:
		return nil, errors.New(`a job file has the form {"version": 1, "jobs": [...]}`)
	case file.Version != nil && *file.Version != version:
		return nil, fmt.Errorf("the file has version %d, and this Errand reads version %d", *file.Version, version)
	}
	jobs := make([]scheduler.FileJob, len(file.Jobs))
	for i, raw := range file.Jobs {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&jobs[i]); err != nil {
			return nil, scheduler.NameEntry(i, jobs[i], fieldError(err))
		}
	}
	return jobs, nil
}

// readText honours the byte order mark that Windows editors write, and refuses text in no Unicode encoding.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > largestFile {
		return nil, errTooLarge
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(encoding.UTF8Validator)), largestFile+1))
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return nil, fmt.Errorf("line %d is not UTF-8; save the file in that encoding", 1+bytes.Count(text, []byte("\n")))
	case len(text) > largestFile:
		return nil, errTooLarge
	}
	return text, err
}

func fieldError(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		kinds := map[string]string{"bool": "true or false", "int": "a whole number"}
		field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return &scheduler.Refusal{Field: field, Reason: "It must be " + cmp.Or(kinds[wrong.Type.Kind().String()], "text in quotes") + "."}
	} else if ok {
		return errors.New("a job is an object in braces")
	}
	if _, ok := errors.AsType[*time.ParseError](err); ok {
		return errors.New("nextRun and resumeAt are written as 2027-10-01T09:00:00Z")
	}
	return errors.New(strings.TrimPrefix(err.Error(), "json: "))
}
