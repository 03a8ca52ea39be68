package scheduler

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"errand/scheduler/fetch"
	"errand/scheduler/watch"
	"errand/storage"
)

// vetting is what was learned by trying a job's room and source before it is saved.
type vetting struct {
	sees     string // the start of what a watch sees now
	baseline string // that look, for a watch with no prompt
	notes    []string
}

const (
	previewTimeout = 10 * time.Second
	previewLength  = 300
)

// vet asks the outside world about what is new in a job, and settles where it reports.
func (s *Service) vet(ctx context.Context, caller Caller, job *storage.Job, old storage.Spec) (v vetting, err error) {
	if err := checkAuthority(s.Store.Read(ctx), caller, *job, old); err != nil {
		return v, err
	}
	if err := checkMeans(s.Store.Read(ctx), job, old); err != nil {
		return v, err
	}
	if err := checkFiling(s.Store.Read(ctx), *job, old); err != nil {
		return v, err
	}
	if job.Spec.Room != old.Room {
		if err := s.placeJob(ctx, caller, job, old); err != nil {
			return v, err
		}
	}
	if job.Spec.Prompt != "" && s.Settings.Get().Model.Name == "" {
		v.notes = append(v.notes, "No model is set up, so this job cannot run until an admin sets one.")
	}
	if !s.Settings.Get().Scheduling {
		v.notes = append(v.notes, errSchedulingOff.Reason)
	}
	if job.Spec.Watch != "" && !sameSource(job.Spec, old) {
		err = s.preview(ctx, job.Spec, &v)
	}
	return v, err
}

// checkMeans gives a job the connections of an assistant that is new to it, unless it names its own.
// They are copied, so that a later change to the assistant cannot widen what the job may do.
func checkMeans(tx *storage.Tx, job *storage.Job, old storage.Spec) error {
	owner, err := tx.Person(job.OwnerID)
	if err != nil {
		return err
	}
	m, err := meansOf(tx, job.Spec, owner)
	if err == nil && job.Spec.Assistant != old.Assistant && len(job.Spec.Connections) == 0 && len(m.assistant.Connections) > 0 {
		job.Spec.Connections = m.assistant.Connections
		m, err = meansOf(tx, job.Spec, owner)
	}
	if err != nil {
		return err
	}
	return m.checkGrants(job.Spec)
}

// MostConversations bounds the conversations that a job can be filed under.
const MostConversations = 50

func checkFiling(tx *storage.Tx, job storage.Job, old storage.Spec) error {
	if job.Spec.Conversation == "" || job.Spec.Conversation == old.Conversation || job.Spec.Conversation == job.Origin {
		return nil
	}
	known, err := tx.Conversations(job.OwnerID, MostConversations)
	if err == nil && !slices.Contains(known, job.Spec.Conversation) {
		err = Refuse("conversationSessionId", "That is not one of your conversations. Leave it out to give the job its own.")
	}
	return err
}

func sameSource(a, b storage.Spec) bool {
	return a.Watch == b.Watch && a.Select == b.Select && a.Check == b.Check && a.Bridge == b.Bridge
}

// sameLook reports whether a baseline made under one spec holds for another. A new condition may hold
// already, so the model must see the source once more.
func sameLook(old, spec storage.Spec) bool {
	return sameSource(old, spec) && (spec.Prompt == "" || spec.Prompt == old.Prompt || spec.Watch == "")
}

// placeJob reads a destination as typed: a room, "here", "new", or one of the owner's own accounts.
func (s *Service) placeJob(ctx context.Context, caller Caller, job *storage.Job, old storage.Spec) error {
	spec := &job.Spec
	if spec.Thread == old.Thread {
		spec.Thread = ""
	}
	switch word := strings.ToLower(spec.Room); {
	case word == "":
		return nil
	case word == NewRoom:
		spec.Room = NewRoom
		return s.Rooms.CanMake(job.Home)
	case word == "here" && caller.Place != nil:
		spec.Room, spec.Thread = caller.Place.Chat, caller.Place.Topic
	case !strings.Contains(word, ":"):
		spec.Room = Address(platformOf(caller.Account), spec.Room)
	default:
		if room, thread := SplitConversation(spec.Room); thread != "" {
			spec.Room, spec.Thread = room, thread
		}
	}
	if !IsDirect(spec.Room) {
		room, err := s.Rooms.Find(ctx, spec.Room)
		if err != nil {
			return err
		}
		spec.Room = room.ID
		return s.Store.Write(ctx, func(tx *storage.Tx) error { return tx.SaveRoom(room) })
	}
	accounts, err := s.Store.Read(ctx).Accounts(job.OwnerID)
	if err == nil && !slices.Contains(accounts, spec.Room) {
		err = Refuse("notifyChannelId", "A job can report to its owner or to a group or channel, not to another person.")
	}
	job.Home, spec.Room = spec.Room, ""
	return err
}

// preview refuses a source that will not mend by itself, and lets a passing fault through with a note.
func (s *Service) preview(ctx context.Context, spec storage.Spec, v *vetting) error {
	patience := previewTimeout
	if deadline, ok := ctx.Deadline(); ok {
		patience = min(patience, time.Until(deadline)/2)
	}
	lookCtx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	look, err := watch.Observe(lookCtx, s.Fetcher(), watch.Source{URL: spec.Watch, Select: spec.Select}, watch.Baseline{})
	fault, known := errors.AsType[*fetch.Error](err)
	switch {
	case err == nil:
		v.sees = Shorten(look.Content, previewLength)
		// With a prompt, the first run must show the model the source as it is.
		if spec.Prompt == "" {
			v.baseline = mustJSON(look.Next)
		}
	case ctx.Err() != nil:
		return ctx.Err()
	case lookCtx.Err() != nil:
		v.notes = append(v.notes, "The address did not answer in time, so I cannot show what it has now.")
	case !known:
		return err
	case fault.Temporary:
		v.notes = append(v.notes, "I could not read the address just now: "+fault.Reason)
	default:
		return Refuse("watch", "I cannot watch that: %s", fault.Reason)
	}
	return nil
}

// keepBaseline makes the look that the receipt shows the one that the first run compares with.
func (v vetting) keepBaseline(tx *storage.Tx, jobID string) error {
	if v.baseline == "" {
		return nil
	}
	memory, err := tx.Memory(jobID)
	if err != nil {
		return err
	}
	memory.Baseline = v.baseline
	return tx.SaveMemory(memory)
}
