package main

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/storage"
)

// captured is the first group of the last match of pattern in text.
func (w *world) captured(pattern, text string) string {
	w.t.Helper()
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
	require.NotEmpty(w.t, found, "no %q in %q", pattern, text)
	return found[len(found)-1][1]
}

func TestOwnerClaimsTheBotWithAOneTimeCode(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_OWNER"] = ""
	w.start()
	code := w.captured(`/claim (\w+)`, w.stdout.String())

	w.one(w.stranger.say("/claim GUESS"), "wrong")
	w.one(w.owner.say("/claim "+code), "You are this bot's owner")
	w.one(w.stranger.say("/claim "+code), "used")
	w.one(w.owner.say("/people"), "owner · telegram:100")
	w.restart()
	assert.Equal(t, code, w.captured(`/claim (\w+)`, w.stdout.String()), "no new code is printed")
	assert.NotContains(t, w.log.String(), code)
}

func TestStrangerGetsOneAnswerUntilLetIn(t *testing.T) {
	w := newWorld(t).start()
	sent := w.stranger.say("remind me in 5 minutes to knock")
	w.one(sent.to(w.stranger.account), "private bot")
	request := w.one(sent.to(w.owner.account), w.stranger.account)
	w.none(w.stranger.say("Hello?"))
	w.none(w.stranger.say("/jobs"))
	w.none(w.stranger.press(request, "Let in"))
	w.none(w.member.press(request, "Let in"))
	assert.Zero(t, w.modelCalls())
	assert.Empty(t, w.jobs())

	w.one(w.owner.press(request, "Let in").to(w.stranger.account), "let you in")
	w.one(w.stranger.say("remind me in 5 minutes to knock"), "Saved")
	w.none(w.owner.press(request, "Keep out"))
}

func TestOnlyTheOwnerMakesAdmins(t *testing.T) {
	w := newWorld(t).start()
	w.one(w.member.say("/people"), "Only an admin")
	w.one(w.member.say("/role 200 admin"), "Only an admin")
	w.one(w.owner.say("/role telegram:200 Admin"), "admin")
	w.one(w.member.say("/role 300 admin"), "Only the owner")
	w.one(w.member.say("/role 100 removed"), "cannot be changed")
	w.one(w.member.say("/role 300 king"), "admin, member or removed")
	w.one(w.member.say("/role 300 removed"), "removed")

	w.restart()
	w.one(w.other.say("/jobs"), "no longer have access")
}

func TestSomeoneElsesJobAnswersLikeAMissingOne(t *testing.T) {
	w := newWorld(t).start()
	receipt := w.member.add(`{"name": "Pills", "schedule": "every 1h", "message": "Take the pills"}`)
	id := w.jobID(receipt)
	reminder, card := w.one(w.nextHour()), w.one(w.member.say("/job "+id))
	before := w.jobs()

	for _, command := range []string{"/job", "/pause", "/resume", "/run", "/remove", "/history"} {
		missing := w.other.say(command + " zzzzzz").text()
		assert.Equal(t, missing, w.other.say(command+" "+id).text())
		assert.Equal(t, missing, w.other.say(command+" Pills").text())
	}
	for _, tool := range []string{"CronRun", "CronRemove"} {
		w.one(w.other.ask("Do it", calls(tool, `{"id": %q}`, id)), "no such job")
	}
	w.one(w.other.change(id, `"message": "Mine"`), "no such job")
	w.one(w.other.say("/add on report of "+id+" Copy it"), "no job")
	for _, on := range []message{receipt, reminder, card} {
		on.telegram.Chat = w.other.number
		for _, label := range on.Buttons {
			w.none(w.other.press(on, label))
			assert.Contains(t, w.lastPressAnswer(), "no such job", label)
		}
	}
	w.one(w.other.say("/jobs"), "no jobs")
	assert.Equal(t, before, w.jobs())
}

func TestAdminManagesAPrivateJobWithoutReadingIt(t *testing.T) {
	w := newWorld(t).start()
	id := w.jobID(w.member.add(`{"name": "Secret plan", "schedule": "every 1h", "prompt": "Secret work"}`))
	w.nextHour(reports("Secret result"))

	var seen messages
	for _, command := range []string{"/job", "/history", "/run", "/pause", "/resume"} {
		seen = append(seen, w.owner.say(command+" "+id)...)
	}
	seen = append(seen, w.owner.change(id, `"schedule": "every 2h"`)...)
	seen = append(seen, w.owner.say("/remove "+id)...)
	w.none(seen.to(w.owner.account).with("Secret"))
	assert.Len(t, seen.with("Only that job's owner"), 2)
	assert.Len(t, seen.to(w.member.account).with("Secret plan"), 3, "its owner hears of each change")
	assert.Empty(t, w.jobs())
}

