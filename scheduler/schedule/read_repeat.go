package schedule

import "strings"

// readEvery reads how often: "daily", "every 15m", "every other week", "once a month", or the "every" of "every monday".
func (r *reader) readEvery() said {
	if every, ok := adverb(r.peek(0).text); ok {
		// In "friday 17:00 weekly report" the last word but one may belong to either side.
		r.doubtful = every.unit > days && r.has(saidClock)
		r.repeats, r.every = true, every
		if r.take("nightly") {
			r.part = night
			return saidEvery | saidPart
		}
		r.pos++
		return saidEvery
	}
	if r.take("biweekly", "bimonthly") || r.takeAll("bi", "-", "weekly") || r.takeAll("bi", "-", "monthly") {
		return r.fail(`%q has two readings; say "every 2 weeks on monday at 09:00" or "every mon and thu at 09:00"`, r.peek(-1).text)
	}

	switch n, per := r.takeTimesPer(); {
	case per == days:
		r.repeats, r.every, r.timesADay = true, spanOf(1, days), n
		return saidEvery
	case per == hours && 60%n == 0:
		r.repeats, r.every = true, spanOf(60/n, minutes)
		return saidEvery
	case per == hours:
		return r.fail(`an hour has no %d equal parts in whole minutes; try "every 10 minutes"`, n)
	}

	once := r.take("once")
	if !r.take("every", "each") && (!once || !r.take("a", "an", "per")) {
		if once && r.pos == 1 {
			return saidOnce
		}
		return 0
	}
	r.repeats = true
	if every, ok := r.takeRhythm(); ok {
		r.every = every
		return saidEvery
	}
	if r.take("other") {
		if read := r.readPart(); read != 0 {
			r.every = spanOf(2, days)
			return saidEvery | read
		}
		r.every = spanOf(2, weeks)
		read := r.readWeekdays()
		if r.weekdays == workweek {
			return r.fail(`"every other weekday" has two readings; say "mon, wed and fri at 09:00" or "every 2 weeks on weekdays at 09:00"`)
		}
		return with(saidEvery, read)
	}
	start, before := r.pos, r.phrase
	for _, clause := range [...]func(*reader) said{(*reader).readWeekdays, (*reader).readDate, (*reader).readPart} {
		if read := clause(r); read != 0 || r.err != nil {
			return with(saidEvery, read)
		}
		r.pos, r.phrase = start, before
	}
	return 0
}

// takeTimesPer consumes "twice a day", "twice daily" or "4 times an hour". Its unit is zero if there is none.
func (c *cursor) takeTimesPer() (int, unit) {
	start := c.pos
	n, ok := 2, c.take("twice")
	if !ok {
		n, ok = c.takeNumber()
		ok = ok && n > 0 && c.take("times", "x")
	}
	switch per := ok && c.take("a", "an", "per", "every", "each"); {
	case per && c.take("day"), ok && !per && c.take("daily"):
		return n, days
	case per && c.take("hour"):
		return n, hours
	}
	c.pos = start
	return 0, 0
}

// with adds extra to what a clause has read, if it has read anything.
func with(extra, read said) said {
	if read == 0 {
		return 0
	}
	return extra | read
}

func adverb(text string) (span, bool) {
	switch text {
	case "hourly":
		return spanOf(1, hours), true
	case "daily", "everyday", "nightly":
		return spanOf(1, days), true
	case "weekly":
		return spanOf(1, weeks), true
	case "fortnightly":
		return spanOf(2, weeks), true
	case "monthly":
		return spanOf(1, months), true
	case "quarterly":
		return spanOf(3, months), true
	case "yearly", "annually":
		return spanOf(1, years), true
	}
	return span{}, false
}

// takeRhythm consumes what follows "every": "15m", "hour", "other week", "third day".
func (c *cursor) takeRhythm() (span, bool) {
	start := c.pos
	if c.take("fortnight") {
		return spanOf(2, weeks), true
	}
	if s, ok := c.takeSpan(); ok {
		return s, true
	}
	if c.take("quarter") {
		return spanOf(3, months), true
	}
	n, counted := c.takeOrdinal()
	switch {
	case counted && c.peek(-1).text == "second" && c.done():
		return spanOf(1, seconds), true
	case !counted && c.take("other"):
		n = 2
	case !counted:
		c.take("single")
		n = 1
	}
	u, ok := unitNamed(c.peek(0).text)
	// "every week day" names weekdays, and "every first day of the month" a date.
	if !ok || u == weeks && c.peek(1).text == "day" || counted && c.peek(1).text == "of" {
		c.pos = start
		return span{}, false
	}
	c.pos++
	if u <= weeks && c.takeAll("and", "a", "half") {
		return span{}.plus(float64(n)+0.5, u), true
	}
	return spanOf(n, u), true
}

// readDelay reads "in 20m", "+20m", "2 hours from now", or a bare "30m" at the start.
func (r *reader) readDelay() said {
	first := r.pos == 0
	if first && r.take("now") {
		return r.fail("%w", errTooSoon)
	}
	marked := r.take("in", "after", "+")
	s, ok := r.takeSpan()
	if !ok {
		return 0
	}
	switch {
	case r.takeAll("from", "now"), r.takeAll("from", "today"), r.take("later"):
	case marked:
		// Without the apostrophe of "in two weeks' time", it may start a text such as "time to go".
		if !r.takeAll("'", "time") && (!r.leading || strings.HasSuffix(r.peek(-1).text, "'s")) {
			r.take("time")
		}
	case !first:
		return 0
	case !r.bareIsOnce:
		r.repeats, r.every = true, s
		return saidEvery
	default:
		r.unsure = true
	}
	r.delay = s
	return saidDelay
}
