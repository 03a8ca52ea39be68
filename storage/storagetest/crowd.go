package storagetest

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"errand/storage"
)

// Crowd is a large installation, for benchmarks. Half of its jobs are the owner's, and the rest
// belong to members who have 20 each. One job in a hundred is visible to everyone.
type Crowd struct {
	Owner, Member, Admin storage.Person
	// The owner and the member each have a job with a tenth of all runs, and a web chat with a long past.
	OwnersJob, MembersJob, AdminsJob string
}

// Seed fills an empty store with jobs that are not due for a day, and with their runs.
func Seed(t testing.TB, store *storage.Store, jobs, runs int) Crowd {
	t.Helper()
	crowd := Crowd{Member: storage.Person{Role: storage.Member}, OwnersJob: "j100000", MembersJob: "j100001", AdminsJob: "j100041"}
	require.NoError(t, store.Write(t.Context(), crowd.addModels))
	s := seeder{t, store, store.Queue.Postgres}
	owner, member := fmt.Sprint(crowd.Owner.ID), fmt.Sprint(crowd.Member.ID)

	s.copy("people", "id = "+member, jobs/40, columns{"name": "'Person ' || i"})
	crowd.Admin = storage.Person{ID: crowd.Member.ID + 1, Role: storage.Admin}
	require.NoError(t, store.Write(t.Context(), func(tx *storage.Tx) error {
		return errors.Join(tx.SavePerson(&crowd.Admin), tx.GiveAccount(crowd.Admin.ID, "web:admin"))
	}))
	name := "'Nightly check of supplier ' || i"
	s.copy("jobs", "id = 'model'", jobs, columns{
		"id": "'j' || (100000 + i)", "created_at": s.secondsAgo("i"), "name": name, "folded_name": "lower(" + name + ")",
		"owner_id":   fmt.Sprintf("CASE WHEN i %% 2 = 0 THEN %s ELSE %s + i / 40 END", owner, member),
		"state":      "CASE WHEN i % 10 = 4 THEN 'paused' WHEN i % 50 = 17 THEN 'ended' WHEN i % 500 = 75 THEN 'stopped' ELSE 'active' END",
		"last_state": "CASE WHEN i % 97 = 5 THEN 'failed' ELSE 'quiet' END",
		"audience":   "CASE WHEN i % 100 = 99 THEN 'everyone' ELSE '' END",
		"spec":       `replace(replace(spec, 'NAME', ` + name + `), '"plain":true', CASE WHEN i % 100 = 99 THEN '"visibility":"everyone"' ELSE '"plain":true' END)`,
	})
	s.run("INSERT INTO revisions (job_id, number, spec, author_id, created_at) SELECT id, 1, spec, owner_id, created_at FROM jobs WHERE id <> 'model'")

	job, ended := fmt.Sprintf("(CASE WHEN i %% 10 < 2 THEN i %% 10 ELSE (i / 10 * 8 + i %% 10) %% %d END)", jobs), s.secondsAgo(fmt.Sprint(runs, " - i"))
	s.copy("runs", "job_id = 'model'", runs, columns{
		"job_id": "'j' || (100000 + " + job + ")", "key": "'due ' || i", "due_at": ended, "created_at": ended, "started_at": ended, "finished_at": ended,
		"state":  "CASE WHEN i % 37 = 0 THEN 'failed' WHEN i % 7 = 0 THEN 'reported' ELSE 'quiet' END",
		"report": "CASE WHEN i % 37 <> 0 AND i % 7 = 0 THEN report ELSE '' END",
	})
	s.run("UPDATE outbox SET state = 'delivered'")
	s.copy("outbox", "job_id = 'model'", runs/7, columns{"run_id": "i * 7 + 2", "conversation": "'job:j' || (100000 + i % 10)", "person_id": owner + " + i % 2"})

	both := columns{"person_id": owner + " + i % 2", "created_at": s.secondsAgo("20000 - i")}
	s.copy("inbox", "TRUE", 20_000, both)
	s.copy("audit", "TRUE", 20_000, both)
	both["conversation"] = "CASE WHEN i % 2 = 0 THEN 'web:owner' ELSE 'web:member' END || CASE WHEN i % 5 = 0 THEN ':' || (i % 120) ELSE '' END"
	s.copy("outbox", "job_id = 'model' AND run_id = 0", 20_000, both)
	both["key"] = "'web ' || i"
	s.copy("turns", "TRUE", 20_000, both)
	if s.postgres {
		s.run("VACUUM ANALYZE people, jobs, revisions, runs, outbox, inbox, audit, turns") // as autovacuum would have done
	}
	return crowd
}

