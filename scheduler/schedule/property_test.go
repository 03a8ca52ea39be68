package schedule_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"errand/scheduler/schedule"
)

// sample is a schedule's text, with its meaning worked out apart from the package.
type sample struct {
	text string
	due  func(wall time.Time) bool
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// hourNearChanges favours the hours in which clocks change.
func hourNearChanges(r *rand.Rand) int { return pick(r, 23, 0, 0, 1, 1, 2, 2, 3, r.IntN(24)) }

func isLastOfMonth(wall time.Time, daysApart int) bool {
	return wall.AddDate(0, 0, daysApart).Month() != wall.Month()
}

// randomCalendar makes a schedule in words that is likely to fall on or near the given day.
func randomCalendar(r *rand.Rand, start, near time.Time) sample {
	on := near.AddDate(0, 0, r.IntN(3)-1)
	weekday, place := on.Weekday(), (on.Day()+6)/7
	sinceStart := func(w time.Time) int { return w.YearDay() - start.YearDay() }
	days := pick(r,
		sample{"daily", func(time.Time) bool { return true }},
		sample{"weekdays", func(w time.Time) bool { return w.Weekday()%6 != 0 }},
		sample{"weekends", func(w time.Time) bool { return w.Weekday()%6 == 0 }},
		sample{"every 2 days", func(w time.Time) bool { return sinceStart(w)%2 == 0 }},
		sample{"every " + weekday.String(), func(w time.Time) bool { return w.Weekday() == weekday }},
		sample{fmt.Sprint("monthly on day ", on.Day()), func(w time.Time) bool { return w.Day() == on.Day() }},
		sample{"last day of the month", func(w time.Time) bool { return isLastOfMonth(w, 1) }},
		sample{fmt.Sprintf("last %s of the month", weekday), func(w time.Time) bool { return w.Weekday() == weekday && isLastOfMonth(w, 7) }},
		sample{
			fmt.Sprintf("%s %s of the month", []string{"", "1st", "2nd", "3rd", "4th", "5th"}[place], weekday),
			func(w time.Time) bool { return w.Weekday() == weekday && (w.Day()+6)/7 == place },
		},
		sample{on.Format("every year on 2 January"), func(w time.Time) bool { return w.YearDay() == on.YearDay() }},
	)
	a, b := hourNearChanges(r)*60+15*r.IntN(4), hourNearChanges(r)*60+r.IntN(60)
	return sample{
		fmt.Sprintf("%s at %02d:%02d and %02d:%02d", days.text, a/60, a%60, b/60, b%60),
		func(w time.Time) bool { m := w.Hour()*60 + w.Minute(); return (m == a || m == b) && days.due(w) },
	}
}

func randomCronField(r *rand.Rand, low, high, likely int, of func(time.Time) int) sample {
	other, step := low+r.IntN(high-low+1), 2+r.IntN(high/2)
	from, to := min(likely, other), max(likely, other)
	return pick(r,
		sample{"*", func(time.Time) bool { return true }},
		sample{fmt.Sprint(likely), func(w time.Time) bool { return of(w) == likely }},
		sample{fmt.Sprintf("%d,%d", likely, other), func(w time.Time) bool { return of(w) == likely || of(w) == other }},
		sample{fmt.Sprintf("*/%d", step), func(w time.Time) bool { return (of(w)-low)%step == 0 }},
		sample{fmt.Sprintf("%d-%d", from, to), func(w time.Time) bool { return of(w) >= from && of(w) <= to }},
		sample{fmt.Sprintf("%d-%d", to, from), func(w time.Time) bool { return of(w) == to || from < to && (of(w) > to || of(w) <= from) }},
		sample{fmt.Sprintf("%d-%d/2", from, to), func(w time.Time) bool { return of(w) >= from && of(w) <= to && (of(w)-from)%2 == 0 }},
	)
}

func randomCron(r *rand.Rand, _, near time.Time) sample {
	star := sample{"*", func(time.Time) bool { return true }}
	on := near.Weekday()
	minute := randomCronField(r, 0, 59, 15*r.IntN(4), time.Time.Minute)
	hour := randomCronField(r, 0, 23, hourNearChanges(r), time.Time.Hour)
	day := pick(r, star, star, randomCronField(r, 1, 31, near.Day(), time.Time.Day),
		sample{"L", func(w time.Time) bool { return isLastOfMonth(w, 1) }})
	month := pick(r, star, randomCronField(r, 1, 12, int(near.Month()), func(w time.Time) int { return int(w.Month()) }))
	weekday := pick(r, star, star, randomCronField(r, 0, 6, int(on), func(w time.Time) int { return int(w.Weekday()) }),
		sample{fmt.Sprintf("%dL", on), func(w time.Time) bool { return w.Weekday() == on && isLastOfMonth(w, 7) }},
		sample{on.String()[:3] + "#1", func(w time.Time) bool { return w.Weekday() == on && w.Day() <= 7 }})
	return sample{
		fmt.Sprint(minute.text, " ", hour.text, " ", day.text, " ", month.text, " ", weekday.text),
		func(w time.Time) bool {
			if !minute.due(w) || !hour.due(w) || !month.due(w) {
				return false
			}
			if day.text[0] == '*' || weekday.text[0] == '*' {
				return day.due(w) && weekday.due(w)
			}
			return day.due(w) || weekday.due(w)
		},
	}
}

// tick is a minute's instant, with the wall times that are reached for the first time at it.
// That is none in a repeated hour, and more than one at the end of a gap.
type tick struct {
	at    time.Time
	walls []time.Time
}

func ticksBetween(start, end time.Time) []tick {
	wallOf := func(t time.Time) time.Time {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), 0, 0, time.UTC)
	}
	var ticks []tick
	for at, reached := start.Add(time.Minute), wallOf(start); !at.After(end); at = at.Add(time.Minute) {
		var walls []time.Time
		for reached.Before(wallOf(at)) {
			reached = reached.Add(time.Minute)
			walls = append(walls, reached)
		}
		ticks = append(ticks, tick{at, walls})
	}
	return ticks
}

