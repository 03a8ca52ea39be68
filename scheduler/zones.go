package scheduler

import (
	"context"

	"errand/scheduler/schedule"
	"errand/storage"
)

// SetTimezone sets the caller's zone. It moves no job; the receipt offers to.
func (s *Service) SetTimezone(ctx context.Context, caller Caller, typed string) (Notice, error) {
	return s.commit(ctx, caller, func(tx *storage.Tx) (Notice, error) {
		zone, err := schedule.ParseZone(typed)
		if err != nil {
			return Notice{}, Refuse("timezone", "%s", err)
		}
		if caller.Tainted {
			return Notice{}, Refuse("", "After reading outside content, I do not change a time zone. Ask again.")
		}
		person, err := tx.Person(caller.Person.ID)
		if err != nil {
			return Notice{}, err
		}
		former := s.ZoneOf(person)
		person.Timezone = zone.String()
		if err := tx.SavePerson(&person); err != nil {
			return Notice{}, err
		}
		return zoneNotice(tx, person, former, person.Timezone)
	})
}

// zoneNotice tells of a new zone, and counts the jobs that still follow the former one.
func zoneNotice(tx *storage.Tx, person storage.Person, former, zone string) (Notice, error) {
	notice := Notice{Kind: ZoneSet, Text: zone, Reason: former, Time: tx.Now}
	if former == zone {
		return notice, nil
	}
	jobs, err := tx.JobsOf(person.ID)
	for _, job := range jobs {
		if followsClockIn(job, former) {
			notice.Count++
		}
	}
	return notice, err
}

// offerToMove tells a person of a new zone that they did not set here, if they have jobs to move.
func offerToMove(tx *storage.Tx, person storage.Person, former, zone, platform string) error {
	notice, err := zoneNotice(tx, person, former, zone)
	if err != nil || notice.Count == 0 {
		return err
	}
	return tellPerson(tx, person.ID, platform, notice)
}

// OfferInstanceZone offers those who have no zone of their own to move their jobs to the instance's new one.
func (s *Service) OfferInstanceZone(ctx context.Context, former, zone string) error {
	people, err := s.Store.Read(ctx).PeopleIn(storage.Owner, storage.Admin, storage.Member)
	for _, person := range people {
		if err == nil && person.Zone() == "" {
			err = s.Store.Write(ctx, func(tx *storage.Tx) error { return offerToMove(tx, person, former, zone, "") })
		}
	}
	return err
}

func followsClockIn(job storage.Job, zone string) bool {
	t, err := timingOf(job)
	return err == nil && job.Spec.Timezone == zone && !job.Once && (t.UsesClock() || job.Spec.Hours != "") &&
		(job.State == storage.Active || job.State == storage.Paused)
}

// MoveJobs has the caller's jobs in a former zone keep their clock times in the caller's present one.
func (s *Service) MoveJobs(ctx context.Context, caller Caller, former string) (Notice, error) {
	return s.commit(ctx, caller, func(tx *storage.Tx) (Notice, error) {
		receipt := Notice{Kind: JobsMoved, Text: s.ZoneOf(caller.Person)}
		jobs, err := tx.LockJobsOf(caller.Person.ID)
		if err != nil || receipt.Text == "" || receipt.Text == former {
			return receipt, err
		}
		for _, job := range jobs {
			if !followsClockIn(job, former) {
				continue
			}
			spec := job.Spec
			spec.Timezone = receipt.Text
			if _, err := s.apply(tx, caller.Person, &job, storage.Change{Spec: &spec}); err != nil {
				return receipt, err
			}
			receipt.Count++
		}
		return receipt, nil
	})
}
