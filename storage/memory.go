package storage

// Memory is what a job carries from one run to the next. Every part of it is bounded.
type Memory struct {
	JobID       string `gorm:"primaryKey"`
	Note        string
	Ledger      []string `gorm:"serializer:json"` // digests of reported keys, oldest first
	Baseline    string   // what a watch last saw, as JSON
	CheckOutput string   // printed by a check, and kept until a run has succeeded with it
	Private     bool     // a run has read a file or a connection, so the note and reports may hold that
	LastText    string   // a digest of the last run's report; empty if it had none
}

// Memory returns what a job remembers, which at first is nothing.
func (tx *Tx) Memory(jobID string) (Memory, error) {
	memory, err := orZero[Memory](tx.db.Where("job_id = ?", jobID))
	memory.JobID = jobID
	return memory, err
}

// SaveMemory replaces what a job remembers.
func (tx *Tx) SaveMemory(memory Memory) error {
	storable(&memory.Note, &memory.CheckOutput)
	return tx.upsert(&memory)
}
