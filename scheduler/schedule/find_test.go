package schedule_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"errand/scheduler/schedule"
)

func TestFind(t *testing.T) {
	options := schedule.Options{Now: time.Date(2027, 3, 1, 8, 0, 0, 0, time.UTC), Zone: time.UTC}
	for text, want := range map[string][]string{
		"can you remind me to take the bins out at 8pm tonight?": {"at 8pm tonight"},
		"every weekday at 9:00 send the top 5 stories":           {"every weekday at 9:00"},
		"eat at 13:00, and call the school in 2 hours":           {"at 13:00", "in 2 hours"},
		"buy 5 apples in town":                                   nil,
		"":                                                       nil,
	} {
		assert.Equal(t, want, schedule.Find(text, options), text)
	}
}
