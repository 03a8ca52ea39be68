package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestSimpleReminderNeedsNoModel(t *testing.T) {
	w := newWorld(t).start()
	w.one(w.member.say("Remind me in 2 minutes to stretch"), "Saved", "stretch", "08:02")

	w.none(w.advance(2*time.Minute - time.Second))
	reminder := w.one(w.advance(time.Second))
	assert.Equal(t, "stretch", reminder.Text)
	assert.Equal(t, []string{"Done", "Snooze 10 min", "Snooze 1 hour"}, reminder.Buttons)
	assert.Empty(t, w.model.Requests())
	assert.Empty(t, w.jobs())
}
