package schedule

import (
	"fmt"
	"strings"
)

// Topic is something inside the service that can start a job.
type Topic string

// The topics. Each is spelled "on TOPIC", and the first two end in "of" and a job's id.
const (
	JobReported   Topic = "report"
	JobFinished   Topic = "finish"
	FileAdded     Topic = "file added"
	ReviewAsked   Topic = "review asked"
	ReviewDecided Topic = "review decided"
)

func (t Topic) spell(jobID string) string {
	if jobID == "" {
		return "on " + string(t)
	}
	return fmt.Sprintf("on %s of %s", t, jobID)
}

func (t Topic) describe(jobID string) string {
	switch t {
	case JobReported:
		return "when job " + jobID + " reports"
	case JobFinished:
		return "when job " + jobID + " finishes a run"
	case FileAdded:
		return "when a file is added"
	case ReviewAsked:
		return "when a review is asked for"
	}
	return "when a review is decided"
}

func (r *reader) readTrigger() bool {
	r.take("on")
	r.take("a")
	switch {
	case r.take("webhook"), r.takeAll("web", "hook"), r.takeAll("web", "-", "hook"):
	case r.takeAll("file", "added"):
		r.topic = FileAdded
	case r.takeAll("review", "asked"):
		r.topic = ReviewAsked
	case r.takeAll("review", "decided"):
		r.topic = ReviewDecided
	case r.pos > 0 && r.take(string(JobReported), string(JobFinished)):
		r.topic = Topic(r.peek(-1).text)
		r.readJobID()
	default:
		r.pos = 0
		return false
	}
	r.said = saidTrigger
	return true
}

func (r *reader) readJobID() {
	of := r.take("of")
	if r.peek(0).text == "job" && r.peek(1).kind != endOfText && !r.peek(1).glued {
		r.pos++
	}
	r.jobID = strings.TrimRight(r.takeField(), ":,")
	for r.peek(-1).is(":", ",") {
		r.pos--
	}
	if !of || r.jobID == "" || strings.ContainsFunc(r.jobID, func(c rune) bool { return !isDigit(c) && (c < 'a' || c > 'z') }) {
		r.fail(`a job's id, in letters and digits, is needed; try %q`, r.topic.spell("k3x9"))
	}
}
