package storage

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"gorm.io/gorm"
)

// File is one version of one of a person's files. Its content never changes: writing makes a new version.
type File struct {
	ID        int64
	PersonID  int64
	Path      string // folders and name, with slashes between
	MediaType string
	Size      int64
	Hash      string     // of the content
	RetiredAt *time.Time // when it was replaced or deleted
	CreatedAt time.Time  // when this content last arrived
}

// Name is the file's name without its folders.
func (f File) Name() string { return path.Base(f.Path) }

// Attachment is a file as a report attached it.
type Attachment struct {
	Name, MediaType string
	Data            []byte
}

type fileContent struct {
	FileID int64
	Data   []byte
}

type attachment struct{ ID, RunID, FileID int64 }

// A retired version lingers, so that whoever has just looked a file up can still read or attach it.
const (
	retiredFileLife  = time.Hour
	mostRetiredFiles = 10 // of one person
)

func (tx *Tx) filesOf(personID int64) *gorm.DB {
	return tx.db.Model(&File{}).Where("person_id = ? AND retired_at IS NULL", personID)
}

// File returns the present version of a person's file.
func (tx *Tx) File(personID int64, path string) (File, error) {
	storable(&path)
	return one[File](tx.filesOf(personID).Where("path = ?", path))
}

// Files returns the files in a folder and in those below it, newest first. The top folder is "".
func (tx *Tx) Files(personID int64, folder string) ([]File, error) {
	query := tx.filesOf(personID).Order("created_at DESC, id DESC")
	if folder != "" {
		query = query.Where("substr(path, 1, ?) = ?", utf8.RuneCountInString(folder)+1, folder+"/")
	}
	return all[File](query)
}

// FileUsage is how much a person keeps.
type FileUsage struct {
	Files int
	Bytes int64
}

// FileUsage adds up a person's files.
func (tx *Tx) FileUsage(personID int64) (FileUsage, error) {
	return orZero[FileUsage](tx.filesOf(personID).Select("COUNT(*) AS files, CAST(COALESCE(SUM(size), 0) AS BIGINT) AS bytes"))
}

// FileContent loads the content of a version.
func (tx *Tx) FileContent(file File) ([]byte, error) {
	content, err := one[fileContent](tx.db.Where("file_id = ?", file.ID))
	return content.Data, err
}

// AddFile stores a file at a path that is free.
func (tx *Tx) AddFile(file *File, data []byte) error {
	if err := tx.db.Create(file).Error; err != nil {
		return err
	}
	if len(data) == 0 { // a driver may store no bytes as NULL
		return tx.db.Exec("INSERT INTO file_contents (file_id, data) VALUES (?, '')", file.ID).Error
	}
	return tx.db.Create(&fileContent{FileID: file.ID, Data: data}).Error
}

// TouchFile records that the same content has arrived again.
func (tx *Tx) TouchFile(file *File) error {
	return tx.db.Model(file).Update("created_at", tx.Now).Error
}

// RetireFile frees a file's path. Reports that attached it keep its content.
func (tx *Tx) RetireFile(file File) error {
	if err := tx.db.Model(&file).Update("retired_at", tx.Now).Error; err != nil {
		return err
	}
	surplus := tx.unusedFiles().Where("person_id = ?", file.PersonID).Order("retired_at DESC, id DESC").Offset(mostRetiredFiles).Limit(batchSize)
	return tx.db.Where("id IN (?)", surplus).Delete(&File{}).Error
}

// unusedFiles selects the ids of retired versions that no report has attached.
func (tx *Tx) unusedFiles() *gorm.DB {
	return tx.db.Model(&File{}).Select("id").Where("retired_at IS NOT NULL AND NOT EXISTS (SELECT 1 FROM attachments WHERE file_id = files.id)")
}

// PruneFiles deletes the content that nothing refers to any more, a file at a time so that other writes get their turn.
func (s *Store) PruneFiles(ctx context.Context) error {
	ids, err := all[int64](s.Read(ctx).unusedFiles().Where("retired_at < ?", s.Now().Add(-retiredFileLife)))
	for i := 0; err == nil && i < len(ids); i++ {
		err = errors.Join(ctx.Err(), s.Write(ctx, func(tx *Tx) error {
			return tx.db.Where("id IN (?)", tx.unusedFiles().Where("id = ?", ids[i])).Delete(&File{}).Error
		}))
	}
	return err
}

// PlaceBeside finds where a file can go without replacing another: its own path, or else "name (2).ext" and so on.
// If it meets the same content on the way it returns that file, and otherwise one with only a Path.
func (tx *Tx) PlaceBeside(file File) (File, error) {
	extension := path.Ext(file.Path)
	for n, candidate := 2, file.Path; ; n++ {
		there, err := tx.File(file.PersonID, candidate)
		if errors.Is(err, ErrNotFound) {
			return File{Path: candidate}, nil
		} else if err != nil || there.Hash == file.Hash {
			return there, err
		}
		candidate = fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(file.Path, extension), n, extension)
	}
}

// MergeFiles gives one person's files to another. Where both have a path with different content, both files stay.
func (tx *Tx) MergeFiles(from, into int64) error {
	files, err := all[File](tx.filesOf(from).Order("id"))
	if err != nil {
		return err
	}
	for _, file := range files {
		file.PersonID = into
		place, err := tx.PlaceBeside(file)
		if err != nil {
			return err
		}
		if file.Path = place.Path; place.ID != 0 {
			file.RetiredAt = &tx.Now
		}
		if err := tx.db.Save(&file).Error; err != nil {
			return err
		}
	}
	return tx.db.Model(&File{}).Where("person_id = ?", from).Update("person_id", into).Error
}

// Attach makes a version of a file part of a run's report, once. The report keeps it whatever becomes of the file.
func (tx *Tx) Attach(runID int64, file File) error {
	_, err := tx.insertNew(&attachment{RunID: runID, FileID: file.ID})
	return err
}

// AttachedFiles lists what a run's report attached, in order and without content.
func (tx *Tx) AttachedFiles(runID int64) ([]File, error) {
	return all[File](tx.db.Joins("JOIN attachments ON attachments.file_id = files.id").Where("run_id = ?", runID).Order("attachments.id"))
}

// Attachments loads what a run's report attached, in order.
func (tx *Tx) Attachments(runID int64) ([]Attachment, error) {
	files, err := tx.AttachedFiles(runID)
	var attachments []Attachment
	for _, file := range files {
		data, err := tx.FileContent(file)
		if err != nil {
			return nil, err
		}
		attachments = append(attachments, Attachment{Name: file.Name(), MediaType: file.MediaType, Data: data})
	}
	return attachments, err
}
