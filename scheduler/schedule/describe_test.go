package schedule_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"errand/scheduler/schedule"
)

func TestDescribe(t *testing.T) {
	o := options(t, "Europe/Prague", monday)
	for text, want := range map[string]string{
		"15m":                  "every 15 minutes",
		"1h":                   "every hour",
		"90s":                  "every 90 seconds",
		"90m":                  "every 90 minutes",
		"150m":                 "every 2 hours and 30 minutes",
		"daily":                "every 24 hours",
		"14d":                  "every 2 weeks",
		"weekdays 9:00":        "every weekday at 09:00",
		"2027-10-01T07:00:00Z": "once, on Fri 1 Oct 2027 at 09:00",
		"on webhook":           "when its webhook is called",
		"on report of k3x9":    "when job k3x9 reports",
		"on file added":        "when a file is added",

		"0 9 * * 1-5":        "every weekday at 09:00",
		"0 9,17 * * sat-sun": "every Saturday and Sunday at 09:00 and 17:00",
		"* * * * *":          "every minute",
		"*/15 * * * *":       "every 15 minutes",
		"@hourly":            "every hour",
		"20 * * * *":         "every hour at minute 20",
		"0 */2 * * *":        "every 2 hours",
		"5,20 * * * *":       "every hour at minutes 5 and 20",
		"*/30 9-17 * * 1-5":  "every 30 minutes from 09:00 to 17:30, every weekday",
		"0 8 1,15 * *":       "every month on the 1st and 15th at 08:00",
		"0 8 L * *":          "every month on the last day at 08:00",
		"0 8 * * 5L":         "every month on the last Friday at 08:00",
		"0 8 * 5 7#2":        "every year on the second Sunday of May at 08:00",
		"@yearly":            "every year on 1 January at 00:00",
		"0 8 1 */6 *":        "on the 1st of January and July at 08:00",
		"0 8 * dec-jan mon":  "every Monday in January and December at 08:00",
		"0 0 13 * 5":         "on the cron schedule 0 0 13 * 5",
		"0 0 15W * *":        "on the cron schedule 0 0 15W * *",
	} {
		assert.Equal(t, want, parse(t, text, o).Describe(), text)
	}
	assert.Equal(t, "once, on Mon 1 Mar 2027 at 10:20 UTC", parse(t, "in 20m", schedule.Options{Now: o.Now}).Describe())
}

func TestCaveat(t *testing.T) {
	o := options(t, "America/New_York", monday)
	for text, want := range map[string]string{
		"monthly on the 31st at 9":       "Months without a 31st are skipped",
		"0 9 30 * *":                     "Months without a 30th are skipped",
		"fifth friday of the month at 9": "Months without a fifth Friday are skipped",
		"0 9 * * 5#5":                    "Months without a fifth Friday are skipped",
		"every 29 february at 9":         "Years without a 29 February are skipped",
		"0 9 13 * 5":                     "or the weekday",
		"*/45 * * * *":                   `"every 45 minutes" keeps them even`,
		"0 */5 * * *":                    `"every 5 hours" keeps them even`,
		"14 march at 2:30am":             "The clocks skip 02:30 that day, so it runs at 03:00",
		"next friday at 9":               `say "Friday next week"`,
		"tomorrow at 5":                  "early morning",
		"daily 3:30":                     "early morning",
		"at 4:58":                        "runs at once",
	} {
		assert.Contains(t, parse(t, text, o).Caveat(), want, text)
	}
	assert.Contains(t, parse(t, "tomorrow at 9am", options(t, "UTC", "2027-03-01T00:30:00Z")).Caveat(), `"tomorrow" is Tuesday`)
	for _, text := range []string{"daily 03:30", "monthly on the 28th at 9", "last day of the month at 9", "every 31 march at 9", "*/15 * * * *", "0 9 */10 * *", "next monday at 9", "1h"} {
		assert.Empty(t, parse(t, text, o).Caveat(), text)
	}
}
