package scheduler

import (
	"time"

	"errand/storage"
)

// Stretch is one of a job's coming runs or, on a day with many, all of that day's.
type Stretch struct {
	First, Last time.Time
	Count       int
}

// mostListedRuns is how many runs a day may have before they become one stretch.
const mostListedRuns = 3

// Agenda returns a job's coming runs on some days, the first of which starts at midnight.
// Its cost grows with the days, not with the runs.
func Agenda(job storage.Job, midnight time.Time, days int) (stretches []Stretch, err error) {
	t, err := timingOf(job)
	if err != nil {
		return nil, err
	}
	upcoming := t.upcoming(job, midnight, 1)
	if len(upcoming) == 0 || job.State == storage.Proposed {
		return nil, nil
	}
	next, more, left := upcoming[0], true, t.times-job.Fired
	// Day -1 stands for all the time before the first, whose runs only count toward the job's end.
	for day := -1; day < days && more && !t.over(next) && (t.times == 0 || left > 0); day++ {
		end := midnight.AddDate(0, 0, day+1).Add(-time.Millisecond)
		if t.over(end) {
			end = t.until
		}
		if next.After(end) {
			continue
		}
		last, count := t.Elapsed(next, end)
		if t.times > 0 && count > left {
			last, count = t.nth(next, last, left), left
		}
		switch {
		case day < 0:
		case count > mostListedRuns:
			stretches = append(stretches, Stretch{next, last, count})
		default:
			for _, at := range append([]time.Time{next}, t.Upcoming(next, count-1)...) {
				stretches = append(stretches, Stretch{at, at, 1})
			}
		}
		left -= count
		next, more = t.Next(last)
	}
	return stretches, nil
}

// nth finds by halving the nth due time from first, which is known to come no later than last.
func (t timing) nth(first, last time.Time, n int) time.Time {
	for low, high := first, last; n > 1; {
		middle := low.Add(high.Sub(low) / 2)
		switch at, count := t.Elapsed(first, middle); {
		case count == n:
			return at
		case count < n:
			low = middle
		default:
			high = middle
		}
	}
	return first
}
