package bot

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"errand/bot/chat"
	"errand/scheduler"
	"errand/storage"
)

// receiptCard confirms a change from the stored row.
func receiptCard(n scheduler.Notice) chat.Card {
	job := n.Job
	title := capital(string(n.Kind))
	if n.PersonName != "" {
		title += " by " + n.PersonName
	}
	card := heading(title + ": " + job.Title())
	describe(&card, job)
	addFindings(&card, n)
	switch {
	case n.Kind == scheduler.JobSaved:
		card.Buttons = []chat.Button{button("Undo", removeAction, job.ID)}
	case n.Kind == scheduler.JobChanged && job.Mine:
		card.Buttons = []chat.Button{button("Undo", revertAction, fmt.Sprint(job.ID, ":", job.Revision))}
	}
	card.Buttons = append(card.Buttons, controls(job)...)
	return card
}

// proposalCard shows all of what a press would put in force.
func proposalCard(n scheduler.Notice) chat.Card {
	title := map[scheduler.NoticeKind]string{scheduler.JobSaved: "Proposed", scheduler.JobChanged: "Proposed change",
		scheduler.JobPaused: "Proposed to pause", scheduler.JobResumed: "Proposed to resume", scheduler.JobRemoved: "Proposed to remove"}[n.Proposed]
	card := heading(title + ": " + n.Job.Title())
	describe(&card, n.Job)
	if !n.Time.IsZero() {
		card.AddField("Pause until", clockIn(n.Job, n.Time))
	}
	addFindings(&card, n)
	card.Buttons = []chat.Button{button("Discard", discardAction, n.ProposalID)}
	if n.Kind == scheduler.AdminAsked {
		card.Add(chat.Plain, n.Reason+" I have asked the admins, and nothing changes until one of them activates it.")
		return card
	}
	card.Add(chat.Plain, n.Reason+" Nothing changes until you press Activate.")
	card.Buttons = append([]chat.Button{button("Activate", activateAction, n.ProposalID)}, card.Buttons...)
	return card
}

func jobCard(job scheduler.Summary) chat.Card {
	card := heading(job.Title())
	describe(&card, job)
	if job.LastRunAt != nil {
		card.AddField("Last run", fmt.Sprint(job.Clock(*job.LastRunAt), ", ", job.LastState))
	}
	card.Buttons = jobButtons(job)
	return card
}

func addFindings(card *chat.Card, n scheduler.Notice) {
	card.AddField("It sees now", n.Text)
	card.Add(chat.Note, n.Job.Caveat)
	for _, note := range n.Notes {
		card.Add(chat.Note, Sentence(note))
	}
}

// describe adds what a job does, when, and where it reports.
func describe(card *chat.Card, job scheduler.Summary) {
	spec := job.Spec
	card.AddField("Reminder", spec.Message)
	card.AddField("Watches", spec.Watch)
	card.AddField("Part", spec.Select)
	card.AddField("Command", spec.Check)
	card.AddField("Bridge", spec.Bridge)
	card.AddField("Task", spec.Prompt)
	card.AddField("Succeeds if", spec.Criteria)
	card.AddField("Assistant", spec.Assistant)
	if len(spec.Connections) > 0 {
		modes := map[storage.Mode]string{"": "only reads", storage.Propose: "asks before each write", storage.Operate: "asks before any write but those below"}
		card.AddField("Connections", strings.Join(spec.Connections, ", ")+" ("+modes[spec.Mode]+")")
	}
	for _, grant := range spec.Grants {
		card.AddField("May use unasked", grant)
	}
	card.AddField("When", fmt.Sprintf("%s (%s)", job.Words, job.ZoneName()))
	if !job.Once {
		card.AddField("Next", nextTimes(job))
	}
	card.AddField("Ends when", spec.StopWhen)
	card.AddField("Model", spec.Model)
	if spec.RepeatUntilDone {
		card.AddField("Repeats", "every "+strings.TrimPrefix(cmp.Or(spec.RepeatEvery, "15m"), "every ")+" until someone presses Done")
	}
	if !job.Hidden {
		card.AddField("Reports to", destination(job))
	}
	if job.State != storage.Active && job.State != storage.Proposed {
		card.AddField("State", standing(job))
	}
	card.AddField("Visible to", string(spec.Audience()))
	card.AddField("Owner", job.Owner)
	card.AddField("ID", job.ID)
}

func destination(job scheduler.Summary) string {
	place := job.RoomName
	switch {
	case job.Spec.Room == scheduler.NewRoom:
		place = "a new channel of its own"
	case job.Spec.Room == "" && job.Owner != "":
		place = "its owner"
	case job.Spec.Room == "":
		place = "you, on " + scheduler.PlatformName(job.Home)
	}
	if job.Spec.Quiet || job.Kind == storage.Watch {
		place += ", only when something is new"
	}
	return place
}

func nextTimes(job scheduler.Summary) string {
	times := make([]string, len(job.Next))
	for i, at := range job.Next {
		if times[i] = job.Clock(at); len(job.Next) > 1 && job.Next[1].Sub(job.Next[0]) < time.Minute {
			times[i] += at.Format(":05")
		}
	}
	return strings.Join(times, " · ")
}

func clockIn(job scheduler.Summary, at time.Time) string {
	return fmt.Sprintf("%s (%s)", job.Clock(at), job.ZoneName())
}

// standing says in a few words what a job is doing, and when it last looked.
func standing(job scheduler.Summary) string {
	words := string(job.State)
	switch {
	case job.State == storage.Stopped:
		words = "stopped, needs an owner"
	case job.ResumeAt != nil:
		words = "paused until " + job.Clock(*job.ResumeAt)
	case job.State == storage.Active && len(job.Next) > 0:
		words = "next " + clockIn(job, job.Next[0])
	case job.State == storage.Active:
		words = "waiting for its trigger"
	case job.Reason != "":
		words += ": " + strings.TrimSuffix(job.Reason, ".")
	}
	if job.LastState == storage.Quiet {
		words += " · last checked " + job.Clock(*job.LastRunAt)
	}
	return words
}

// controls are the buttons of a receipt.
func controls(job scheduler.Summary) (buttons []chat.Button) {
	switch job.State {
	case storage.Active:
		buttons = append(buttons, button("Pause", pauseAction, job.ID))
	case storage.Paused:
		buttons = append(buttons, button("Resume", resumeAction, job.ID))
	case storage.Stopped:
		return []chat.Button{button("Take it on", takeOnAction, job.ID)}
	case storage.Proposed:
		return []chat.Button{button("Review", showAction, job.ID)}
	default:
		return nil
	}
	if !job.Mine {
		return buttons
	}
	edit := button("Edit", editAction, job.ID)
	edit.OpensForm = true
	buttons = append(buttons, button("Run now", runAction, job.ID), edit)
	if job.Spec.Schedule == "on webhook" {
		buttons = append(buttons, button("New token", tokenAction, job.ID))
	}
	return buttons
}

func jobButtons(job scheduler.Summary) []chat.Button {
	history := button("History", historyAction, job.ID)
	switch {
	case !job.Managed:
		return []chat.Button{history}
	case job.State == storage.Removed:
		return []chat.Button{button("Restore", restoreAction, job.ID), history}
	}
	return append(controls(job), history, button("Remove", removeAction, job.ID))
}