// addModels stores the one row of each table that the rest are copies of.
func (c *Crowd) addModels(tx *storage.Tx) (err error) {
	if c.Owner, err = tx.EnsureOwner(); err != nil {
		return err
	}
	next := tx.Now.AddDate(0, 0, 1)
	job := storage.Job{ID: "model", OwnerID: c.Owner.ID, Home: "web:owner", State: storage.Active, Anchor: tx.Now, NextRunAt: &next, WakeAt: &next, LastRunAt: &tx.Now, RunCount: 8,
		Spec: storage.Spec{Name: "NAME", Schedule: "every day at 09:00", Timezone: "Europe/Prague", Prompt: strings.Repeat("Look at the supplier's prices. ", 6), Plain: true}}
	report := "**Two prices changed.** See [the list](https://example.com/prices), and order before Friday."
	run := storage.Run{JobID: job.ID, OwnerID: c.Owner.ID, Kind: storage.Task, Cause: storage.BySchedule, Revision: 1, State: storage.Reported, FinishedAt: &tx.Now,
		Report: report, ModelCalls: 1, InputTokens: 900, OutputTokens: 60}
	notice := fmt.Sprintf(`{"kind": "report", "job": {"id": "model", "spec": {"name": "Prices"}}, "text": %q}`, report)
	err = errors.Join(tx.GiveAccount(c.Owner.ID, "web:owner"), tx.AddPerson(&c.Member, "web:member"), tx.AddJobs(&job), tx.AddToInbox(c.Owner.ID, notice),
		tx.Audit(storage.AuditEntry{Action: "job saved", JobID: job.ID}), tx.AddTurn(&storage.Turn{Done: true, Text: "What changed?"}),
		tx.Send(storage.Outgoing{Lane: storage.ReportLane, Chat: "web:owner", JobID: job.ID, Form: storage.NoticeForm, Body: notice}))
	_, addErr := tx.AddRun(&run)
	return errors.Join(err, addErr)
}

// columns are the SQL expressions, over the row's number i, in which copies differ from their model.
type columns map[string]string

type seeder struct {
	t        testing.TB
	store    *storage.Store
	postgres bool
}

func (s seeder) run(statement string) {
	_, err := s.store.Queue.DB.ExecContext(s.t.Context(), statement)
	require.NoError(s.t, err, statement)
}

func (s seeder) secondsAgo(seconds string) string {
	now := s.store.Now().Format(time.DateTime)
	if s.postgres {
		return fmt.Sprintf("TIMESTAMPTZ '%s+00' - (%s) * INTERVAL '1 second'", now, seconds)
	}
	return fmt.Sprintf("datetime('%s', '-' || (%s) || ' seconds') || '+00:00'", now, seconds)
}

// copy asks the table for its columns, so that it goes on working as they are added.
func (s seeder) copy(table, model string, copies int, differences columns) {
	rows, err := s.store.Queue.DB.QueryContext(s.t.Context(), "SELECT * FROM "+table+" LIMIT 0")
	require.NoError(s.t, err)
	all, err := rows.Columns()
	require.NoError(s.t, errors.Join(err, rows.Err(), rows.Close()))
	var names, values []string
	for _, name := range all {
		if name != "id" || differences[name] != "" {
			names, values = append(names, name), append(values, cmp.Or(differences[name], name))
		}
	}
	s.run(fmt.Sprintf(`WITH RECURSIVE numbers (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM numbers WHERE i < %d)
		INSERT INTO %s (%s) SELECT %s FROM (SELECT * FROM %[2]s WHERE %[5]s LIMIT 1) AS model CROSS JOIN numbers`,
		copies-1, table, strings.Join(names, ", "), strings.Join(values, ", "), model))
}
