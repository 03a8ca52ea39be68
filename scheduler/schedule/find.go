package schedule

// Find returns the phrases in running text that read as schedules, such as "at 8pm" in "call me at 8pm about
// the bins". Each is a clue and no more, since the words around it may qualify it.
func Find(text string, o Options) (phrases []string) {
	if len(text) > longestRequest {
		return nil
	}
	for c := newCursor(text); !c.done(); c.pos++ {
		if start := c.peek(0); start.glued && c.pos > 0 {
			continue
		}
		r := &reader{cursor: newCursor(c.typed(c.pos, len(c.tokens))), bareIsOnce: o.BareIsOnce, leading: true}
		if r.read(); r.err != nil || r.pos == 0 || r.pos == 1 && c.peek(0).kind == numeral {
			continue
		}
		phrase := r.typed(0, r.pos)
		if _, err := Parse(phrase, o); err == nil {
			phrases = append(phrases, phrase)
			c.pos += r.pos - 1
		}
	}
	return phrases
}
