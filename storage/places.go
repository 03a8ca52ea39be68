package storage

import (
	"time"
)

// Room is a group or channel that the bot knows, by an address such as "slack:C9".
type Room struct{ ID, Name string }

// SaveRoom stores a room's name.
func (tx *Tx) SaveRoom(room Room) error {
	storable(&room.Name)
	return tx.upsert(&room)
}

// Room returns a room; one that is not known has only its id.
func (tx *Tx) Room(id string) (Room, error) {
	room, err := orZero[Room](tx.db.Where("id = ?", id))
	room.ID = id
	return room, err
}

// Rooms returns the known rooms by name.
func (tx *Tx) Rooms(limit int) ([]Room, error) { return all[Room](tx.db.Order("name").Limit(limit)) }

// ForgetRoom drops a room that the bot has left.
func (tx *Tx) ForgetRoom(id string) error { return tx.db.Delete(&Room{ID: id}).Error }

// MoveRoom follows a room to its new address, with its jobs and its unsent messages. It may be repeated.
func (tx *Tx) MoveRoom(from, to string) error {
	jobs, err := tx.LockJobsReportingTo(from)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		job.Spec.Room = to
		if err := tx.SaveJob(&job); err != nil {
			return err
		}
	}
	tx.wakeSenders(to)
	if err := tx.db.Model(&Outgoing{}).Where("chat = ? AND state = 'pending'", from).Update("chat", to).Error; err != nil {
		return err
	}
	err = tx.db.Exec("INSERT INTO rooms (id, name) SELECT ?, name FROM rooms WHERE id = ? ON CONFLICT DO NOTHING", to, from).Error
	if err != nil {
		return err
	}
	return tx.ForgetRoom(from)
}

// Thread is a job's own topic in a chat, or its thread there for one day.
type Thread struct {
	JobID  string `gorm:"primaryKey"`
	Chat   string `gorm:"primaryKey"`
	Day    string `gorm:"primaryKey"` // empty for a topic
	Thread string
	Proven bool // a message has landed in it
}

// ThreadOf returns a job's thread; its Thread is empty if there is none yet.
func (tx *Tx) ThreadOf(jobID, chat, day string) (Thread, error) {
	thread, err := orZero[Thread](tx.db.Where("job_id = ? AND chat = ? AND day = ?", jobID, chat, day))
	thread.JobID, thread.Chat, thread.Day = jobID, chat, day
	return thread, err
}

// SaveThread stores a job's thread.
func (tx *Tx) SaveThread(thread Thread) error { return tx.upsert(&thread) }

// JobOfThread returns the id of the job whose own thread this is, or "".
func (tx *Tx) JobOfThread(chat, thread string) (string, error) {
	found, err := orZero[Thread](tx.db.Where("chat = ? AND thread = ?", chat, thread))
	return found.JobID, err
}

// Post is a sent message about a job, kept so that a reply to it finds the job.
type Post struct {
	Chat      string `gorm:"primaryKey"`
	Message   string `gorm:"primaryKey"`
	Thread    string
	JobID     string
	RunID     int64 // set if it is a report
	ActionID  int64 // set if it is a question, which a reply answers
	CreatedAt time.Time
}

// AddPost remembers a sent message.
func (tx *Tx) AddPost(post Post) error { return tx.upsert(&post) }

// Post returns a sent message; its JobID is empty if it was not about a job.
func (tx *Tx) Post(chat, message string) (Post, error) {
	return orZero[Post](tx.db.Where("chat = ? AND message = ?", chat, message))
}

// LatestPosts returns the newest messages about jobs that went to a chat since a time, newest first.
// A nil thread stands for all of the chat's threads.
func (tx *Tx) LatestPosts(chat string, thread *string, since time.Time, limit int) ([]Post, error) {
	query := tx.db.Where("chat = ? AND created_at >= ?", chat, since)
	if thread != nil {
		query = query.Where("thread = ?", *thread)
	}
	return all[Post](query.Order("created_at DESC, run_id DESC").Limit(limit))
}
