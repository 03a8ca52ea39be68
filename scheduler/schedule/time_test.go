package schedule_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/scheduler/schedule"
)

func within(t testing.TB, s schedule.Schedule, hours string) (schedule.Schedule, error) {
	t.Helper()
	h, err := schedule.ParseHours(hours)
	require.NoError(t, err)
	return s.Within(h)
}

func parseWithin(t testing.TB, text, hours string, o schedule.Options) schedule.Schedule {
	t.Helper()
	s, err := within(t, parse(t, text, o), hours)
	require.NoError(t, err, text)
	return s
}

func TestUpcoming(t *testing.T) {
	const newYork, prague = "America/New_York", "Europe/Prague"
	for _, c := range []struct{ name, text, hours, zone, from, want string }{
		{"an interval keeps its gap over a year end", "every 13 hours", "", "UTC", "2027-12-31T00:00:00Z", "2027-12-31T13:00:00Z 2028-01-01T02:00:00Z"},
		{"and over midnight", "every 90 minutes", "", "UTC", "2027-12-31T22:00:00Z", "2027-12-31T23:30:00Z 2028-01-01T01:00:00Z"},
		{"and through a repeated hour", "every 1h", "", newYork, "2026-11-01T04:30:00Z", "2026-11-01T01:30:00-04:00 2026-11-01T01:30:00-05:00"},
		{"an interval keeps its beat outside its hours", "every 5h", "9-17", "UTC", monday, "2027-03-01T15:00:00Z 2027-03-02T11:00:00Z"},
		{"hours are local", "every 5s", "22-5", "Asia/Kathmandu", monday, "2027-03-01T22:00:00+05:45 2027-03-01T22:00:05+05:45"},
		{"the end hour is included", "30 * * * *", "9-10", "UTC", monday, "2027-03-01T10:30:00Z 2027-03-02T09:30:00Z"},
		{"weeks cross a year of 53", "every 2 weeks on tuesday at 10:00", "", "UTC", "2026-12-23T00:00:00Z", "2026-12-29T10:00:00Z 2027-01-12T10:00:00Z"},
		{"days count from creation", "every 3 days at 08:00", "", "UTC", monday, "2027-03-04T08:00:00Z 2027-03-07T08:00:00Z"},
		{"which may be today", "every 3 days at 18:00", "", "UTC", monday, "2027-03-01T18:00:00Z 2027-03-04T18:00:00Z"},
		{"months start at the first that fits", "every 3 months on the 1st at 08:00", "", "UTC", monday, "2027-04-01T08:00:00Z 2027-07-01T08:00:00Z"},
		{"one first Tuesday a month", "first tuesday of the month at 10:00", "", "UTC", "2022-05-12T00:00:00Z", "2022-06-07T10:00:00Z 2022-07-05T10:00:00Z"},
		{"short months are skipped", "monthly on the 31st at 9", "", "UTC", "2027-02-01T00:00:00Z", "2027-03-31T09:00:00Z 2027-05-31T09:00:00Z"},
		{"but not by the last day", "last day of the month at 9", "", "UTC", "2027-02-01T00:00:00Z", "2027-02-28T09:00:00Z 2027-03-31T09:00:00Z"},
		{"a leap day skips 2100", "0 0 29 2 *", "", "UTC", "2096-01-01T00:00:00Z", "2096-02-29T00:00:00Z 2104-02-29T00:00:00Z"},
		{"the rarest day is found", "0 0 * 2 1#5", "", "UTC", "2072-01-01T00:00:00Z", "2072-02-29T00:00:00Z 2112-02-29T00:00:00Z"},
		{"cron's day fields are either-or", "0 0 13 * 5", "", "UTC", "2027-03-06T00:00:00Z", "2027-03-12T00:00:00Z 2027-03-13T00:00:00Z"},
		{"unless one has a star", "0 0 */2 * 1", "", "UTC", monday, "2027-03-15T00:00:00Z 2027-03-29T00:00:00Z"},
		{"cron's nearest weekday", "0 0 1W * *", "", "UTC", monday, "2027-04-01T00:00:00Z 2027-05-03T00:00:00Z"},

		{"a repeated time runs once", "daily 01:30", "", newYork, "2026-10-31T12:00:00Z", "2026-11-01T01:30:00-04:00 2026-11-02T01:30:00-05:00"},
		{"the first time, in any zone", "30 2 * * *", "", prague, "2027-10-30T12:00:00Z", "2027-10-31T02:30:00+02:00 2027-11-01T02:30:00+01:00"},
		{"a skipped time does not run", "daily 02:30", "", newYork, "2027-03-13T00:00:00Z", "2027-03-13T02:30:00-05:00 2027-03-15T02:30:00-04:00"},
		{"noon after a change", "10 12 * * *", "", newYork, "2024-11-02T23:00:00Z", "2024-11-03T12:10:00-05:00 2024-11-04T12:10:00-05:00"},
		{"no Sunday run for a Saturday job", "0 2 * * 6", "", "America/Chicago", "2026-10-31T07:00:01Z", "2026-11-07T02:00:00-06:00 2026-11-14T02:00:00-06:00"},
		{"past a missing midnight", "0 9 * * 1", "", "America/Santiago", "2027-09-01T12:00:00Z", "2027-09-06T09:00:00-03:00 2027-09-13T09:00:00-03:00"},
		{"once in a gap runs as it ends", "14 march at 2:30am", "", newYork, monday, "2027-03-14T03:00:00-04:00"},
		{"also at midnight", "2027-09-05T00:30", "", "America/Santiago", monday, "2027-09-05T01:00:00-03:00"},
		{"once in a repeated hour", "2027-10-31T02:30", "", prague, monday, "2027-10-31T02:30:00+02:00"},

		{"friday said on thursday", "friday 10:00", "", "UTC", "2026-08-06T15:00:00Z", "2026-08-07T10:00:00Z"},
		{"tomorrow is the zone's", "tomorrow at 9am", "", "Asia/Tokyo", "2027-03-01T20:00:00Z", "2027-03-03T09:00:00+09:00"},
		{"a month from the 31st", "in 1 month", "", prague, "2027-01-31T10:00:00Z", "2027-02-28T11:00:00+01:00"},
		{"five minutes past is now", "at 09:55", "", "UTC", monday, "2027-03-01T10:00:01Z"},
		{"also today", "today at 10:00", "", "UTC", monday, "2027-03-01T10:00:01Z"},
		{"also over midnight", "at 23:59", "", "UTC", "2027-03-01T00:02:00Z", "2027-03-01T00:02:01Z"},
		{"six minutes past is tomorrow", "at 09:54", "", "UTC", monday, "2027-03-02T09:54:00Z"},
		{"a date need only be ahead", "2027-03-01T10:00:01Z", "", "UTC", monday, "2027-03-01T10:00:01Z"},
		{"a trigger has no times", "on webhook", "9-17", "UTC", monday, ""},
	} {
		o := options(t, c.zone, c.from)
		assert.Equal(t, c.want, format(parseWithin(t, c.text, c.hours, o).Upcoming(o.Now, 2)), c.name)
	}
}

