package bot

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"errand/agent/llm"
	"errand/agent/tools"
	"errand/scheduler"
	"errand/storage"
)

const (
	// recentPosts is how many of the bot's latest messages about jobs a new message may be about.
	recentPosts = 3
	// recentEnough is how long such a message stays in mind, outside a job's own thread.
	recentEnough = 48 * time.Hour
)

// These mark, in a turn's first step, text that someone else could have written to steer it.
const (
	othersReport = "what someone else's job sent"
	forwarded    = "a message that the person forwarded"
)

func holdsOthersWords(step llm.Message) bool {
	return step.Role == llm.User && (strings.Contains(step.Text, othersReport) || strings.Contains(step.Text, forwarded))
}

// forgetOthersWords leaves such text only in the last of the earlier turns, which the person may be
// answering. While the model can see any, changes need a press.
func forgetOthersWords(history []llm.Message) {
	last := true
	for i, step := range slices.Backward(history) {
		if step.Role == llm.User && !last {
			history[i].Text = tools.WithoutData(tools.WithoutData(step.Text, othersReport), forwarded)
		}
		last = last && step.Role != llm.User
	}
}

// ownJobs marks the list of the person's jobs in a turn's first step. Its conversation does not keep that.
const ownJobs = "the person's jobs"

// glance lists the caller's jobs, unless they are too many for the context. CronList has those.
func (t *turn) glance(tx *storage.Tx, contextSize int) (jobs []storage.Job, parts []string, err error) {
	most := min(contextSize/500, 30)
	jobs, err = tx.SomeJobsOf(t.caller.Person.ID, most+1)
	if len(jobs) > most {
		return nil, []string{tools.AsData(ownJobs, "There are many. Call CronList to find one.")}, err
	}
	if jobs = slices.DeleteFunc(jobs, func(job storage.Job) bool { return !t.caller.CanShow(job) }); len(jobs) == 0 {
		return nil, nil, err
	}
	return jobs, []string{tools.AsData(ownJobs, tools.Glance(jobs))}, err
}

// topic is what a message's place says that it is about.
type topic struct {
	reply     storage.Post // the message that it replies to, if that was about a job
	threadJob string       // the job whose own thread it is in
}

// findTopic also moves the turn into a job's own conversation, if it is in that job's thread in a direct chat.
func (t *turn) findTopic(ctx context.Context) (found topic, err error) {
	tx, place := t.Store.Read(ctx), t.caller.Place
	if t.in.Message != "" {
		if found.reply, err = tx.Post(place.Chat, t.in.Message); err != nil {
			return found, err
		}
	}
	if place.Thread != "" {
		found.threadJob, err = tx.JobOfThread(place.Chat, place.Thread)
	}
	if jobID, ok := scheduler.JobOfConversation(place.Conversation); ok {
		found.threadJob = jobID
	}
	if found.threadJob != "" && !place.Shared {
		place.Conversation = scheduler.ConversationOf(found.threadJob)
	}
	return found, err
}

// background returns the jobs and reports that a message may refer to, and that the conversation
// does not hold yet: the one it replies to, and those that arrived here since its last turn.
// It also returns the newest message among them.
func (t *turn) background(tx *storage.Tx, about topic, earlier []storage.Turn, contextSize int) (parts []string, latest storage.Post, err error) {
	place := t.caller.Place
	since, thread := tx.Now.Add(-recentEnough), &place.Thread
	switch {
	case about.threadJob != "":
		since = time.Time{}
	case !place.Shared:
		thread = nil // the report may have come in its own topic
	}
	if len(earlier) > 0 && earlier[len(earlier)-1].CreatedAt.After(since) {
		since = earlier[len(earlier)-1].CreatedAt
	}
	posts := []storage.Post{about.reply}
	if about.reply.JobID == "" || about.threadJob != "" && about.reply.Message == place.Thread {
		if posts, err = tx.LatestPosts(place.Chat, thread, since, recentPosts); err != nil {
			return nil, latest, err
		}
	}
	if len(posts) == 0 && about.threadJob != "" {
		if posts, err = latestOf(tx, about.threadJob, since); err != nil {
			return nil, latest, err
		}
	}
	// The newest report is the likeliest subject, and gets the most room: about a quarter of the context.
	length := min(contextSize, 12_000)
	var jobs []string
	var runs []int64
	for _, post := range posts {
		job, err := tx.Job(post.JobID)
		if err != nil {
			return nil, latest, err
		}
		// What was posted in a room is for all who are in it.
		if post.RunID != 0 && !slices.Contains(runs, post.RunID) && (place.Shared || t.caller.CanShow(job)) {
			run, err := tx.Run(post.RunID)
			if err != nil && !errors.Is(err, storage.ErrNotFound) {
				return nil, latest, err
			}
			about := "what job " + job.ID + " sent"
			if job.OwnerID != t.caller.Person.ID {
				about = othersReport
			}
			parts = append(parts, tools.AsData(about, scheduler.Shorten(cmp.Or(run.Report, "(no longer kept)"), length)))
			runs, length = append(runs, post.RunID), max(length/8, 200)
		}
		if t.caller.CanShow(job) && !slices.Contains(jobs, job.ID) {
			summary, err := scheduler.Summarise(tx, job, t.caller.Person)
			if err != nil {
				return nil, latest, err
			}
			parts = append(parts, tools.AsData("a job that this chat has just heard of", tools.DescribeJob(summary, len(jobs) == 0)))
			jobs = append(jobs, job.ID)
		}
	}
	slices.Reverse(parts)
	return parts, cmp.Or(posts...), nil
}

// latestOf stands in for a post where a job's conversation is continued away from the chat that it reports to.
func latestOf(tx *storage.Tx, jobID string, since time.Time) ([]storage.Post, error) {
	job, err := tx.Job(jobID)
	if err != nil {
		return nil, err
	}
	post := storage.Post{JobID: jobID}
	reports, err := tx.LatestReports(job, 1)
	if len(reports) > 0 && !reports[0].FinishedAt.Before(since) {
		post.RunID = reports[0].ID
	}
	return []storage.Post{post}, err
}
