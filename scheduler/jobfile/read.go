// Package jobfile reads and writes Errand's job files, and reads those of other assistants.
package jobfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"errand/scheduler"
)

const version = 1

var errForm = errors.New(`a job file has the form {"version": 1, "jobs": [...]}`)

// File is a job file that is valid JSON. Its jobs are decoded one at a time.
type File struct {
	Count int // of jobs

	jobs   gjson.Result
	decode func(job string) (scheduler.ImportEntry, error)
}

// Read opens the job file at path, and tells by its first job whose format it has.
func Read(path string, limitMB int) (*File, error) {
	text, err := readText(path, limitMB)
	if err != nil {
		return nil, err
	}
	return parse(text)
}

func parse(text string) (*File, error) {
	if err := checkSyntax(text); err != nil {
		return nil, err
	}
	root := gjson.Parse(text)
	file := &File{jobs: root, decode: decodeOwn}
	if root.IsObject() {
		lists := 0
		for key, value := range root.ForEach {
			if strings.EqualFold(key.Str, "jobs") {
				file.jobs = value
				lists++
			}
		}
		if lists != 1 {
			return nil, errForm
		}
	}
	var first gjson.Result
	for _, job := range file.jobs.ForEach {
		if file.Count++; file.Count == 1 {
			first = job
		}
	}
	stated, foreign := root.Get("version"), first.Get("schedule.kind").Exists() && !first.Get("owner").Exists()
	switch {
	case foreign && first.Get("payload").Exists():
		file.decode = decodeForeign[clawJob]
	case foreign:
		file.decode = decodeForeign[hermesJob]
	case file.jobs.Type != gjson.JSON || file.jobs.IsObject() && file.Count > 0:
		return nil, errForm
	case stated.Exists() && stated.Float() != version:
		return nil, fmt.Errorf("the file has version %.20s, and this Errand reads version %d", stated.Raw, version)
	}
	return file, nil
}

// Entries yields the jobs in order. An error names the job and its field.
func (f *File) Entries() iter.Seq2[scheduler.ImportEntry, error] {
	return func(yield func(scheduler.ImportEntry, error) bool) {
		index := 0
		for _, job := range f.jobs.ForEach {
			entry, err := f.entry(job)
			if err != nil {
				err = scheduler.NameEntry(index, job.Get("name").Str, fieldError(err))
			}
			if index++; !yield(entry, err) {
				return
			}
		}
	}
}

func (f *File) entry(job gjson.Result) (scheduler.ImportEntry, error) {
	if !job.IsObject() {
		return scheduler.ImportEntry{}, errors.New("a job is an object in braces")
	}
	if len(job.Raw) > largestJob {
		return scheduler.ImportEntry{}, errors.New("the limit on one job is 1 MB")
	}
	return f.decode(job.Raw)
}

func decodeOwn(job string) (entry scheduler.ImportEntry, err error) {
	decoder := json.NewDecoder(strings.NewReader(job))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&entry.FileJob)
	return entry, err
}

func fieldError(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		kinds := map[reflect.Kind]string{reflect.Bool: "true or false", reflect.Int: "a whole number", reflect.Int64: "a whole number",
			reflect.Float64: "a number", reflect.Slice: "a list in brackets", reflect.Struct: "an object in braces"}
		field := strings.TrimPrefix(mismatch.Field, "Spec.")
		return wrong(field, "It must be "+cmp.Or(kinds[mismatch.Type.Kind()], "text in quotes")+".")
	}
	if _, ok := errors.AsType[*time.ParseError](err); ok || strings.HasPrefix(err.Error(), "Time.UnmarshalJSON") {
		return wrong("nextRun or resumeAt", "Write it as 2027-10-01T09:00:00Z.")
	}
	if field, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return wrong(scheduler.Shorten(field, scheduler.MaxName), "A job has no such field.")
	}
	return err
}
