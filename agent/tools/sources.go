package tools

import (
	"slices"
)

// Sources is what a turn or run has read from outside, or failed to. A run keeps it across a pause.
type Sources struct {
	Tried []Source `json:"tried,omitempty"`
	// Private is set once the model has seen a file or a connection's data.
	Private bool `json:"private,omitempty"`

	known []string // the person's own words, and the pages fetched
}

// Source is one page, search, tool or call of a tool, or the files.
type Source struct {
	ID        string `json:"id"`
	Failure   string `json:"failure,omitempty"` // which and why, for people; empty if it was read
	Cut       bool   `json:"cut,omitempty"`     // only its start was read
	Temporary bool   `json:"temporary,omitempty"`
}

// note keeps one verdict for each source. One that was read once has not failed.
func (s *Sources) note(source Source) {
	at := slices.IndexFunc(s.Tried, func(tried Source) bool { return tried.ID == source.ID })
	if at < 0 {
		s.Tried = append(s.Tried, source)
	} else if s.Tried[at].Failure != "" {
		s.Tried[at] = source
	}
}

// Know adds text in which the model may find addresses that it is free to fetch.
func (s *Sources) Know(text string) { s.known = append(s.known, text) }

// mayFetch keeps private data from leaving in an address that the model made up.
func (s *Sources) mayFetch(address string) bool {
	return !s.Private || slices.ContainsFunc(s.known, func(text string) bool { return namesAddress(text, address) })
}

// ReadSomething reports whether any source could be read.
func (s *Sources) ReadSomething() bool {
	return slices.ContainsFunc(s.Tried, func(source Source) bool { return source.Failure == "" })
}

// Failures names each source that could not be read, with the cause, and reports whether all those causes may pass.
func (s *Sources) Failures() (failures []string, temporary bool) {
	temporary = true
	for _, source := range s.Tried {
		if source.Failure == "" {
			continue
		}
		if temporary = temporary && source.Temporary; !slices.Contains(failures, source.Failure) {
			failures = append(failures, source.Failure)
		}
	}
	return failures, temporary
}

// Cuts counts the sources of which only the start was read.
func (s *Sources) Cuts() (cuts int) {
	for _, source := range s.Tried {
		if source.Cut {
			cuts++
		}
	}
	return cuts
}
