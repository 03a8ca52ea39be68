package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"errand/scheduler/check"
	"errand/scheduler/fetch"
	"errand/scheduler/watch"
	"errand/storage"
)

// keptOutputs is how many of the largest outputs are kept while no run has succeeded with them.
const keptOutputs = 2

// sight is what code found before any model was asked.
type sight struct {
	Kind    DataKind `json:"kind,omitempty"`    // empty if there is nothing to act on
	Data    string   `json:"data,omitempty"`    // for the model
	Report  string   `json:"report,omitempty"`  // for a job with no prompt; empty if that has nothing to say
	Changed bool     `json:"changed,omitempty"` // code saw a change, so a report on it is never held back
}

func (s *Service) look(ctx context.Context, spec storage.Spec, memory *storage.Memory) (sight, error) {
	var baseline watch.Baseline
	if memory.Baseline != "" {
		if err := json.Unmarshal([]byte(memory.Baseline), &baseline); err != nil {
			return sight{}, err
		}
	}
	look, err := watch.Observe(ctx, s.Fetcher(), watch.Source{URL: spec.Watch, Select: spec.Select}, baseline)
	if fault, ok := errors.AsType[*fetch.Error](err); ok {
		return sight{}, &Failure{Reason: "I could not read the source: " + fault.Reason, Temporary: fault.Temporary}
	} else if err != nil {
		return sight{}, err
	}
	if look.Moved {
		memory.Baseline = mustJSON(look.Next)
	}
	switch {
	case look.First:
		return sight{Kind: FirstLook, Data: look.Content}, nil
	case look.Changed:
		return sight{Kind: SourceDiff, Data: look.ForModel, Report: look.Change + "\n\n<" + reportedAddress(spec) + ">", Changed: true}, nil
	}
	return sight{}, nil
}

// WithoutLogin takes any user and password out of a watch's address.
func WithoutLogin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	parsed.User = nil
	return parsed.String()
}

// reportedAddress is a watch's address as its reports show it. A room does not see what may be a key in it.
func reportedAddress(spec storage.Spec) string {
	address := WithoutLogin(spec.Watch)
	if spec.Room != "" {
		address, _, _ = strings.Cut(address, "?")
	}
	return address
}

// check stores what the command printed at once, since it may not print it again.
func (s *Service) check(ctx context.Context, job storage.Job, memory *storage.Memory) (sight, error) {
	var output string
	var err error
	settings := s.Settings.Get()
	limits := check.Limits{Time: settings.Limits.CheckTime, OutputKB: settings.Limits.CheckKB, Hidden: settings.HiddenFiles()}
	if job.Spec.Bridge != "" {
		output, err = s.Bridges.Check(ctx, job.Spec.Bridge, job.Spec.Check)
	} else {
		output, err = check.Run(ctx, job.Spec.Check, limits)
	}
	if err != nil {
		// The next attempt waits for a bridge that has gone offline.
		return sight{}, &Failure{Reason: "The check failed: " + s.Settings.Scrub(err.Error()), Temporary: errors.Is(err, storage.ErrBridgeOffline)}
	}
	if output = s.Settings.Scrub(strings.TrimSpace(output)); !strings.HasSuffix(memory.CheckOutput, output) {
		if len(memory.CheckOutput)+len(output) > keptOutputs*max(limits.OutputKB, check.UsualOutputKB)<<10 {
			memory.CheckOutput = "[Older output was cut.]\n" + memory.CheckOutput[min(len(output), len(memory.CheckOutput)):]
		}
		memory.CheckOutput = strings.TrimSpace(memory.CheckOutput + "\n" + output)
		if err := s.Store.Persist(ctx, func(tx *storage.Tx) error { return tx.SaveMemory(*memory) }); err != nil {
			return sight{}, err
		}
	}
	output, memory.CheckOutput = memory.CheckOutput, ""
	if output == "" {
		memory.Baseline, memory.LastText = "", ""
		return sight{}, nil
	}
	seen := sight{Kind: CheckOutput, Data: output, Changed: digest(output) != memory.Baseline}
	if memory.Baseline = digest(output); seen.Changed {
		seen.Report = "    " + strings.ReplaceAll(output, "\n", "\n    ") // an indented code block, which its content cannot close
	}
	return seen, nil
}
