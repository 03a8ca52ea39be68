package schedule

import (
	"errors"
	"fmt"
	"slices"
)

// errUnknown marks a text of which not even the start could be read.
var errUnknown = errors.New("is not a schedule")

// reader fills a phrase from the clauses of a text, which may come in any order.
type reader struct {
	cursor
	phrase
	bareIsOnce bool
	// leading is set when free text may follow the schedule.
	leading bool

	err error
	// misfit is where a clause ends that was sound in itself but did not fit with those before it.
	misfit int
	// doubtful is set if the last clause could as well be the start of free text.
	doubtful bool
}

// read consumes as much as makes one schedule. Unless it sets err, it stops at the first clause that does not belong.
func (r *reader) read() {
	if r.readTrigger() || r.readCron() {
		if r.err == nil {
			r.try((*reader).readZone)
		}
		return
	}
	r.readClauses()
}

// readMoreWeekdays reads the end of "every monday at 9 and every thursday at 9", if only its weekdays are new.
func (r *reader) readMoreWeekdays() {
	if r.err != nil || !r.repeats || !r.has(saidWeekdays) || !r.has(saidClock) || !r.takeListJoint() {
		return
	}
	more := &reader{text: r.text, tokens: r.tokens[r.pos:]}
	more.readClauses()
	more.readMoreWeekdays()
	const allowed = saidEvery | saidWeekdays | saidClock | saidPart
	if more.err == nil && more.done() && more.repeats && more.has(saidWeekdays) && more.said&^allowed == 0 &&
		more.every == r.every && more.part == r.part && slices.Equal(more.clocks, r.clocks) {
		r.weekdays, r.pos = r.weekdays|more.weekdays, len(r.tokens)
		return
	}
	for r.peek(-1).is(",", "and", "&") {
		r.pos--
	}
}

func (r *reader) readClauses() {
	for more := true; more && !r.done(); {
		more = r.readClause()
	}
}

func (r *reader) readClause() bool {
	for _, clause := range [...]func(*reader) said{
		(*reader).readEvery, (*reader).readDaysAfter, (*reader).readDelay, (*reader).readRelativeDay, (*reader).readWhichWeek,
		(*reader).readWhichMonth, (*reader).readHours, (*reader).readMinute,
		(*reader).readWeekdays, (*reader).readExcept, (*reader).readDate, (*reader).readClocks, (*reader).readPart, (*reader).readZone,
	} {
		if r.try(clause) {
			return true
		}
		if r.err != nil || r.misfit > 0 {
			break
		}
	}
	return false
}

// try runs a clause, which returns what it read or 0, and undoes it unless it fits the phrase.
func (r *reader) try(clause func(*reader) said) bool {
	pos, before, doubtful := r.pos, r.phrase, r.doubtful
	r.doubtful = false
	if r.pos > 0 && !r.take(",") && !r.leading {
		r.take(":", "-")
	}
	read := clause(r)
	// A clause ends with a word: "9am" is not the start of "9am2".
	if next := r.peek(0); read != 0 && r.err == nil && (!next.glued || next.kind == symbol || r.peek(-1).kind == symbol) {
		r.said |= read
		if !before.has(read) && r.coherent() {
			return true
		}
		r.misfit = r.pos
	}
	r.pos, r.phrase, r.doubtful = pos, before, doubtful
	return false
}

// fail records why the text cannot be a schedule. It returns 0, so that a clause can end with it.
func (r *reader) fail(format string, args ...any) said {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
	return 0
}

// leftOver explains why reading stopped, quoting the tokens up to end.
func (r *reader) leftOver(end int) error {
	read, rest := r.typed(0, r.pos), r.typed(r.pos, end)
	switch {
	case r.pos == 0:
		return fmt.Errorf("%q %w; %s", rest, errUnknown, examples)
	case r.repeats && r.isShortSpan():
		return fmt.Errorf(`%q does not fit with %q: an interval runs around the clock unless it is kept to weekdays or hours; `+
			`try "every 2 hours on weekdays between 9 and 17"`, rest, read)
	case r.misfit > 0:
		return fmt.Errorf("%q does not fit with %q in one schedule; %s", r.typed(r.pos, r.misfit), read, examples)
	}
	return fmt.Errorf("%q is left over after %q; %s", rest, read, examples)
}
