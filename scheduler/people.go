package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"errand/storage"
)

// Acquaintance is what a platform says about one of its users.
type Acquaintance struct {
	Account, Name, Timezone string
	Member                  bool // the platform vouches for them, as Slack does for a workspace's full members
	Guest                   bool // the platform knows them, and does not
	Deactivated             bool
}

// Meet returns the person behind an account, and keeps their name and zone up to date. Someone
// unknown becomes a member if the platform vouches for them, and otherwise a stranger.
func (s *Service) Meet(ctx context.Context, who Acquaintance) (person storage.Person, err error) {
	person, err = s.Store.Read(ctx).PersonWith(who.Account)
	if err == nil && updated(person, who) == person || err != nil && !errors.Is(err, storage.ErrNotFound) {
		return person, err
	}
	commit := s.Store.Advance // their next message would tell all of it again
	if who.Deactivated || who.Guest {
		commit = s.Store.Write
	}
	err = commit(ctx, func(tx *storage.Tx) error {
		before, err := tx.PersonWith(who.Account)
		if errors.Is(err, storage.ErrNotFound) {
			person = updated(storage.Person{Role: storage.Stranger}, who)
			return tx.AddPerson(&person, who.Account)
		}
		if err == nil {
			before, err = tx.LockPerson(before.ID)
		}
		if err != nil {
			return err
		}
		person = updated(before, who)
		if err := tx.SavePerson(&person); err != nil {
			return err
		}
		if person.Role == storage.Banned && before.Role != storage.Banned {
			return dismiss(tx, person, 0)
		}
		if before.Zone() == "" || person.Zone() == before.Zone() {
			return nil
		}
		return offerToMove(tx, person, before.Zone(), person.Zone(), platformOf(who.Account))
	})
	return person, err
}

func updated(person storage.Person, who Acquaintance) storage.Person {
	// A person with two accounts keeps the first name heard, or it would change with every message.
	person.Name, person.ProfileZone = cmp.Or(person.Name, Shorten(who.Name, MaxName)), cmp.Or(who.Timezone, person.ProfileZone)
	switch {
	case (who.Deactivated || who.Guest && person.Vouched) && person.Role != storage.Owner:
		person.Role = storage.Banned
	case who.Member && person.Role == storage.Stranger:
		person.Role, person.Vouched = storage.Member, true
	}
	return person
}

// Knock asks the admins to let a stranger in. It reports false if they were asked before.
func Knock(tx *storage.Tx, stranger storage.Person, account string) (bool, error) {
	stranger, err := tx.LockPerson(stranger.ID)
	if err != nil || stranger.Knocked {
		return false, err
	}
	stranger.Knocked = true
	if err := tx.SavePerson(&stranger); err != nil || stranger.Role != storage.Stranger {
		return true, err
	}
	return true, alertAdmins(tx, platformOf(account), Notice{Kind: StrangerAsked, PersonID: stranger.ID, PersonName: stranger.Name, Text: account})
}

// SetRole lets someone in, makes them an admin or a member, or removes them. Only the owner makes
// and unmakes admins. With from set, it acts only on someone who still has that role.
func (s *Service) SetRole(ctx context.Context, caller Caller, personID int64, from, role storage.Role) (Notice, error) {
	return s.commit(ctx, caller, func(tx *storage.Tx) (Notice, error) {
		if !caller.Admin() {
			return Notice{}, ErrAdminsOnly
		}
		person, err := tx.LockPerson(personID)
		was := person.Role
		switch {
		case errors.Is(err, storage.ErrNotFound):
			return Notice{}, Refuse("", "There is no such person.")
		case err != nil:
			return Notice{}, err
		case role != storage.Admin && role != storage.Member && role != storage.Banned:
			return Notice{}, Refuse("role", "The role is admin, member or removed.")
		case was == storage.Owner:
			return Notice{}, Refuse("", "The owner's role cannot be changed here. It is set by ERRAND_OWNER.")
		case was == role || from != "" && was != from:
			return Notice{}, Refuse("", "Their role is already %s.", was)
		case (was == storage.Admin || role == storage.Admin) && caller.Person.Role != storage.Owner:
			return Notice{}, Refuse("", "Only the owner can make or unmake admins.")
		}
		person.Role, person.Vouched = role, person.Vouched && was.AtLeast(storage.Member)
		if err := tx.SavePerson(&person); err != nil {
			return Notice{}, err
		}
		receipt := Notice{Kind: RoleSet, PersonID: person.ID, PersonName: cmp.Or(person.Name, fmt.Sprint("Person ", person.ID)), Text: string(role)}
		switch {
		case role == storage.Banned:
			return receipt, dismiss(tx, person, caller.Person.ID)
		case !was.AtLeast(storage.Member):
			err = tellPerson(tx, person.ID, "", Notice{Kind: Welcomed})
		case role == storage.Member:
			err = handOverInstanceJobs(tx, person)
		}
		return receipt, errors.Join(err, auditPerson(tx, caller.Person.ID, "person made "+string(role), person))
	})
}

