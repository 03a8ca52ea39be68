package storage_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/storage"
	"errand/storage/storagetest"
)

func TestPrune(t *testing.T) {
	t.Parallel()
	now := time.Date(2027, 3, 1, 8, 0, 0, 0, time.UTC)
	options := storagetest.Options(t)
	options.Now = func() time.Time { return now }
	store := storagetest.Open(t, options)

	require.NoError(t, store.Write(t.Context(), func(tx *storage.Tx) error {
		owner, err := tx.EnsureOwner()
		errs := []error{err, tx.AddJobs(&storage.Job{ID: "job", OwnerID: owner.ID, State: storage.Active})}
		for i, state := range []storage.RunState{storage.Quiet, storage.Missed, storage.Skipped, storage.Reported, storage.Failed, storage.Queued} {
			run := storage.Run{JobID: "job", OwnerID: owner.ID, Key: fmt.Sprint(i), State: state, Trace: "[]"}
			if state != storage.Queued {
				run.FinishedAt = &tx.Now
			}
			_, err := tx.AddRun(&run)
			errs = append(errs, err)
		}
		for i, turn := range []storage.Turn{{Done: true}, {Done: true, Conversation: "telegram:100"}, {}} {
			turn.Key = fmt.Sprint(i)
			errs = append(errs, tx.AddTurn(&turn))
		}
		for _, expiry := range []*time.Time{new(now.Add(time.Hour)), nil} {
			_, err := tx.IssueToken(storage.Token{Purpose: storage.APIToken, PersonID: owner.ID, ExpiresAt: expiry})
			errs = append(errs, err)
		}
		return errors.Join(append(errs, tx.AddEffect(storage.Effect{Key: "once"}),
			tx.AddPost(storage.Post{Chat: "telegram:100", Message: "1", JobID: "job"}),
			tx.AddToInbox(owner.ID, "read"), tx.AddToInbox(owner.ID, "unread"), tx.MarkRead(owner.ID, 1),
			tx.Send(storage.Outgoing{Lane: storage.AnswerLane}), tx.Send(storage.Outgoing{Lane: storage.AnswerLane}))...)
	}))
	require.NoError(t, store.Write(t.Context(), func(tx *storage.Tx) error {
		return tx.SaveDelivery(&storage.Outgoing{ID: 1, State: storage.Delivered})
	}))

	type rows struct{ runs, traces, turns, tokens, effects, posts, inbox, outbox int }
	for _, step := range []struct {
		laterDays, quietDays, reportDays int
		left                             rows
	}{
		{0, 90, 0, rows{6, 6, 3, 2, 1, 1, 2, 2}},
		{89, 90, 0, rows{6, 6, 2, 1, 0, 1, 2, 2}},
		{2, 0, 0, rows{6, 6, 2, 1, 0, 1, 2, 2}},
		{0, 90, 0, rows{3, 1, 2, 1, 0, 1, 2, 2}},
		{0, 90, 100, rows{3, 1, 2, 1, 0, 1, 2, 2}},
		{10, 90, 100, rows{1, 1, 1, 1, 0, 0, 1, 1}}, // what is open, pending or unread always stays
	} {
		now = now.AddDate(0, 0, step.laterDays)
		require.NoError(t, store.Prune(t.Context(), step.quietDays, step.reportDays))

		count := func(from string) (n int) {
			require.NoError(t, store.Queue.Reader.QueryRowContext(t.Context(), "SELECT count(*) FROM "+from).Scan(&n))
			return n
		}
		assert.Equal(t, step.left, rows{count("runs"), count("runs WHERE trace <> ''"), count("turns"), count("tokens"),
			count("effects"), count("posts"), count("inbox"), count("outbox")}, "%+v", step)
	}
}