func oracle(ticks []tick, due func(time.Time) bool) (runs []time.Time, skips []schedule.Skip) {
	for _, tick := range ticks {
		for i, wall := range tick.walls {
			switch {
			case !due(wall):
			case i == len(tick.walls)-1:
				runs = append(runs, tick.at)
			default:
				skips = append(skips, schedule.Skip{Wall: wall.Format("Mon 2 Jan 2006 at 15:04"), At: tick.at})
			}
		}
	}
	return runs, skips
}

func TestClockSchedulesAgreeWithAnOracleAcrossClockChanges(t *testing.T) {
	const samplesPerChange = 100
	r := rand.New(rand.NewPCG(1, 2))
	var allRuns, allSkips int
	for _, name := range []string{"America/New_York", "Europe/Prague", "Australia/Lord_Howe", "America/Santiago", "America/Havana", "Africa/Cairo"} {
		change := time.Date(2027, time.January, 15, 0, 0, 0, 0, zone(t, name))
		for range 2 {
			_, change = change.ZoneBounds()
			require.Equal(t, 2027, change.Year())
			start, end := change.Add(-50*time.Hour), change.Add(50*time.Hour)
			ticks := ticksBetween(start, end)
			for range samplesPerChange {
				runs, skips := checkAgainstOracle(t, r, pick(r, randomCalendar, randomCron)(r, start, change), start, ticks)
				allRuns, allSkips = allRuns+runs, allSkips+skips
			}
		}
	}
	t.Logf("compared %d runs and %d skipped times", allRuns, allSkips)
	require.Positive(t, allSkips)
}