func TestAStoredDelayIsNeverEarly(t *testing.T) {
	now := instant(t, "2027-03-01T10:00:00.999999Z")
	assert.Equal(t, "2027-03-01T10:00:06Z", parse(t, "in 5s", schedule.Options{Now: now}).String())
}

func TestOptions(t *testing.T) {
	now := instant(t, monday)
	assert.Equal(t, schedule.Interval, parse(t, "30m", schedule.Options{Now: now}).Kind())
	assert.Equal(t, "2027-03-01T10:30:00Z", parse(t, "30m", schedule.Options{Now: now, BareIsOnce: true}).String())
	assert.Equal(t, schedule.Interval, parse(t, "every 30m", schedule.Options{Now: now, BareIsOnce: true}).Kind())

	overdue := parse(t, "2020-01-01T09:00:00Z", schedule.Options{Now: now, AllowPast: true})
	assert.Equal(t, "2020-01-01T09:00:00Z", format(overdue.Upcoming(time.Time{}, 2)))
	assert.Empty(t, overdue.Upcoming(now, 2))
}

func TestTrigger(t *testing.T) {
	assert.Equal(t, schedule.Webhook, parse(t, "on webhook", schedule.Options{}).Kind())
	s := parse(t, "on finish of 7h2m", schedule.Options{})
	topic, id := s.Trigger()
	assert.Equal(t, []any{schedule.Event, schedule.JobFinished, "7h2m"}, []any{s.Kind(), topic, id})
}

