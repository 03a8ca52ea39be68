package scheduler

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"errand/configs"
	"errand/storage"
)

func TestAgendaAgreesWithTheRunsOneByOne(t *testing.T) {
	now := time.Date(2027, 3, 24, 10, 7, 0, 0, time.UTC) // the clocks change on the 28th
	for _, spec := range []storage.Spec{
		{Schedule: "every 7m"}, {Schedule: "every 13h"}, {Schedule: "every 20m", Hours: "22-5"}, {Schedule: "every 1h", Times: 100},
		{Schedule: "every 5m", Times: 2}, {Schedule: "daily 02:30"}, {Schedule: "*/10 2 * * *", Times: 20}, {Schedule: "every 30m", Until: "29 march at 09:10"},
		{Schedule: "friday 17:00"}, {Schedule: "on webhook"},
	} {
		var job storage.Job
		spec.Message = "Stretch"
		require.NoError(t, define(&job, spec, reading{now: now, zone: "Europe/Prague", limits: configs.Limits{NameLength: MaxName, TextLength: MaxText}}))
		require.NoError(t, start(&job, now))
		timing, err := timingOf(job)
		require.NoError(t, err)
		times := timing.upcoming(job, now, 3000)
		for _, firstDay := range []int{24, 27} {
			midnight := time.Date(2027, 3, firstDay, 0, 0, 0, 0, zoneOrUTC("America/New_York"))
			var expected, got []int64
			for _, at := range times {
				if !at.Before(midnight) && at.Before(midnight.AddDate(0, 0, 7)) {
					expected = append(expected, at.Unix())
				}
			}
			stretches, err := Agenda(job, midnight, 7)
			require.NoError(t, err)
			for _, stretch := range stretches {
				require.Equal(t, expected[len(got)], stretch.First.Unix(), spec.Schedule)
				got = expected[:len(got)+stretch.Count]
				require.Equal(t, got[len(got)-1], stretch.Last.Unix(), spec.Schedule)
			}
			require.Len(t, got, len(expected), spec.Schedule)
		}
	}
}
