package schedule_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/scheduler/schedule"
)

func TestParseZone(t *testing.T) {
	for want, texts := range map[string][]string{
		"America/New_York":               {"america/new york", "AMERICA/NEW_YORK", " new\u00a0york. ", "eastern time", "ET", "EST", "Eastern Standard Time"},
		"America/Los_Angeles":            {"pacific", "PST"},
		"Europe/Prague":                  {"Prague time", "prague"},
		"America/Sao_Paulo":              {"São Paulo"},
		"America/Port-au-Prince":         {"port au prince"},
		"America/Argentina/Buenos_Aires": {"buenos aires"},
		"UTC":                            {"utc", "GMT", "UTC+0", "Z"},
		"Etc/GMT-2":                      {"UTC+2", "gmt +02:00", "+0200", "Etc/GMT-2"},
		"Etc/GMT+5":                      {"UTC-5", "UTC−5"},
	} {
		for _, text := range texts {
			if loc, err := schedule.ParseZone(text); assert.NoError(t, err, text) {
				assert.Equal(t, want, loc.String(), text)
			}
		}
	}
	for _, text := range []string{"", "IST", "CST", "Local", "time", "Europe", "Mars/Olympus", "../UTC", "UTC+5:30", "UTC+0530", "UTC+15", "Cordoba", strings.Repeat("a", 201)} {
		_, err := schedule.ParseZone(text)
		assert.ErrorContains(t, err, "such as", text)
	}
}

func TestEveryListedZoneLoadsAndReadsBack(t *testing.T) {
	names, err := os.ReadFile("zones.txt")
	require.NoError(t, err)
	aliases, err := os.ReadFile("zone_aliases.txt")
	require.NoError(t, err)

	for name := range strings.FieldsSeq(string(names)) {
		loc, err := schedule.ParseZone(name)
		if name == "MST" { // Refused, since it means Arizona to some and Denver to others.
			continue
		}
		if assert.NoError(t, err) && strings.Contains(name, "/") {
			assert.Equal(t, name, loc.String())
		}
	}
	for line := range strings.Lines(string(aliases)) {
		name, others, _ := strings.Cut(line, ":")
		for alias := range strings.SplitSeq(others, ",") {
			if loc, err := schedule.ParseZone(alias); assert.NoError(t, err) {
				assert.Equal(t, name, loc.String())
			}
		}
	}
}

func TestAZoneInTheTextWins(t *testing.T) {
	for text, want := range map[string]string{
		"every weekday at 9:00 New York time": "America/New_York",
		"9:00 Europe/Prague":                  "Europe/Prague",
		"17:00 UTC":                           "UTC",
		"17:00 UTC+2 tomorrow":                "Etc/GMT-2",
		"9am ET every monday":                 "America/New_York",
		"daily at 9 (Asia/Ho_Chi_Minh)":       "Asia/Ho_Chi_Minh",
		"daily at 9, in Los Angeles":          "America/Los_Angeles",
		"daily at 9 london":                   "Europe/London",
		"0 9 * * 1 America/Port-au-Prince":    "America/Port-au-Prince",
		"daily at 9 my time":                  "Asia/Tokyo",
	} {
		if s, err := schedule.Parse(text, options(t, "Asia/Tokyo", monday)); assert.NoError(t, err) {
			assert.Equal(t, want, s.Zone().String(), text)
		}
	}
}

func TestWithoutAZone(t *testing.T) {
	o := schedule.Options{Now: instant(t, monday)}
	for _, text := range []string{"at 17:00", "daily 9:00", "@hourly", "2027-10-01T09:00", "today at 9am", "in 2 days at 9"} {
		_, err := schedule.Parse(text, o)
		assert.ErrorIs(t, err, schedule.ErrNeedsZone, text)
		assert.True(t, parse(t, text+" Honolulu time", o).UsesClock(), text)
	}
	for _, text := range []string{"every 15m", "in 2 days", "in 1 month", "2027-10-01T09:00:00+02:00", "on webhook"} {
		assert.False(t, parse(t, text, o).UsesClock(), text)
	}
	for _, text := range []string{"daily 25:00", "0 9 30 2 *", "2020-01-01T09:00", "friday 14 march 2027 at 9", "every monday"} {
		_, err := schedule.Parse(text, o)
		require.Error(t, err, text)
		assert.NotErrorIs(t, err, schedule.ErrNeedsZone, text)
	}
}