func TestWithinRefusesWhatNeverFires(t *testing.T) {
	o := options(t, "UTC", monday)
	for _, text := range []string{"daily 03:00", "0 22 * * *", "every 24h", "every 12h", "tomorrow at 8pm"} {
		_, err := within(t, parse(t, text, o), "11-17")
		assert.ErrorContains(t, err, "would never run from 11:00 to 17:59", text)
	}
	_, err := within(t, parse(t, "every 1h", schedule.Options{Now: o.Now}), "9-17")
	assert.ErrorIs(t, err, schedule.ErrNeedsZone)
}

func TestShortestGap(t *testing.T) {
	o := options(t, "Europe/Prague", monday)
	for _, c := range []struct {
		text, hours string
		want        time.Duration
	}{
		{"every 5m", "", 5 * time.Minute},
		{"every 5m", "9-9", 5 * time.Minute},
		{"0,1 9 * * *", "", time.Minute},
		{"*/45 * * * *", "", 15 * time.Minute},
		{"daily at 00:02 and 23:58", "", 4 * time.Minute},
		{"daily at 00:02 and 23:58", "0-12", 24 * time.Hour},
		{"mondays at 00:02 and 23:58", "", 23*time.Hour + 56*time.Minute},
		{"0,59 0,23 1,31 * *", "", time.Minute},
		{"every mon and thu at 9", "", 72 * time.Hour},
		{"monthly on the 1st at 9", "", 28 * 24 * time.Hour},
		{"in 5m", "", 0},
		{"on webhook", "", 0},
	} {
		assert.Equal(t, c.want, parseWithin(t, c.text, c.hours, o).ShortestGap(), c.text)
	}
}

func TestSkipped(t *testing.T) {
	o := options(t, "America/New_York", monday)
	gapEnd, s := instant(t, "2027-03-14T07:00:00Z"), parse(t, "daily at 02:30 and 09:00", o)
	skips := s.Skipped(o.Now, gapEnd)
	require.Len(t, skips, 1)
	assert.Equal(t, "Sun 14 Mar 2027 at 02:30", skips[0].Wall)
	assert.True(t, skips[0].At.Equal(gapEnd))

	assert.Empty(t, s.Skipped(o.Now, gapEnd.Add(-time.Second)))
	assert.Empty(t, s.Skipped(gapEnd, gapEnd.AddDate(0, 11, 0)))
	assert.Empty(t, parse(t, "every 5m", o).Skipped(o.Now, gapEnd))
}

func TestElapsedAfterAYear(t *testing.T) {
	o := options(t, "Europe/Prague", monday)
	now := o.Now.Add(365*24*time.Hour + time.Second)
	for _, c := range []struct {
		text, hours string
		want        int
	}{
		{"every 5s", "", 365 * 24 * 720},
		{"every 5s", "9-17", 365 * 9 * 720},
		{"* * * * *", "", 365*24*60 - 60}, // The repeated hour runs once.
	} {
		s := parseWithin(t, c.text, c.hours, o)
		latest, count := s.Elapsed(s.Upcoming(o.Now, 1)[0], now)
		assert.Equal(t, c.want, count, c.text)
		assert.Equal(t, now.Add(-time.Second), latest.UTC(), c.text)
	}
	_, count := parse(t, "every 5s", o).Elapsed(now, o.Now)
	assert.Zero(t, count)
}

