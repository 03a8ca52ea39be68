package storage

import "time"

// AuditEntry says who changed what. Admins read it, so it holds none of a job's own text.
type AuditEntry struct {
	ID        int64
	PersonID  int64 // zero for the service itself
	Action    string
	JobID     string
	Detail    string
	CreatedAt time.Time
}

// TableName is GORM's hook.
func (AuditEntry) TableName() string { return "audit" }

// Audit records a change.
func (tx *Tx) Audit(entry AuditEntry) error {
	storable(&entry.Detail)
	return tx.db.Create(&entry).Error
}
