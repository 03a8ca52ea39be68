package schedule

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"
)

const (
	maxChars = 200
	examples = `try "every 15m", "weekdays 09:00", "tomorrow at 9am" or "0 9 * * 1-5"`
)

// Options is what a text is read against.
type Options struct {
	Now time.Time
	// Zone applies if the text names none. If it is nil too, a schedule that needs one gives
	// ErrNeedsZone, after every other check that can be made.
	Zone *time.Location
	// BareIsOnce makes a bare "30m" mean "in 30m" and not "every 30m".
	BareIsOnce bool
	// AllowPast accepts a one-time date that has passed.
	AllowPast bool
}

// Parse reads a schedule. Its errors are meant for people and models: they give the reason and an example.
func Parse(text string, o Options) (Schedule, error) {
	p, err := readWhole(text, o)
	if err != nil {
		return Schedule{}, err
	}
	return p.schedule(o)
}

// Restore rebuilds a schedule from its String, whatever the time is now. Intervals and rhythms such as
// "every 2 weeks" count from anchor. The zone may be nil where none is needed.
func Restore(canonical string, zone *time.Location, anchor time.Time) (Schedule, error) {
	if at, err := time.Parse(time.RFC3339, canonical); err == nil {
		return Schedule{kind: Once, zone: zone, anchor: anchor, at: at}, nil
	}
	o := Options{Now: anchor, Zone: zone, AllowPast: true}
	p, err := readWhole(canonical, o)
	if err != nil {
		return Schedule{}, err
	}
	return inZone(p, o, p.build)
}

func checkLength(text string) error {
	if len(text) > maxChars*utf8.UTFMax || utf8.RuneCountInString(text) > maxChars {
		return fmt.Errorf("a schedule can have at most %d characters; %s", maxChars, examples)
	}
	return nil
}

// readWhole reads a text that must be a schedule and nothing else.
func readWhole(text string, o Options) (*phrase, error) {
	if err := checkLength(text); err != nil {
		return nil, err
	}
	r := &reader{cursor: newCursor(text), bareIsOnce: o.BareIsOnce}
	r.trim()
	r.read()
	r.readMoreWeekdays()
	switch {
	case r.err != nil:
		return nil, r.err
	case len(r.tokens) == 0:
		return nil, errors.New("the schedule is empty; " + examples)
	case !r.done():
		return nil, r.leftOver(len(r.tokens))
	}
	r.whole = r.typed(0, r.pos)
	return &r.phrase, nil
}

// schedule builds the phrase's schedule and makes sure that it fires and can be stored.
func (p *phrase) schedule(o Options) (Schedule, error) {
	return inZone(p, o, func(o Options) (Schedule, error) {
		s, err := p.build(o)
		switch {
		case err != nil:
			return Schedule{}, err
		case !s.fires():
			return Schedule{}, fmt.Errorf(`%q never fires, since there is no such day; try "last day of the month at 09:00"`, s)
		case len(s.String()) > maxChars:
			return Schedule{}, errors.New(`that is too many days and times for one schedule; use cron, as in "0,30 9-17 * * 1-5"`)
		}
		return s, nil
	})
}

// inZone calls build with the zone that applies. If one is needed and none is known, the
// answer is ErrNeedsZone, unless the schedule is wrong at both ends of the earth too.
func inZone(p *phrase, o Options, build func(Options) (Schedule, error)) (Schedule, error) {
	if p.zone != nil {
		o.Zone = p.zone
	}
	if o.Zone != nil || !p.needsZone() {
		return build(o)
	}
	var err error
	for _, zone := range [...]*time.Location{time.FixedZone("", -12*3600), time.FixedZone("", 14*3600), time.UTC} {
		o.Zone = zone
		if _, err = build(o); err == nil {
			return Schedule{}, ErrNeedsZone
		}
	}
	return Schedule{}, err
}
