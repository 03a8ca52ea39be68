package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestChangingTimesKeepsTheCount(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"id": "pill", "schedule": "every 1h", "message": "Take it", "times": 3}`)
	assert.Len(t, w.advance(2*time.Hour), 2)
	w.one(w.member.change("pill", `"times": 4`), "Changed")
	assert.Len(t, w.advance(day).with("ended"), 1)
	assert.Len(t, w.member.change("pill", `"times": 5`).with("Changed"), 1)
	w.one(w.advance(day).with("ended"), "run 5 times")
	job, err := w.service.store.Read(t.Context()).Job("pill")
	assert.NoError(t, err)
	assert.Equal(t, 5, job.RunCount)
}

func TestUndoingAScheduleEditKeepsTheOldWeek(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"id": "bins", "name": "Bins", "schedule": "every 2 weeks on tuesday at 10:00", "message": "Bins out"}`)
	w.one(w.advance(3*day), "Bins out")
	before := w.job("Bins").NextRun

	w.one(w.member.press(w.one(w.member.change("bins", `"schedule": "daily 10:00"`)), "Undo"), "Changed")
	assert.Equal(t, before, w.job("Bins").NextRun)
}

func TestNewPromptOfAParkedWatchGetsItsFirstLook(t *testing.T) {
	w := newWorld(t).start()
	w.connectTracker()
	w.addWriter(`"mode": "propose", "watch": "` + w.site.serve("/status", "<main>Version 1 is out</main>") + `"`)
	w.model.Script(merges())
	approval := w.one(w.advance(time.Hour), "wants to call")
	w.one(w.member.change("Tidy", `"prompt": "Tell me when version 1 is out"`), "Changed")

	w.model.Script(findsNothing(), reports("It is out."))
	w.none(w.member.press(approval, "Approve"))
	w.one(w.advance(day), "It is out.")
}
