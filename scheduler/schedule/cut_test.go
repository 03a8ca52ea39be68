package schedule_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"errand/scheduler/schedule"
)

var cuts = []struct{ text, schedule, rest string }{
	{"30m stretch", "30m", "stretch"},
	{"in 20 minutes to Call the Supplier ☎️", "in 20 minutes", "Call the Supplier ☎️"},
	{"  in\u00a05m\u00a0tea ", "in\u00a05m", "tea"},
	{"daily 07:30: Summarise:\n- mail\n\n- news", "daily 07:30", "Summarise:\n- mail\n\n- news"},
	{"daily 07:30\nMonday is first", "daily 07:30", "Monday is first"},
	{"daily 07:30\r\nto read", "daily 07:30", "to read"},
	{"tomorrow at 9 a.m. call Bob", "tomorrow at 9 a.m.", "call Bob"},
	{"tomorrow at 9am, call Bob", "tomorrow at 9am", "call Bob"},
	{"tomorrow at 9am — call Bob", "tomorrow at 9am", "call Bob"},
	{"tomorrow at 9am. Call Bob", "tomorrow at 9am", "Call Bob"},
	{"tomorrow at 9am🎂", "tomorrow at 9am", "🎂"},
	{"every mon, wed and fri at 6pm gym", "every mon, wed and fri at 6pm", "gym"},
	{"daily at 09:00 and 17:30 check the queue", "daily at 09:00 and 17:30", "check the queue"},
	{"daily at 9 read the news", "daily at 9", "read the news"},
	{"every weekday at 9:00 New York time stand up", "every weekday at 9:00 New York time", "stand up"},
	{"17:00 Europe/Prague: go home", "17:00 Europe/Prague", "go home"},
	{"17:00 UTC deploy", "17:00 UTC", "deploy"},
	{"0 9 * * 1-5 Check the builds", "0 9 * * 1-5", "Check the builds"},
	{"0 9 * * 1-5: 5 headlines", "0 9 * * 1-5", "5 headlines"},
	{"0 9 * * 1-5 - news", "0 9 * * 1-5", "news"},
	{"0 9 * * mon UTC news", "0 9 * * mon UTC", "news"},
	{`"0 9 * * 1" Monday notes`, `"0 9 * * 1"`, "Monday notes"},
	{"@daily tidy up", "@daily", "tidy up"},
	{"on webhook Explain the alert", "on webhook", "Explain the alert"},
	{"on report of k3x9: translate it", "on report of k3x9", "translate it"},
	{"2027-10-01T09:00:00+02:00 renew", "2027-10-01T09:00:00+02:00", "renew"},
	{"daily: is the shop open at 9?", "daily", "is the shop open at 9?"},
	{"every 15m", "every 15m", ""},

	// Text that only looks like more of the schedule.
	{"daily 9:00 morning digest", "daily 9:00", "morning digest"},
	{"daily 9:00 New York weather", "daily 9:00", "New York weather"},
	{"daily 9:00 today's news", "daily 9:00", "today's news"},
	{"daily at 9:00, 5 headlines", "daily at 9:00", "5 headlines"},
	{"daily 9:00 first aid quiz", "daily 9:00", "first aid quiz"},
	{"every monday 9:00 weekly report", "every monday 9:00", "weekly report"},
	{"tomorrow 9am 30 minute workout", "tomorrow 9am", "30 minute workout"},
	{"tomorrow 9am 2 pills", "tomorrow 9am", "2 pills"},
	{"tomorrow 9am one more thing", "tomorrow 9am", "one more thing"},
	{"tomorrow 9am march in the parade", "tomorrow 9am", "march in the parade"},
	{"tomorrow 9am last call for forms", "tomorrow 9am", "last call for forms"},
	{"in 5m time to go", "in 5m", "time to go"},
	{"in 2 days time sheet", "in 2 days", "time sheet"},
	{"in 5m toast", "in 5m", "toast"},
	{"in 5m to-do list", "in 5m", "to-do list"},
	{"in 5m a minor fix", "in 5m", "a minor fix"},
	{"in 5m friday report is due", "in 5m", "friday report is due"},
	{"in 5m: tomorrow at 9 is the exam", "in 5m", "tomorrow at 9 is the exam"},
	{"in 5m @ann about lunch", "in 5m", "@ann about lunch"},
	{"in 5m :tada: launch", "in 5m", ":tada: launch"},
	{"in 5m /ask why", "in 5m", "/ask why"},
	{"in 5m https://example.com/a", "in 5m", "https://example.com/a"},
	{"every 1h webhook health check", "every 1h", "webhook health check"},
	{"at 18:00 lunch time for the cat", "at 18:00", "lunch time for the cat"},
	{"at 18:00 wet food", "at 18:00", "wet food"},
	{"at 18:00 sunday's roast", "at 18:00", "sunday's roast"},
	{"in 5m " + strings.Repeat("é", 4000), "in 5m", strings.Repeat("é", 4000)},
}

