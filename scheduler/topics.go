package scheduler

import (
	"errand/storage"
	"errand/storage/queue"
)

// TopicLane gives the topic of the job that is its key that job's name.
const TopicLane queue.Kind = "topic"

// TopicOf returns a job's topic in the chat where it reports now; its Thread is empty if it has none.
// A chat that the job has left is not to learn its later names.
func TopicOf(tx *storage.Tx, job storage.Job) (storage.Thread, error) {
	return tx.ThreadOf(job.ID, destination(job), "")
}

// renameTopic has the topic follow a job that was renamed, or that may have been while it reported elsewhere.
func renameTopic(tx *storage.Tx, job, before storage.Job) error {
	if job.Spec.Name == before.Spec.Name && destination(job) == destination(before) {
		return nil
	}
	topic, err := TopicOf(tx, job)
	if topic.Thread != "" {
		tx.Wake(TopicLane, job.ID)
	}
	return err
}

// KeepTopic stores a topic that was just made under a name, which its job may no longer have.
func KeepTopic(tx *storage.Tx, topic storage.Thread, name string) error {
	job, err := tx.LockJob(topic.JobID)
	if err != nil {
		return err
	}
	if job.Name != name {
		tx.Wake(TopicLane, job.ID)
	}
	return tx.SaveThread(topic)
}
