package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"

	"errand/scheduler"
	"errand/storage"
)

// PutOptions say how a file is stored. By default it replaces the one at its path.
type PutOptions struct {
	// KeepBoth never replaces a file: the new one becomes "sales (2).csv".
	KeepBoth bool
	// Size is the size that the sender announced, if any. One past the limit is refused unread.
	Size int64
	// Chain is the ids of the jobs whose runs led to this, so that jobs on "file added" cannot loop.
	Chain []string
	// Key, if set, makes the write happen once however often it is asked for.
	Key string
}

// Put stores a file, and starts the person's jobs that wait for one. The same content again is the
// same file: it counts as the newest, and starts nothing.
func (s *Service) Put(ctx context.Context, personID int64, path string, content io.Reader, options PutOptions) (storage.File, error) {
	if _, err := CleanPath(path); err != nil {
		return storage.File{}, err
	}
	if err := s.CheckSize(options.Size); err != nil {
		return storage.File{}, err
	}
	data, err := s.ReadAll(content)
	if err != nil {
		return storage.File{}, err
	}
	return s.write(ctx, personID, path, options, func(*storage.Tx, storage.File) ([]byte, error) { return data, nil })
}

// ReadAll reads a file's content, and stops with ErrTooLarge as soon as it passes the limit.
func (s *Service) ReadAll(content io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(content, s.MaxSize()+1))
	return data, cmp.Or(s.CheckSize(int64(len(data))), err)
}

// write stores the content that is made from the file now at the path, if any. No other write comes in between.
func (s *Service) write(ctx context.Context, personID int64, path string, options PutOptions,
	content func(tx *storage.Tx, old storage.File) ([]byte, error),
) (file storage.File, err error) {
	if path, err = CleanPath(path); err != nil {
		return file, err
	}
	err = s.store.Write(ctx, func(tx *storage.Tx) error {
		// Holding the person keeps two writes from both passing the limits, or taking one path.
		if _, err := tx.LockPerson(personID); err != nil {
			return err
		}
		if options.Key != "" {
			if effect, err := tx.Effect(options.Key); err == nil {
				file, err = find(tx, personID, effect.Result)
				return err
			} else if !errors.Is(err, storage.ErrNotFound) {
				return err
			}
		}
		old, err := find(tx, personID, path)
		if err != nil && !errors.Is(err, ErrNoSuchFile) {
			return err
		}
		data, err := content(tx, old)
		if err != nil {
			return err
		}
		file = storage.File{PersonID: personID, Path: path, MediaType: mediaType(path, data), Size: int64(len(data)), Hash: fmt.Sprintf("%x", sha256.Sum256(data))}
		if file, err = s.place(tx, file, old, data, options); err != nil || options.Key == "" {
			return err
		}
		return tx.AddEffect(storage.Effect{Key: options.Key, Result: file.Path})
	})
	return file, err
}

// place puts file in the place of old, which has no ID if the path is free.
func (s *Service) place(tx *storage.Tx, file, old storage.File, data []byte, options PutOptions) (_ storage.File, err error) {
	if err := s.CheckSize(file.Size); err != nil {
		return file, err
	}
	if options.KeepBoth {
		if old, err = tx.PlaceBeside(file); err != nil {
			return file, err
		}
		if file.Path, err = CleanPath(old.Path); err != nil {
			return file, err
		}
	}
	if old.Hash == file.Hash {
		err = tx.TouchFile(&old)
		return old, err
	}
	usage, err := tx.FileUsage(file.PersonID)
	switch {
	case err != nil:
	case file.Size > old.Size && usage.Bytes-old.Size+file.Size > s.MaxTotal(), old.ID == 0 && usage.Files >= MaxFiles:
		err = &scheduler.Refusal{Reason: fmt.Sprintf("One person can keep at most %d MB in %d files. Delete some on the Files page.", s.MaxTotal()>>20, MaxFiles)}
	case old.ID != 0:
		err = tx.RetireFile(old)
	}
	if err == nil {
		err = tx.AddFile(&file, data)
	}
	if err != nil {
		return file, err
	}
	return file, scheduler.AnnounceFile(tx, file.PersonID, file.Path, fmt.Sprint("file ", file.ID), options.Chain)
}

// mediaType goes by the name, except that only content can make a file an image.
func mediaType(name string, data []byte) string {
	named, sniffed := mime.TypeByExtension(path.Ext(name)), http.DetectContentType(data)
	if strings.HasPrefix(named, "image/") {
		named = ""
	}
	kind, _, _ := strings.Cut(cmp.Or(named, sniffed), ";")
	return kind
}
