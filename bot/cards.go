package bot

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"errand/bot/chat"
	"errand/scheduler"
	"errand/storage"
)

// CardOf words a notice. The same notice always gives the same card.
func CardOf(n scheduler.Notice) chat.Card {
	switch n.Kind {
	case scheduler.Report:
		return reportCard(n, !n.Job.Spec.Plain)
	case scheduler.Reminding, scheduler.ReminderDone, scheduler.ReminderSnoozed:
		return reminderCard(n)
	case scheduler.JobSaved, scheduler.JobChanged, scheduler.JobRestored, scheduler.JobTakenOn:
		return receiptCard(n)
	case scheduler.ReviewNeeded, scheduler.AdminAsked:
		return proposalCard(n)
	case scheduler.ApprovalNeeded, scheduler.QuestionAsked, scheduler.WriteUnknown, scheduler.ActionDecided:
		return actionCard(n)
	case scheduler.OwnerNeeded:
		card := jobCard(n.Job)
		card.Blocks[0].Text = "Stopped, needs an owner: " + n.Job.Title()
		return card
	}
	text, buttons := oneLiner(n)
	card := chat.Text(strings.Join(strings.Fields(text), " "))
	card.Buttons = buttons
	return card
}

// oneLiner words the notices that need no more than a few sentences.
func oneLiner(n scheduler.Notice) (string, []chat.Button) {
	job, name, by := n.Job, "“"+n.Job.Title()+"”", ""
	if n.PersonName != "" {
		by = " by " + n.PersonName
	}
	cause := Sentence(n.Reason) + " " + n.Remedy
	resume, history := button("Resume", resumeAction, job.ID), button("History", historyAction, job.ID)
	switch n.Kind {
	case scheduler.JobPaused:
		if job.ResumeAt != nil {
			return fmt.Sprintf("Paused%s: %s, until %s.", by, name, clockIn(job, *job.ResumeAt)), []chat.Button{resume}
		}
		return fmt.Sprintf("Paused%s: %s.", by, name), []chat.Button{resume}
	case scheduler.JobResumed:
		return fmt.Sprintf("Resumed%s: %s. %s %s.", by, name, n.Reason, capital(standing(job))), []chat.Button{button("Pause", pauseAction, job.ID)}
	case scheduler.JobRemoved:
		return fmt.Sprintf("Removed%s: %s.", by, name), []chat.Button{button("Undo", restoreAction, job.ID)}
	case scheduler.ProposalDiscarded:
		return fmt.Sprintf("Discarded%s: the proposal for %s.", by, name), nil
	case scheduler.RunStarted:
		return "Running " + name + " now.", nil
	case scheduler.RunCancelled:
		return "Cancelled that run of " + name + ".", nil
	case scheduler.ReportResent:
		return "Sending that report of " + name + " again.", nil
	case scheduler.NothingNew:
		return name + " ran. " + n.Reason, nil
	case scheduler.JobFailing:
		if job.Once {
			return name + " failed. " + cause, []chat.Button{button("Try again", runAction, job.ID)}
		}
		return name + " failed. " + cause + " I will say when it works again, or if I have to pause it.", []chat.Button{history}
	case scheduler.JobGivenUp:
		if n.Count > 0 {
			name += fmt.Sprintf(" after %d failures in a row", n.Count)
		}
		return "I have paused " + name + ". " + cause, []chat.Button{resume, history}
	case scheduler.JobRecovered:
		return name + " works again.", nil
	case scheduler.JobEnded:
		return name + " has ended. " + Sentence(n.Reason), nil
	case scheduler.OutageBegan:
		return name + " could not run. " + cause + " Your other jobs that need the model may fail too; I will say when that is over.", nil
	case scheduler.OutagePaused:
		return "I have paused " + name + ", and will pause any other job of yours that keeps failing this way. " + cause + " They resume by themselves when it is mended.", nil
	case scheduler.OutageEnded:
		if n.Count > 0 {
			return "The model answers again. I have resumed " + scheduler.Plural(n.Count, "job") + ". " + n.Reason, nil
		}
		return "The model answers again. " + cmp.Or(n.Reason, "Your jobs are running."), nil
	case scheduler.ReportDelayed:
		return "I cannot get a report of " + name + " through to " + n.Text + ". " + cause +
			" I keep trying. Meanwhile it waits in your inbox, as will any others for that chat.", nil
	case scheduler.NotDelivered:
		text := "A report of " + name + " could not be delivered. " + cause + " It waits in your inbox."
		if job.State == storage.Paused {
			return text + " The job is paused.", []chat.Button{resume, history}
		}
		return text, []chat.Button{history}
	}
	return peopleLine(n)
}

