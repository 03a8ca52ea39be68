package scheduler

import (
	"cmp"
	"context"
	"time"

	"errand/configs"
	"errand/storage"
	"errand/storage/queue"
)

// The probe lane resumes held jobs. It looks at budgets every minute, which is free, and asks a
// provider that is away less and less often.
const (
	probeLane     queue.Kind = "probe"
	probeInterval            = time.Minute
	longestProbe             = 15 * time.Minute
)

// probeState belongs to the probe lane, which one goroutine drains at a time.
type probeState struct {
	pause    time.Duration
	next     time.Time
	settings *configs.Settings // other settings are worth a try at once
}

func (s *Service) probeProvider(ctx context.Context, _ queue.Work) (time.Time, error) {
	tx := s.Store.Read(ctx)
	held, err := tx.HeldJobs()
	if err != nil {
		return time.Time{}, err
	}
	mayAsk := s.probe.settings != s.Settings.Get() || !tx.Now.Before(s.probe.next)
	answers, spent, ready, refused := map[string]bool{}, map[int64]bool{}, map[string]bool{}, false
	for _, job := range held {
		if _, seen := spent[job.OwnerID]; !seen {
			if spent[job.OwnerID], err = s.Runner.BudgetSpent(ctx, job.OwnerID); err != nil {
				return time.Time{}, err
			}
		}
		assistant, err := tx.Assistant(cmp.Or(job.Spec.Assistant, DefaultAssistant))
		if err != nil {
			return time.Time{}, err
		}
		model := cmp.Or(job.Spec.Model, assistant.Model)
		if _, asked := answers[model]; mayAsk && !spent[job.OwnerID] && !asked {
			answers[model] = s.Runner.Probe(ctx, model) == nil
			refused = refused || !answers[model]
		}
		ready[job.ID] = !spent[job.OwnerID] && answers[model]
	}
	if refused {
		pause := min(2*max(s.probe.pause, probeInterval), longestProbe)
		s.probe = probeState{pause: pause, next: tx.Now.Add(pause), settings: s.Settings.Get()}
	} else if mayAsk {
		s.probe = probeState{}
	}
	return s.resumeReady(ctx, held, func(job storage.Job) bool { return ready[job.ID] })
}

// resumeReady resumes the held jobs that are ready, and says when to look again for the others.
func (s *Service) resumeReady(ctx context.Context, held []storage.Job, ready func(storage.Job) bool) (again time.Time, err error) {
	defer s.poke()
	served := map[int64]bool{}
	for _, job := range held {
		switch {
		case !ready(job):
			again = s.Store.Now().Add(probeInterval)
		case !served[job.OwnerID]:
			served[job.OwnerID] = true
			if err := s.Store.Write(ctx, func(tx *storage.Tx) error { return resumeHeld(tx, job.OwnerID, "", "", ready) }); err != nil {
				return again, err
			}
		}
	}
	return again, nil
}

// ProbeNow looks at once whether held jobs can resume, as after a change of settings.
func (s *Service) ProbeNow(ctx context.Context) error {
	return s.Store.Write(ctx, func(tx *storage.Tx) error {
		tx.Wake(probeLane, "provider")
		return nil
	})
}
