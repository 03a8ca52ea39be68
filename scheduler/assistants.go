package scheduler

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"errand/storage"
)

// DefaultAssistant runs the jobs that name none. It has no instructions until an admin saves some under this name.
const DefaultAssistant = "errand"

// mostAssistants bounds the assistants of one person, archived ones aside.
const mostAssistants = 20

var assistantName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,29}$`)

func assistantOf(tx *storage.Tx, name string, owner storage.Person) (storage.Assistant, error) {
	assistant, err := tx.Assistant(cmp.Or(name, DefaultAssistant))
	switch {
	case err != nil || name == "" || assistant.UsableBy(owner.ID):
		return assistant, err
	case assistant.State == storage.Archived:
		return assistant, Refuse("assistant", "The assistant %s is archived.", name)
	case assistant.State == storage.Draft && assistant.OwnerID == owner.ID:
		return assistant, Refuse("assistant", "The assistant %s is a draft, and no job runs on a draft.", name)
	}
	return assistant, Refuse("assistant", "There is no assistant %s that you may use.", name)
}

// MayEditAssistant reports whether a person may change an assistant. Published ones belong to the admins.
func MayEditAssistant(person storage.Person, assistant storage.Assistant) bool {
	if assistant.State == storage.Published {
		return person.Role.AtLeast(storage.Admin)
	}
	return assistant.OwnerID == person.ID
}

// Assistants returns the caller's own assistants and the published ones.
func (s *Service) Assistants(ctx context.Context, caller Caller) ([]storage.Assistant, error) {
	return s.Store.Read(ctx).AssistantsFor(caller.Person.ID)
}

// SaveAssistant makes an assistant or, unless isNew, changes one. Only an admin publishes. The jobs
// that may no longer run on it are paused, and their owners told; the receipt counts them.
func (s *Service) SaveAssistant(ctx context.Context, caller Caller, assistant storage.Assistant, isNew bool) (Notice, error) {
	return s.commit(ctx, caller, func(tx *storage.Tx) (Notice, error) {
		if err := checkAssistant(tx, caller, &assistant); err != nil {
			return Notice{}, err
		}
		stored, err := tx.Assistant(assistant.Name)
		switch {
		case err != nil:
			return Notice{}, err
		case stored.Name != "" && isNew:
			return Notice{}, Refuse("name", "That name is taken.")
		case !isNew && (stored.Name == "" || !MayEditAssistant(caller.Person, stored)):
			return Notice{}, Refuse("name", "There is no assistant %s that you may change.", assistant.Name)
		}
		assistant.OwnerID = caller.Person.ID
		if err := tx.SaveAssistant(assistant); err != nil {
			return Notice{}, err
		}
		paused, err := pauseJobsLeftBy(tx, assistant)
		if err != nil {
			return Notice{}, err
		}
		entry := storage.AuditEntry{PersonID: caller.Person.ID, Action: "assistant saved as " + string(assistant.State), Detail: assistant.Name}
		return Notice{Kind: AssistantSaved, Text: assistant.Name, Reason: string(assistant.State), Count: paused}, tx.Audit(entry)
	})
}

func checkAssistant(tx *storage.Tx, caller Caller, assistant *storage.Assistant) error {
	assistant.Name = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(assistant.Name)), "@")
	assistant.Instructions = strings.TrimSpace(strings.Map(dropControls, assistant.Instructions))
	assistant.Model, assistant.Connections = strings.TrimSpace(strings.Map(dropControls, assistant.Model)), tidy(assistant.Connections, strings.ToLower)
	isDefault := assistant.Name == DefaultAssistant
	switch {
	case !assistantName.MatchString(assistant.Name):
		return Refuse("name", "A name has up to 30 letters, digits, hyphens and underscores, and starts with a letter.")
	case utf8.RuneCountInString(assistant.Instructions) > MaxText:
		return Refuse("instructions", "The limit on instructions is %d characters.", MaxText)
	case len(assistant.Model) > maxWord:
		return Refuse("model", "The limit on a model's name is %d characters.", maxWord)
	case !slices.Contains([]storage.AssistantState{storage.Draft, storage.Private, storage.Published, storage.Archived}, assistant.State):
		return Refuse("state", "The state is draft, private, published or archived.")
	case (isDefault || assistant.State == storage.Published) && !caller.Admin():
		return Refuse("state", "Only an admin can publish an assistant, or change the default one.")
	case isDefault && (assistant.State != storage.Published || len(assistant.Connections) > 0):
		return Refuse("state", "The default assistant is always published, and has no connections.")
	case assistant.State == storage.Archived:
		return nil
	}
	others, err := tx.AssistantsFor(caller.Person.ID)
	if err != nil {
		return err
	}
	others = slices.DeleteFunc(others, func(other storage.Assistant) bool {
		return other.OwnerID != caller.Person.ID || other.Name == assistant.Name || other.State == storage.Archived
	})
	if len(others) >= mostAssistants {
		return Refuse("", "The limit is %d assistants a person. Archive one first.", mostAssistants)
	}
	return new(means).connect(tx, assistant.Connections, caller.Person)
}

func pauseJobsLeftBy(tx *storage.Tx, assistant storage.Assistant) (paused int, err error) {
	jobs, err := tx.LockJobsOn(assistant.Name)
	if err != nil {
		return 0, err
	}
	for _, job := range jobs {
		if assistant.UsableBy(job.OwnerID) || job.State != storage.Active && job.WakeAt == nil && !job.Held {
			continue
		}
		reason := "Its assistant, " + assistant.Name + ", is no longer available."
		if err := cancelRuns(tx, job.ID, reason); err != nil {
			return 0, err
		}
		if err := giveUp(tx, &job, reason, "Give it another assistant, then resume it."); err != nil {
			return 0, err
		}
		paused++
	}
	return paused, nil
}

var mention = regexp.MustCompile(`(?i)(?:^|[^\w@./])@([a-z][a-z0-9_-]{0,29})`)

// handOffNotes says of each other assistant that a report calls on that it was not started.
func handOffNotes(tx *storage.Tx, job storage.Job, report string) (notes []string, err error) {
	mentions := mention.FindAllStringSubmatch(report, -1)
	if len(mentions) == 0 {
		return nil, nil
	}
	assistants, err := tx.AssistantsFor(job.OwnerID)
	for _, assistant := range assistants {
		named := slices.ContainsFunc(mentions, func(match []string) bool { return strings.EqualFold(match[1], assistant.Name) })
		if named && assistant.Name != cmp.Or(job.Spec.Assistant, DefaultAssistant) {
			notes = append(notes, "The assistant "+assistant.Name+" was not started: a report cannot hand work on.")
		}
	}
	return notes, err
}
