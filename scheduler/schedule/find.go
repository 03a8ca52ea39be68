package schedule

// Mention is a phrase in running text that reads as a schedule, such as "at 8pm" in "call me at 8pm about
// the bins". It is a clue and no more, since the words around it may qualify it.
type Mention struct {
	Schedule
	Text    string // in English
	DayOpen bool   // it has a clock time and leaves the day to be chosen, as "at 9" and "monthly at 9" do
	Unsure  bool   // its writer may have meant another reading, such as the afternoon for "at 5"
}

// Clues is what a text says of time.
type Clues struct {
	Mentions   []Mention
	More       bool // it has words of time outside them
	Joined     bool // it has a second part, whose time may be one that code cannot read
	Translated bool
	Fault      error // why a date in it cannot be one, as with "on 5/3"

	read int // tokens, in the mentions
}

// Find looks for schedules in running text, in whichever known language reads the most of it.
func Find(text string, o Options) Clues {
	if len(text) > longestRequest {
		return Clues{More: true}
	}
	best := findInEnglish(text, o)
	for _, english := range translations(text) {
		if clues := findInEnglish(english, o); clues.read > best.read {
			best, best.Translated = clues, true
		} else if clues.read == best.read {
			best.More = best.More || clues.More
		}
	}
	return best
}

func findInEnglish(text string, o Options) (clues Clues) {
	days := "" // a phrase that lacks only its clock time
	for c := newCursor(text); !c.done(); c.pos++ {
		if start := c.peek(0); start.glued && c.pos > 0 {
			continue
		}
		r := &reader{text: text, tokens: c.tokens[c.pos:], bareIsOnce: true, leading: true}
		if r.read(); r.err != nil || r.pos == 0 || r.pos == 1 && c.peek(0).kind == numeral || r.has(saidDelay) && r.unsure {
			if r.err != nil && c.peek(0).is("on") {
				clues.Fault = r.err
			}
			// Figures alone may be a price, and a bare "20 minutes" how long something takes.
			clues.More = clues.More || c.mentionsTime() && !c.peek(0).is("now", "again", "time")
			clues.Joined = clues.Joined || c.startsPart()
			continue
		}
		phrase := r.typed(0, r.pos)
		describes := c.peek(-1).is("the", "my", "our") && !r.has(saidClock|saidDelay) // "the weekly report"
		c.pos, clues.read = c.pos+r.pos-1, clues.read+r.pos
		mention, ok := mentionOf(phrase, o)
		switch {
		case describes:
			clues.More = true
		case days == "" && !r.has(saidClock) && (!ok || r.every.inDays()) && (len(clues.Mentions) == 0 || r.repeats):
			days = phrase // "tomorrow", or "every day"
		case ok:
			clues.Mentions = append(clues.Mentions, mention)
		default:
			clues.More = true
		}
	}
	if days != "" {
		clues.join(days, o)
	}
	return clues
}

// join makes one mention of days and a clock time that stand apart, as in "tomorrow, remind me at 9".
func (c *Clues) join(days string, o Options) {
	c.More = true // the days may be those of something else, as in "at 5, prepare for monday"
	if len(c.Mentions) == 1 {
		days += " " + c.Mentions[0].Text
	}
	if mention, ok := mentionOf(days, o); ok && len(c.Mentions) <= 1 {
		c.Mentions = []Mention{mention}
	}
}

func mentionOf(phrase string, o Options) (Mention, bool) {
	p, err := readWhole(phrase, o)
	if err != nil {
		return Mention{}, false
	}
	s, err := p.schedule(o)
	dayOpen := p.isClockOnly() || p.has(saidClock) && p.every.unit > days && !p.has(saidWeekdays|saidDate)
	return Mention{Schedule: s, Text: phrase, DayOpen: dayOpen, Unsure: p.unsure}, err == nil
}

func (p *phrase) isClockOnly() bool {
	return p.said&^(saidPart|saidZone) == saidClock && !p.repeats && p.offset == nil
}

// startsPart reports whether the next token may begin another request.
func (c *cursor) startsPart() bool {
	t := c.peek(0)
	return t.is("and", "also", "then", "plus", "&", "or") || c.peek(-1).is(".", ";", "!", "?") && t.kind == word
}