func checkAgainstOracle(t *testing.T, r *rand.Rand, c sample, start time.Time, ticks []tick) (runCount, skipCount int) {
	hours, due := "", c.due
	if from, to := r.IntN(24), hourNearChanges(r); r.IntN(2) == 0 {
		hours = fmt.Sprintf("%d-%d", from, to)
		due = func(w time.Time) bool {
			h := w.Hour()
			return (from <= h && h <= to || from > to && (h >= from || h <= to)) && c.due(w)
		}
	}
	label := fmt.Sprintf("%q within %q from %s", c.text, hours, start)
	runs, skips := oracle(ticks, due)
	s, err := schedule.Parse(c.text, schedule.Options{Now: start, Zone: start.Location()})
	if err == nil {
		s, err = within(t, s, hours)
	}
	if err != nil {
		require.ErrorContains(t, err, "never", label)
		require.Empty(t, runs, label)
		return 0, 0
	}

	end := ticks[len(ticks)-1].at
	got := s.Upcoming(start, len(runs)+1)
	require.True(t, slices.EqualFunc(runs, got[:len(runs)], time.Time.Equal), "%s: %s", label, format(got))
	require.True(t, got[len(runs)].After(end), label)
	require.Equal(t, fmt.Sprint(skips), fmt.Sprint(s.Skipped(start, end)), label)

	// From any instant, also one in the second pass of a repeated hour.
	for range 5 {
		now := pick(r, pick(r, ticks...), ticks[len(ticks)/2-60+r.IntN(120)]).at.Add(pick(r, 0, -1, time.Second))
		passed := slices.IndexFunc(got, now.Before)
		next, _ := s.Next(now)
		require.Equal(t, got[passed], next, "%s after %s", label, now)
		if passed > 0 {
			latest, count := s.Elapsed(got[0], now)
			require.Equal(t, []any{got[passed-1], passed}, []any{latest, count}, "%s up to %s", label, now)
		}
	}
	return len(runs), len(skips)
}

func TestIntervalsKeepTheirBeatWithinHours(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		o := options(t, pick(r, "Europe/Prague", "Australia/Lord_Howe", "Asia/Kathmandu"), "2027-03-26T00:00:00Z")
		o.Now = o.Now.Add(time.Duration(r.IntN(86_400_000)) * time.Millisecond)
		every, from := time.Duration(7+r.IntN(400))*time.Minute+time.Second, r.IntN(20)
		s := parseWithin(t, every.String(), fmt.Sprintf("%d-%d", from, from+4), o)

		var want []time.Time
		end := o.Now.AddDate(0, 0, 12)
		for at := o.Now.In(o.Zone).Add(every); !at.After(end); at = at.Add(every) {
			if at.Hour() >= from && at.Hour() <= from+4 {
				want = append(want, at)
			}
		}
		require.Equal(t, want, s.Upcoming(o.Now, len(want)), every)
		if len(want) > 0 {
			latest, count := s.Elapsed(want[0], end)
			require.Equal(t, []any{want[len(want)-1], len(want)}, []any{latest, count}, every)
		}
	}
}

// requireRoundTrip checks that a schedule's String, read by Parse or Restore, is the same schedule,
// and that it keeps its rhythm when it is anchored anew at one of its times.
func requireRoundTrip(t *testing.T, s schedule.Schedule, o schedule.Options) {
	t.Helper()
	o.Zone = s.Zone()
	times := s.Upcoming(o.Now, 4)
	restored, err := schedule.Restore(s.String(), o.Zone, o.Now)
	require.NoError(t, err)
	for _, again := range []schedule.Schedule{parse(t, s.String(), o), restored} {
		require.Equal(t, []any{s.Kind(), s.String(), s.Describe()}, []any{again.Kind(), again.String(), again.Describe()})
		require.True(t, slices.EqualFunc(times, again.Upcoming(o.Now, 4), time.Time.Equal), s)
	}
	for i, next := range times {
		moved, err := schedule.Restore(s.String(), o.Zone, s.AnchorFor(next))
		require.NoError(t, err)
		require.Equal(t, format(times[i:]), format(moved.Upcoming(next.Add(-time.Millisecond), len(times)-i)), s)
	}
}

func TestRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	randomOptions := func() schedule.Options {
		o := options(t, pick(r, "UTC", "America/Santiago", "Pacific/Kiritimati"), "2026-01-01T00:00:00Z")
		o.Now = o.Now.Add(time.Duration(r.Int64N(int64(365 * 24 * time.Hour))))
		return o
	}
	for _, canonical := range slices.Sorted(maps.Keys(spellings)) {
		for range 5 {
			o := randomOptions()
			requireRoundTrip(t, parse(t, canonical, o), o)
		}
	}
	for range 300 {
		o := randomOptions()
		text := pick(r, randomCalendar, randomCron)(r, o.Now, o.Now).text
		if s, err := schedule.Parse(text, o); err != nil {
			require.ErrorContains(t, err, "never fires")
		} else {
			requireRoundTrip(t, s, o)
		}
	}
}