func TestCut(t *testing.T) {
	withZone := options(t, "Europe/Prague", monday)
	for _, o := range []schedule.Options{withZone, {Now: withZone.Now, BareIsOnce: true}} {
		for _, c := range cuts {
			scheduleText, rest, err := schedule.Cut(c.text, o)
			if assert.NoError(t, err, c.text) {
				assert.Equal(t, [2]string{c.schedule, c.rest}, [2]string{scheduleText, rest})
			}
		}
	}
}

func TestCutDoesNotMisread(t *testing.T) {
	o := options(t, "UTC", monday)
	for reason, texts := range map[string][]string{
		"schedule is missing": {"", "  "},
		"is not a schedule":   {"in 5 minuts x", "call Bob at 9", `"daily 9:00 x`},
		"not a time of day":   {"daily 25:00 x", "daily at 9 and 25:00 x", "every 2 days at 9:75 x"},
		"time of day is miss": {"tomorrow call Bob", "every monday x"},
		"in the past":         {"2020-01-01T09:00 x"},
		"not a Friday":        {"14 march 9am friday x"},
		"two readings":        {"at 9 on 5/3 x"},
		"five fields":         {"0 9 * * * * x", "0 0 9 * * mon x"},
		"is not a cron":       {"0 9 * * check mail"},
		"time zone":           {"daily 9:00 Europe/Prage x", "daily 9:00 IST x"},
		"shortest":            {"in 2s x"},
		"put a colon": {
			"daily 07:30 except holidays x", "daily 9:00 until friday x", "daily 9:00 starting monday x", "daily 9:00 3 times x",
			"daily 9:00 for 3 days x", "every hour 9-17 x",
			"every 2h on friday x", "every 8 hours at half past 7 x", "every 8 hours at half past six x", "daily at 9 to 17 x", "daily 9:00 - 10:00 x", "daily 9:00-10:00 x",
			"in 1 hour 30 minuts x", "in 1 hour 30 x", "in 5m 2 hours x", "at 9 30 x", "at 9am tomorroww x", "at 9 on fridy x",
			"at 9 evry day x", "daily at 9:5 x", "daily 9:5 x", "daily 9h x", "daily 99 x", "daily at nein x", "daily ta 9:00 x", "daily read the news at 9", "daily\nat 9 x",
			"every monday at 9 and friday at 10 x", "at 9 next year x", "at 9 in march x", "in 5m tomorrow x",
			"daily 9:00 Gotham time x", "daily 5 headlines", "friday 17:00 weekly report", "at 9 sun cream", "at 9 in London visit Bob",
			"tomorrow at 9 or 10 x", "tomorrow at 7 evening x", "0 9 * * 1 until friday x",
		},
	} {
		for _, text := range texts {
			scheduleText, rest, err := schedule.Cut(text, o)
			assert.ErrorContains(t, err, reason, "%q was cut into %q and %q", text, scheduleText, rest)
		}
	}
}