func TestAdminListsEveryonesJobsWithoutReadingThem(t *testing.T) {
	w := newWorld(t).start()
	w.telegram.AddGroup(groupID, "Team", false)
	w.one(w.owner.say("/alljobs"), "There are no jobs")
	w.importJobs(`{"id": "plan", "name": "Secret plan", "schedule": "daily 09:00", "prompt": "Secret work", "state": "paused"}`,
		`{"name": "Rota", "owner": "telegram:300", "schedule": "1h", "message": "x", "visibility": "admins"}`)

	all := w.one(w.owner.say("/alljobs"), "Private job plan", "every day at 09:00 · paused", "Owner: telegram:200", "Rota")
	assert.NotContains(t, all.Text, "Secret")
	assert.Contains(t, w.one(w.owner.press(all, "Private job plan")).Buttons, "Resume")
	assert.NotContains(t, w.one(w.owner.say("/alljobs 200"), "Private job plan").Text, "Rota")
	w.one(w.owner.say("/alljobs telegram:555"), "Nobody here has the account telegram:555")
	w.one(w.other.say("/alljobs 200"), "Only an admin")
	w.one(w.owner.sayIn(groupID, 0, "/alljobs").to(group), "answered you privately")

	w.importJobs(manyReminders(50)...)
	assert.Contains(t, w.owner.say("/alljobs").text(), "These are the newest 50")
}

// manyReminders are different daily jobs, for importJobs.
func manyReminders(count int) (jobs []string) {
	for i := range count {
		jobs = append(jobs, fmt.Sprintf(`{"schedule": "daily 09:00", "message": "Reminder %d"}`, i))
	}
	return jobs
}

func TestVisibility(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"id": "a", "name": "For admins", "schedule": "1h", "message": "x", "visibility": "admins"}`,
		`{"id": "e", "name": "For all", "schedule": "1h", "message": "x", "visibility": "everyone"}`)

	w.one(w.owner.say("/job a"), "For admins")
	w.one(w.other.say("/job a"), "no such job")
	assert.NotContains(t, w.one(w.other.say("/jobs"), "For all").Text, "For admins")
	w.one(w.other.say("/pause e"), "Only that job's owner")
}

func TestInstanceJobsBelongToTheAdmins(t *testing.T) {
	w := newWorld(t).start()
	const job = `{"name": "Status", "schedule": "every 1h", "message": "All well", "scope": "instance"}`
	w.one(w.other.ask("Please set this up", calls("CronAdd", job)), "Nothing was saved")
	w.owner.say("/role 200 admin")
	id := w.jobID(w.member.add(job))

	w.one(w.other.say("/jobs"), "Status")
	w.one(w.other.say("/remove "+id), "Only an admin")
	w.one(w.owner.change(id, `"message": "All fine"`).to(w.owner.account), "Changed")
	w.owner.say("/role 200 removed")
	assert.Equal(t, w.owner.account, w.one(w.nextHour(), "All fine").Chat)
}

func TestLeaversJobsStopAndCanBeTakenOn(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(`{"id": "left", "name": "Prices", "schedule": "every 1h", "prompt": "Check prices"}`, `{"schedule": "in 2h", "message": "Tea time"}`)
	w.nextHour(calls("Report", `{"text": "Private result", "note": "Private note"}`))

	offer := w.one(w.owner.say("/role 200 removed").with("needs an owner"))
	assert.NotContains(t, offer.Text, "Prices")
	assert.Equal(t, storage.Stopped, w.job("Prices").State)
	w.none(w.advance(day))
	w.one(w.owner.say("/resume left"), "needs an owner")

	w.owner.press(w.one(w.owner.press(offer, "Take it on"), "Check prices", "paused"), "Resume")
	assert.Equal(t, w.owner.account, w.one(w.nextHour(reports("New result"))).Chat)
	assert.NotContains(t, w.modelRead(), "Private")
}

func TestMembersLimitsOnJobs(t *testing.T) {
	w := newWorld(t).start()
	w.importJobs(slices.Concat(slices.Repeat([]string{`{"schedule": "daily 07:00", "message": "x"}`}, 20),
		slices.Repeat([]string{`{"schedule": "daily 07:00", "message": "x", "enabled": false}`}, 9),
		slices.Repeat([]string{`{"schedule": "in 9 days", "message": "x"}`}, 199))...)
	const paused = `{"name": "Spare", "schedule": "daily 07:00", "message": "x", "enabled": false}`

	w.one(w.member.say("/remind daily 08:00 more"), "20 active recurring jobs")
	w.member.add(paused)
	w.one(w.member.ask("Please set this up", calls("CronAdd", paused)), "30 recurring jobs")
	w.one(w.member.say("/remind 1h one"), "Saved")
	w.one(w.member.say("/remind 1h two"), "200 pending wake-ups")
	w.one(w.member.say("/resume Spare"), "20 active recurring jobs")
	w.one(w.member.say("/pause Spare until in 1 minute"), "20 active recurring jobs")
}

func TestMembersShortestGapHoldsInEveryForm(t *testing.T) {
	w := newWorld(t).start()
	for _, schedule := range []string{"every 14m", "*/5 * * * *", "0,10 9 * * *", "daily at 09:00 and 09:05", "daily at 23:55 and 00:05"} {
		w.one(w.member.say(fmt.Sprintf("/add %s Check", schedule)), "Nothing was saved", "15m")
	}
	w.one(w.member.say("/add every 15m Check"), "Saved")
	id := w.jobID(w.one(w.member.say("/remind every 1m Blink"), "Saved"))
	w.one(w.member.change(id, `"prompt": "Think"`), "15m")
	w.one(w.owner.say("/add every 5s Check"), "Saved")
}

func TestEventsDoNotGetRoundTheShortestGap(t *testing.T) {
	w := newWorld(t).start()
	w.modelAlways(reports("Done."))
	id := w.jobID(w.one(w.member.say("/remind every 1m Blink"), "Saved"))
	w.member.say("/add on finish of " + id + " Think")

	w.advance(14 * time.Minute)
	assert.LessOrEqual(t, w.modelCalls(), 1)
}