func peopleLine(n scheduler.Notice) (string, []chat.Button) {
	switch n.Kind {
	case scheduler.ZoneSet:
		text := "Your time zone is now " + n.Text + "."
		if n.Count == 0 {
			return text, nil
		}
		jobs := scheduler.Plural(n.Count, "job")
		return fmt.Sprintf("%s You have %s still on the clock of %s.", text, jobs, n.Reason), []chat.Button{button("Move "+jobs, moveAction, n.Reason)}
	case scheduler.JobsMoved:
		return fmt.Sprintf("Moved %s to %s.", scheduler.Plural(n.Count, "job"), n.Text), nil
	case scheduler.AssistantSaved:
		return fmt.Sprintf("The assistant %s is saved as %s. That paused %s.", n.Text, n.Reason, scheduler.Plural(n.Count, "job")), nil
	case scheduler.RoleSet:
		return fmt.Sprintf("%s now has the role: %s.", n.PersonName, n.Text), nil
	case scheduler.StrangerAsked:
		return fmt.Sprintf("%s (%s) wrote to me, and is not a member.", cmp.Or(n.PersonName, "Someone"), n.Text),
			[]chat.Button{button("Let in", admitAction, n.PersonID), button("Keep out", refuseAction, n.PersonID)}
	case scheduler.Welcomed:
		return "An admin has let you in. Tell me what to do and when, such as “remind me in 20 minutes to call the supplier”.", nil
	case scheduler.CannotReach:
		return cmp.Or(n.PersonName, "Someone here") + " has a private message waiting. Open a direct chat with me to get it.", nil
	}
	return "I have answered you privately. Reports of your own jobs come there too.", nil
}

// reportCard leaves off the job's name where its own topic shows it.
func reportCard(n scheduler.Notice, named bool) (card chat.Card) {
	if named {
		card.Add(chat.Heading, n.Job.Title())
	}
	card.Add(chat.Markdown, n.Text)
	for _, note := range n.Notes {
		card.Add(chat.Note, Sentence(note))
	}
	card.Add(chat.Note, lateness(n))
	return card
}

func lateness(n scheduler.Notice) string {
	if n.Time.IsZero() {
		return ""
	}
	return "This was due on " + clockIn(n.Job, n.Time) + "."
}

func reminderCard(n scheduler.Notice) chat.Card {
	card, by := chat.Text(n.Text), ""
	if n.PersonName != "" {
		by = " by " + n.PersonName
	}
	switch n.Kind {
	case scheduler.ReminderDone:
		card.Add(chat.Note, "Marked done"+by+".")
	case scheduler.ReminderSnoozed:
		card.Add(chat.Note, "Snoozed"+by+" until "+clockIn(n.Job, n.Time)+".")
		card.Buttons = []chat.Button{button("Done", doneAction, n.RunID)}
	default:
		card.Add(chat.Note, lateness(n))
		card.Buttons = []chat.Button{button("Done", doneAction, n.RunID),
			button("Snooze 10 min", snoozeAction, fmt.Sprint(n.RunID, ":10")), button("Snooze 1 hour", snoozeAction, fmt.Sprint(n.RunID, ":60"))}
	}
	return card
}

// Sentence gives a library's reason a capital and a full stop.
func Sentence(text string) string {
	if last, _ := utf8.DecodeLastRuneInString(text); text != "" && !strings.ContainsRune(".?!", last) {
		text += "."
	}
	return capital(text)
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if word, _ := cutWord(text); size == 0 || strings.ContainsAny(strings.TrimRight(word, ".:"), "./:") {
		return text // an address keeps its case
	}
	return string(unicode.ToUpper(first)) + text[size:]
}
