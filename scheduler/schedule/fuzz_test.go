package schedule_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"errand/scheduler/schedule"
)

func FuzzParse(f *testing.F) {
	for _, table := range []map[string][]string{spellings, refusals} {
		for _, texts := range table {
			for _, text := range texts {
				f.Add(text)
			}
		}
	}
	o := options(f, "America/Havana", monday)
	f.Fuzz(func(t *testing.T, text string) {
		if h, err := schedule.ParseHours(text); err == nil {
			again, err := schedule.ParseHours(h.String())
			require.NoError(t, err)
			require.Equal(t, h, again)
		}
		if until, err := schedule.ParseUntil(text, o, true); err == nil {
			require.True(t, until.After(o.Now))
		}
		s, err := schedule.Parse(text, o)
		if err != nil {
			return
		}
		_, fires := s.Next(o.Now)
		require.Equal(t, s.Kind() != schedule.Webhook && s.Kind() != schedule.Event, fires)
		requireRoundTrip(t, s, o)
	})
}

// Mutated bytes seldom make a new sentence, so this splices the words of good ones.
func TestSplicedSpellingsAreRefusedOrSound(t *testing.T) {
	var sentences [][]string
	for _, canonical := range slices.Sorted(maps.Keys(spellings)) {
		for _, text := range spellings[canonical] {
			sentences = append(sentences, strings.Fields(text))
		}
	}
	r, o := rand.New(rand.NewPCG(7, 8)), options(t, "America/Havana", monday)
	for range 20000 {
		var words []string
		for range 2 + r.IntN(2) {
			sentence := pick(r, sentences...)
			from := r.IntN(len(sentence))
			words = append(words, sentence[from:from+1+r.IntN(len(sentence)-from)]...)
		}
		text := strings.Join(words, " ")
		s, err := schedule.Parse(text, o)
		if err != nil {
			continue
		}
		requireRoundTrip(t, s, o)
		if scheduleText, rest, err := schedule.Cut(text+": go", o); err == nil && rest == "go" {
			require.Equal(t, s.String(), parse(t, scheduleText, o).String(), text)
		}
	}
}

func FuzzCut(f *testing.F) {
	for _, c := range cuts {
		f.Add(c.text)
	}
	o := options(f, "Europe/Prague", monday)
	f.Fuzz(func(t *testing.T, text string) {
		scheduleText, rest, err := schedule.Cut(text, o)
		if err != nil {
			return
		}
		parse(t, scheduleText, o)
		_, after, found := strings.Cut(text, scheduleText)
		require.True(t, found)
		at := strings.LastIndex(after, rest)
		require.GreaterOrEqual(t, at, 0)
		require.Regexp(t, `^[^\pL\pN]*(\pL\pL)?[^\pL\pN]*$`, after[:at]+after[at+len(rest):], "no word but a joining one is lost")
	})
}

func FuzzReadReminder(f *testing.F) {
	for _, c := range reminders {
		f.Add(c.text)
	}
	o := options(f, "Europe/Prague", monday)
	o.BareIsOnce = true
	f.Fuzz(func(t *testing.T, text string) {
		if scheduleText, message, ok := schedule.ReadReminder(text, o); ok {
			require.NotEmpty(t, parse(t, scheduleText, o).Upcoming(o.Now, 1))
			require.NotEmpty(t, message)
			require.Contains(t, text, message)
		}
	})
}
