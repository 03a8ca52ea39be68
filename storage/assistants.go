package storage

import "time"

// AssistantState says who may run jobs on an assistant.
type AssistantState string

// The states of an assistant.
const (
	Draft     AssistantState = "draft"     // nobody
	Private   AssistantState = "private"   // its owner
	Published AssistantState = "published" // everyone
	Archived  AssistantState = "archived"  // nobody, any more
)

// Assistant is a name with instructions, a model and connections.
type Assistant struct {
	Name         string `gorm:"primaryKey"`
	OwnerID      int64
	State        AssistantState
	Instructions string
	Model        string
	Connections  []string `gorm:"serializer:json"`
	CreatedAt    time.Time
}

// UsableBy reports whether a person's jobs may run on the assistant.
func (a Assistant) UsableBy(personID int64) bool {
	return a.State == Published || a.State == Private && a.OwnerID == personID
}

// Assistant returns an assistant in any state; its Name is empty if there is none.
func (tx *Tx) Assistant(name string) (Assistant, error) {
	storable(&name)
	return orZero[Assistant](tx.db.Where("name = ?", name))
}

// AssistantsFor returns a person's own assistants and the published ones, by name.
func (tx *Tx) AssistantsFor(personID int64) ([]Assistant, error) {
	return all[Assistant](tx.db.Where("owner_id = ? OR state = ?", personID, Published).Order("name"))
}

// SaveAssistant stores a new or changed assistant.
func (tx *Tx) SaveAssistant(assistant Assistant) error { return tx.upsert(&assistant) }

// LockJobsOn returns the listed jobs that run on an assistant, for a change.
func (tx *Tx) LockJobsOn(assistant string) ([]Job, error) {
	return all[Job](tx.locking().Where("assistant <> '' AND assistant = ? AND "+listed, assistant).Order("id"))
}

// HasMeans reports whether there is any connection, bridge or assistant, or a file of the person's.
func (tx *Tx) HasMeans(personID int64) (bool, error) {
	return one[bool](tx.db.Raw(`SELECT EXISTS (SELECT 1 FROM connections) OR EXISTS (SELECT 1 FROM bridges)
		OR EXISTS (SELECT 1 FROM assistants) OR EXISTS (SELECT 1 FROM files WHERE person_id = ?)`, personID))
}
