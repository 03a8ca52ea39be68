// Package files keeps each person's files. They live in the database, so that every node sees them,
// and a folder is only the start of a path. Errors meant for people are a *scheduler.Refusal.
package files

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/semaphore"

	"errand/configs"
	"errand/scheduler"
	"errand/storage"
)

const (
	// MaxFiles is the most files that one person can keep.
	MaxFiles = 2000
	// openTables bounds the bytes of the files that are open as tables. A larger one is open alone.
	openTables = 40 << 20
)

// The refusals that callers tell apart.
var (
	ErrNoSuchFile = &scheduler.Refusal{Field: "path", Reason: "There is no such file."}
	ErrTooLarge   = errors.New("the file is too large") // beside a Refusal that names the limit
)

// Service is the one way to read or change files. Every method acts for one person, and sees only their files.
type Service struct {
	store    *storage.Store
	settings *configs.Live
	tables   *semaphore.Weighted // of openTables
}

// New makes a service.
func New(store *storage.Store, settings *configs.Live) *Service {
	return &Service{store: store, settings: settings, tables: semaphore.NewWeighted(openTables)}
}

// MaxSize is the limit on one file, in bytes.
func (s *Service) MaxSize() int64 { return int64(s.settings.Get().Limits.FileMB) << 20 }

// CheckSize refuses a file that is past the limit.
func (s *Service) CheckSize(size int64) error {
	if size <= s.MaxSize() {
		return nil
	}
	return tooLarge{&scheduler.Refusal{Reason: fmt.Sprintf("A file can be at most %d MB.", s.MaxSize()>>20)}}
}

type tooLarge struct{ *scheduler.Refusal }

func (e tooLarge) Unwrap() []error { return []error{e.Refusal, ErrTooLarge} }

// MaxTotal is the limit on all of one person's files, in bytes.
func (s *Service) MaxTotal() int64 { return int64(s.settings.Get().Limits.StorageMB) << 20 }

// List returns the files in a folder and in those below it, newest first.
func (s *Service) List(ctx context.Context, personID int64, folder string) ([]storage.File, error) {
	folder, err := CleanFolder(folder)
	if err != nil {
		return nil, err
	}
	return s.store.Read(ctx).Files(personID, folder)
}

// Find returns the file at a path as someone typed it.
func (s *Service) Find(ctx context.Context, personID int64, path string) (storage.File, error) {
	return find(s.store.Read(ctx), personID, path)
}

// Get returns a file with its content.
func (s *Service) Get(ctx context.Context, personID int64, path string) (storage.File, []byte, error) {
	file, err := s.Find(ctx, personID, path)
	if err != nil {
		return file, nil, err
	}
	data, err := s.store.Read(ctx).FileContent(file)
	return file, data, err
}

// Delete removes a file. Reports that attached it keep their copy.
func (s *Service) Delete(ctx context.Context, personID int64, path string) error {
	return s.store.Write(ctx, func(tx *storage.Tx) error {
		if _, err := tx.LockPerson(personID); err != nil {
			return err
		}
		file, err := find(tx, personID, path)
		if err != nil {
			return err
		}
		return tx.RetireFile(file)
	})
}

// SizeInWords writes a size in the units in which the limits are stated.
func SizeInWords(bytes int64) string {
	return strings.NewReplacer("i", "", " ", "\u00a0").Replace(humanize.IBytes(uint64(bytes)))
}

func find(tx *storage.Tx, personID int64, path string) (storage.File, error) {
	path, err := CleanPath(path)
	if err != nil {
		return storage.File{}, err
	}
	file, err := tx.File(personID, path)
	if errors.Is(err, storage.ErrNotFound) {
		err = ErrNoSuchFile
	}
	return file, err
}