func auditPerson(tx *storage.Tx, actorID int64, action string, person storage.Person) error {
	return tx.Audit(storage.AuditEntry{PersonID: actorID, Action: action, Detail: cmp.Or(person.Name, fmt.Sprint("person ", person.ID))})
}

// dismiss stops the jobs of someone who has left, and offers them to the admins.
func dismiss(tx *storage.Tx, person storage.Person, actorID int64) error {
	if err := errors.Join(tx.RevokeTokensOf(person.ID), tx.RevokeBridgesOf(person.ID), auditPerson(tx, actorID, "person removed", person), handOverInstanceJobs(tx, person)); err != nil {
		return err
	}
	jobs, err := tx.LockJobsOf(person.ID)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		if err := stop(tx, job); err != nil {
			return err
		}
	}
	return nil
}

const ownerLeft = "Its owner has left."

func stop(tx *storage.Tx, job storage.Job) error {
	err := errors.Join(cancelRuns(tx, job.ID, ownerLeft), tx.RevokeJobTokens(job.ID), tx.CloseProposal(job.ID, storage.Discarded))
	if err != nil || job.State == storage.Ended || job.State == storage.Stopped {
		return err
	}
	halt(&job, storage.Stopped, ownerLeft)
	if err := tx.SaveJob(&job); err != nil || job.Once {
		return err
	}
	summary, err := Summarise(tx, job, storage.Person{Role: storage.Admin})
	if err != nil {
		return err
	}
	return alertAdmins(tx, platformOf(job.Home), Notice{Kind: OwnerNeeded, Job: summary})
}

// handOverInstanceJobs keeps the admins' jobs running, as the instance's owner, when their maker is no longer an admin.
func handOverInstanceJobs(tx *storage.Tx, person storage.Person) error {
	jobs, err := tx.LockJobsOf(person.ID)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		if job.Spec.Scope != storage.Instance {
			continue
		}
		owner, err := tx.EnsureOwner()
		if err == nil {
			err = transfer(tx, &job, owner.ID)
		}
		if err == nil {
			err = tx.SaveJob(&job)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// transfer gives a job to another person, and cuts its ties to the first one's chats.
func transfer(tx *storage.Tx, job *storage.Job, personID int64) error {
	accounts, err := tx.Accounts(personID)
	if err != nil {
		return err
	}
	if len(accounts) == 0 {
		return Refuse("", "The job's new owner has no account to which it could report.")
	}
	job.OwnerID, job.Home, job.Origin, job.Spec.Conversation = personID, preferred(accounts, platformOf(job.Home)), "", ""
	if job.Spec.Room == "" {
		job.Spec.Thread = ""
	}
	return nil
}

// TakeOn gives an admin a job that needs an owner: its definition, and none of its results.
// It comes paused, since its new owner may be reading it for the first time.
func (s *Service) TakeOn(ctx context.Context, caller Caller, reference string) (Notice, error) {
	return s.commit(ctx, caller, func(tx *storage.Tx) (Notice, error) {
		job, err := lockJob(tx, caller, reference, Manage)
		switch {
		case err != nil:
			return Notice{}, err
		case job.State != storage.Stopped:
			return Notice{}, Refuse("", "That job does not need an owner.")
		case !caller.Admin():
			return Notice{}, ErrAdminsOnly
		}
		if err := transfer(tx, &job, caller.Person.ID); err != nil {
			return Notice{}, err
		}
		if job.ResultsFrom, err = tx.NextRunID(job.ID); err != nil {
			return Notice{}, err
		}
		if job.Spec.Room == NewRoom {
			job.Spec.Room = ""
		}
		halt(&job, storage.Paused, "")
		job.Errors, job.Refusals, job.Warned = 0, 0, false
		if err := errors.Join(tx.SaveMemory(storage.Memory{JobID: job.ID}), tx.AddRevision(&job, caller.Person.ID), tx.SaveJob(&job)); err != nil {
			return Notice{}, err
		}
		return receiptFor(tx, caller, job, JobTakenOn)
	})
}
