//go:build linux

package faults

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/scheduler"
)

// fewJobs is the size of the load where the test is about something else.
const fewJobs = 10

func TestRollingRestartsLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, newPostgres(t), 3)
	l := w.startLoad(*jobCount)
	for _, webhook := range []string{w.front + "/telegram", ""} {
		w.env["TELEGRAM_WEBHOOK_URL"] = webhook
		for _, n := range w.nodes {
			w.log.note("node %d restarts", n.number)
			n.stop()
			n.start()
		}
		until(t, "Telegram's mode to change", func() bool {
			address, _ := w.telegram.Webhook()
			return address == webhook
		})
		before := w.count(telegramTurns)
		until(t, "messages to come the new way", func() bool { return w.count(telegramTurns) >= before+telegramTalkers })
	}
	l.finish()
	assert.Zero(t, l.check().uncertain, "messages in doubt")
	assert.Equal(t, 2, w.count(`SELECT count(*) FROM paces WHERE key IN ('telegram:', 'slack:')`), "the nodes share both platforms' limits")
}

func TestFullDiskIsToldOnceAndWorkResumes(t *testing.T) {
	const jobsOwner = 1000 // of the load's first job
	onBoth(t, func(w *world) {
		disk := w.smallDisk()
		l := w.startLoad(*jobCount)
		disk.fill()
		until(w.t, "every node to meet the full disk", func() bool {
			return !slices.ContainsFunc(w.nodes, func(n *node) bool { return !n.logged("the database's disk is full") })
		})
		until(w.t, "the alarm", func() bool { return len(w.toldOfDisk(owner)) > 0 && len(w.toldOfDisk(jobsOwner)) > 0 })
		disk.free()
		until(w.t, "the all-clear", func() bool { return len(w.toldOfDisk(owner)) > 1 && len(w.toldOfDisk(jobsOwner)) > 1 })
		l.finish()
		assert.Zero(w.t, l.check().failed, "runs that failed")

		for user, remedy := range map[int]string{owner: "Free some space", jobsOwner: "once an admin"} {
			told := w.toldOfDisk(user)
			require.Len(w.t, told, 2)
			assert.Regexp(w.t, "is full.* "+remedy, told[0])
			assert.Contains(w.t, told[1], "has room again")
		}
	})
}

func (w *world) toldOfDisk(user int) (told []string) {
	for _, m := range w.telegram.Messages() {
		if int(m.Chat) == user && strings.Contains(m.Text, "disk") {
			told = append(told, m.Text)
		}
	}
	return told
}

func TestImportBesideARunningServiceLosesNothing(t *testing.T) {
	onBoth(t, func(w *world) {
		l := w.startLoad(fewJobs)
		jobs := make([]scheduler.FileJob, *imports)
		for i := range jobs {
			jobs[i] = scheduler.FileJob{Owner: telegramAccount(1000 + i%50), Name: importedName, Schedule: "24h", Message: fmt.Sprint(i)}
		}
		began := time.Now()
		w.importJobs(jobs)
		w.t.Logf("%d jobs were imported in %v", len(jobs), time.Since(began).Round(time.Millisecond))
		l.finish()
		assert.Zero(w.t, l.check().failed, "runs that failed")
		assert.Equal(w.t, len(jobs), w.count(`SELECT count(*) FROM jobs WHERE name = $1`, importedName))
	})
}