func TestCatchesUp(t *testing.T) {
	o := options(t, "Asia/Tokyo", monday)
	due := instant(t, "2027-03-07T19:30:00+09:00")
	for _, c := range []struct {
		text, hours string
		due         time.Time
		late        time.Duration
		want        bool
	}{
		{"daily 19:30", "", due, 4 * time.Hour, true},
		{"daily 19:30", "", due, 5 * time.Hour, false},
		{"daily 23:30", "", due.Add(4 * time.Hour), time.Hour, true},
		{"daily 23:30", "", due.Add(4 * time.Hour), 61 * time.Minute, false},
		{"30 19 * * 0", "", due, 24 * time.Hour, true},
		{"30 19 * * 0", "", due, 25 * time.Hour, false},
		{"every 30m", "", due, 1000 * time.Hour, true},
		{"every 30m", "9-19", due, time.Hour, false},
		{"every 5s", "9-19", due.Add(30*time.Minute - 5*time.Second), 10 * time.Second, true},
		{"7 march 19:30", "9-19", due, 1000 * time.Hour, true},
	} {
		got := parseWithin(t, c.text, c.hours, o).CatchesUp(c.due, c.due.Add(c.late), 24*time.Hour)
		assert.Equal(t, c.want, got, "%s, %s late", c.text, c.late)
	}
}

func TestParseUntil(t *testing.T) {
	o := options(t, "America/Santiago", monday)
	for text, want := range map[string]string{
		"31 march":      "2027-03-31T00:00:00-03:00 2027-03-31T23:59:59-03:00",
		"2027-03-31":    "2027-03-31T00:00:00-03:00 2027-03-31T23:59:59-03:00",
		"end of march":  "2027-03-31T00:00:00-03:00 2027-03-31T23:59:59-03:00",
		"until Friday.": "2027-03-05T00:00:00-03:00 2027-03-05T23:59:59-03:00",
		"tomorrow":      "2027-03-02T00:00:00-03:00 2027-03-02T23:59:59-03:00",
		"monday":        "2027-03-08T00:00:00-03:00 2027-03-01T23:59:59-03:00",
		"5 september":   "2027-09-05T01:00:00-03:00 2027-09-05T23:59:59-03:00",
		"3 april":       "2027-04-03T00:00:00-03:00 2027-04-03T23:59:59-04:00",
		"friday 17:00":  "2027-03-05T17:00:00-03:00 2027-03-05T17:00:00-03:00",
		"for 2 weeks":   "2027-03-15T07:00:00-03:00 2027-03-15T07:00:00-03:00",

		"end of the month": "2027-03-31T00:00:00-03:00 2027-03-31T23:59:59-03:00",
		"next week":        "2027-03-08T00:00:00-03:00 2027-03-14T23:59:59-03:00",
	} {
		start, startErr := schedule.ParseUntil(text, o, false)
		end, endErr := schedule.ParseUntil(text, o, true)
		if assert.NoError(t, startErr, text) && assert.NoError(t, endErr, text) {
			assert.Equal(t, want, format([]time.Time{start, end}), text)
		}
	}
	for text, reason := range map[string]string{
		"daily 9:00": "not a single date", "on webhook": "not a single date", "yesterday": "in the past", "5/3": "two readings", "done": "not a single date",
	} {
		_, err := schedule.ParseUntil(text, o, true)
		assert.ErrorContains(t, err, reason, text)
	}
	_, err := schedule.ParseUntil("31 march", schedule.Options{Now: o.Now}, true)
	assert.ErrorIs(t, err, schedule.ErrNeedsZone)
}

func TestHours(t *testing.T) {
	for want, texts := range map[string][]string{
		"":      {"", " ", "all day", "0-23", "0-24", "5-4"},
		"5-21":  {"5-21", "05–21", " 5 - 21. ", "05:00-21:59"},
		"22-5":  {"22-5", "10pm-5am", "22:00 to 05:00"},
		"9-17":  {"9am-5pm", "09:00-17:00", "from 9 to 5 p.m.", "between 9 and 17", "9am-5", "9h-17h"},
		"13-17": {"1-5pm"},
		"18-23": {"18-24", "6pm to midnight"},
	} {
		for _, text := range texts {
			if h, err := schedule.ParseHours(text); assert.NoError(t, err, text) {
				assert.Equal(t, want, h.String(), text)
			}
		}
	}
	for _, text := range []string{"9", "9-25", "9:30-17:00", "9-17:30", "9-12,13-17", "office", "-5", "9-17 weekdays"} {
		_, err := schedule.ParseHours(text)
		assert.ErrorContains(t, err, `try "9-17"`, text)
	}
}
