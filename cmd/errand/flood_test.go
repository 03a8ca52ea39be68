package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
)

func (w *world) storedTurns() (n int) {
	require.NoError(w.t, w.service.store.Queue.Reader.QueryRowContext(w.t.Context(), "SELECT count(*) FROM turns").Scan(&n))
	return n
}

func TestFloodIsRefusedOnceAndAheadOfTheTurnsThatWait(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_MAX_TURNS"] = "3"
	w.start()
	slow, release := held(llmtest.Say("Okay."))
	w.model.Script(slow)
	for range 20 {
		w.member.send("Hello")
	}
	w.telegram.Await(t, "limit of 3 messages a minute")
	release()
	answers := w.settled()
	assert.Len(t, answers.with("Okay."), 3)
	assert.Len(t, answers, 4)
	assert.Equal(t, 3, w.storedTurns())
	w.one(w.other.say("Hello"), "Okay.")

	w.restart() // the count is in the database, where every node reads it
	w.none(w.member.say("Hello"))
	w.advance(time.Minute)
	w.one(w.member.say("Hello"), "Okay.")
}

func TestRedeliveredMessageDoesNotCountTowardTheLimitOnTurns(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_MAX_TURNS"] = "2"
	w.start()
	w.one(w.member.say("Hello"), "Okay.")
	for range 3 {
		w.telegram.Redeliver()
		w.none(w.settled())
	}
	w.one(w.member.say("Hello"), "Okay.")
}

func TestStrangersFloodIsNeitherStoredNorAnswered(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_MAX_TURNS"] = "3"
	w.start()
	w.one(w.stranger.say("Hello").to(w.stranger.account), "private bot")
	for range 50 {
		w.stranger.send("Hello")
	}
	w.none(w.settled())
	assert.Equal(t, 1+3, w.storedTurns(), "the first came before the bot had met them")
}
