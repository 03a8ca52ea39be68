package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	ics "github.com/arran4/golang-ical"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/storage"
)

func TestWebHistoryPagesThroughEveryRunThatOneMaySee(t *testing.T) {
	w := newWorld(t).start()
	for u, visibility := range map[user]storage.Visibility{w.member: "", w.other: storage.ToEveryone, w.owner: ""} {
		u.has(storage.Spec{Schedule: "every 1h", Watch: w.site.serve("/page", "<main>The same as ever.</main>"), Visibility: visibility})
	}
	w.advance(30 * time.Hour)
	w.site.fail("/page", http.StatusNotFound)
	w.advance(time.Hour)
	for u, jobs := range map[user]int{w.member: 2, w.owner: 3} {
		v := u.visit()
		var ids []int
		for _, page := range []webPage{v.get("/runs"), v.get("/runs").follow("Older")} {
			for _, row := range page.Find(".runs tbody tr").EachIter() {
				var id int
				_, err := fmt.Sscanf(row.AttrOr("id", ""), "run-%d", &id)
				require.NoError(t, err)
				ids = append(ids, -id)
			}
		}
		assert.Len(t, slices.Compact(ids), 31*jobs)
		assert.True(t, slices.IsSorted(ids))
		assert.Equal(t, slices.Repeat([]string{"Failed"}, jobs), v.get("/runs").follow("Problems").all(".runs .badge"))
		assert.Contains(t, v.get("/jobs").all(".tabs a"), fmt.Sprint("Failing ", jobs))
	}
}

func TestWebRunShowsWhatHappened(t *testing.T) {
	w := newWorld(t).start()
	address := w.site.serve("/price", "<main>It costs 49.</main>")
	id := w.member.has(storage.Spec{Name: "Price", Schedule: "every 1h", Watch: address, Prompt: "Say if it is cheap"})
	w.model.Script(findsNothing())
	w.advance(time.Hour)
	w.site.serve("/price", "<main>It costs 39.</main>")
	w.model.Script(fetches(address), reports("Down to **39**"))
	w.advance(time.Hour)

	run := w.member.visit().get("/jobs/" + id).follow("Today, 10:00")
	assert.Equal(t, "39", run.read("#report .bold"))
	assert.Contains(t, run.read("#change"), "It costs 49. → 39.")
	assert.Equal(t, []string{"WebFetch", "Report"}, run.all("#calls strong"))
	assert.Equal(t, []string{"Due", "Started", "Reported", "Delivered"}, run.all(".timeline strong"))
	assert.Regexp(t, `Attempts ?1 .*Model calls ?2 Tokens ?[\d,]+ in, \d+ out Revision ?1`, run.read("main"))

	asked := w.modelCalls()
	run.press("Send again")
	w.one(w.settled(), "Down to 39")
	assert.Equal(t, asked, w.modelCalls())
}

func TestWebDecidesApprovalsAndQuestions(t *testing.T) {
	w := newWorld(t).start()
	tracker := w.connectTracker()
	w.addWriter(`"mode": "propose"`)
	w.model.Script(calls("AskOwner", `{"question": "Which site?"}`), opensDraft("acme/site"), reports("Opened."))
	w.advance(time.Hour)
	v := w.member.visit()
	assert.Equal(t, "A run is waiting", v.get("/jobs").read(".jobs .badge"))
	v.get("/inbox").press("Answer", "answer", "The main one")
	w.settle()
	assert.Contains(t, w.modelRead(), "The main one")

	v.get("/inbox").press("Mark all read")
	assert.Empty(t, tracker.Calls("open_draft"), "reading approves nothing")
	run := v.get("/runs").follow("In progress").follow("Today, 09:00")
	assert.Contains(t, run.read("#writes pre"), `"title":"Fix <b> & more"`)
	run.press("Approve")
	w.settle()
	assert.Len(t, tracker.Calls("open_draft"), 1)
	assert.Empty(t, v.get("/inbox").all(".message button"))
}

func TestWebCalendarShowsTheWeekInThePersonsZone(t *testing.T) {
	w := newWorld(t).start()
	v := w.owner.visit()
	v.post("/me", "timezone", "Asia/Tokyo") // where it is Monday, 17:00
	w.owner.has(storage.Spec{Name: "Twice", Schedule: "daily 16:00", Timezone: "UTC", Message: "x", Times: 2})
	w.owner.has(storage.Spec{Name: "Often", Schedule: "every 10m", Message: "x", Times: 50})
	w.owner.has(storage.Spec{Name: "Far; off, too", Schedule: "1 december at noon", Message: "x"})
	v.post("/jobs/"+w.owner.has(storage.Spec{Name: "Resting", Schedule: "daily 09:00", Message: "x", Until: "7 march"})+"/pause", "resumeAt", "saturday")
	week := v.get("/calendar")
	assert.Equal(t, []string{"Today 1 Mar 17:10–23:50 · 41×Often", "Tuesday 2 Mar 00:00–01:20 · 9×Often01:00Twice", "Wednesday 3 Mar 01:00Twice",
		"Thursday 4 Mar Nothing is due", "Friday 5 Mar Nothing is due", "Saturday 6 Mar 09:00Resting", "Sunday 7 Mar 09:00Resting"}, week.all(".day"))
	assert.Empty(t, week.follow("Later").all(".entry"))

	address := func(button string) string {
		return strings.TrimPrefix(v.get("/me").press(button).read(".copy code"), w.service.settings.Get().BaseURL())
	}
	first := address("Make an address")
	feed, err := ics.ParseCalendar(strings.NewReader(w.anonymous().get(first).source))
	require.NoError(t, err)
	require.Len(t, feed.Events(), 7)
	start, err := feed.Events()[6].GetStartAt()
	require.NoError(t, err)
	assert.Equal(t, w.instant("2027-12-01T03:00:00Z"), start)
	assert.Equal(t, "Far; off, too", feed.Events()[6].GetProperty(ics.ComponentPropertySummary).Value)

	second := address("Replace the address")
	assert.Equal(t, []int{404, 200}, []int{w.anonymous().get(first).status, w.anonymous().get(second).status})
	v.get("/me").press("Stop the feed")
	assert.Equal(t, http.StatusNotFound, w.anonymous().get(second).status)
}

func TestWebCalendarReachesEveryJob(t *testing.T) {
	w := newWorld(t).start()
	v := w.member.visit()
	w.importJobs(`{"name": "Oldest", "schedule": "every monday at 12:00", "message": "x"}`)
	assert.NotContains(t, v.get("/calendar").read("main"), "too many jobs")
	w.jump(time.Second)
	w.importJobs(manyReminders(250)...)

	newest := v.get("/calendar")
	assert.Contains(t, newest.read("main .notice"), "This one shows 250 jobs")
	older := newest.follow("Older jobs")
	assert.Equal(t, []string{"12:00Oldest"}, older.all(".entry"))
	assert.Equal(t, []string{"12:00Oldest"}, older.follow("Later").all(".entry"))

	feed := strings.TrimPrefix(v.get("/me").press("Make an address").read(".copy code"), w.service.settings.Get().BaseURL())
	assert.Contains(t, w.anonymous().get(feed).source, "Errand (newest 250 jobs)")
}

func TestWebJobConversationGoesByDayAndOutlivesItsJob(t *testing.T) {
	w := newWorld(t).start()
	id := w.member.has(storage.Spec{Name: "Morning review", Schedule: "daily 09:00", Prompt: "Review", Quiet: true})
	w.model.Script(findsNothing(), reports("Two invoices are overdue."), llmtest.Say("The paper supplier's."))
	w.advance(day + 2*time.Hour)
	v := w.member.visit()
	v.post("/jobs/" + id + "/remove")
	list := v.get("/conversations")
	assert.Equal(t, []string{"Morning review · Mar 2"}, list.all("#of-jobs strong"))
	assert.Equal(t, []string{"Web chat"}, list.all("#own strong"))

	v.get("/conversations/job:"+id).press("Send", "text", "Which is older?")
	w.none(w.settled())
	assert.Contains(t, w.modelRead(), "Two invoices are overdue.")
	assert.Equal(t, []string{"Morning review · Mar 1", "09:00 Quiet Nothing new.", "Morning review · Mar 2", "Two invoices are overdue. 09:00 · Run 2",
		"Which is older?10:00", "The paper supplier's. 10:00"}, v.get("/conversations/job:"+id).all("#lines > *"))
}

func TestWebLongConversationPagesWithNoLineLost(t *testing.T) {
	w := newWorld(t).start()
	w.modelAlways(llmtest.Say("Noted."))
	id := w.member.has(storage.Spec{Schedule: "every 1h", Message: "Stretch"})
	v := w.member.visit()
	for i := range 20 {
		w.advance(time.Hour)
		v.post("/conversations/job:"+id, "text", fmt.Sprint("Remark ", i))
	}
	w.settle()
	latest := v.get("/conversations/job:" + id)
	lines := append(latest.follow("Earlier messages").all(".said .text"), latest.all(".said .text")...)
	require.Len(t, lines, 60)
	for i := range 20 {
		assert.Equal(t, []string{"Stretch", fmt.Sprint("Remark ", i), "Noted."}, lines[3*i:3*i+3])
	}
}

func TestWebFilesAJobUnderAConversation(t *testing.T) {
	w := newWorld(t).start()
	w.modelAlways(llmtest.Say("Gladly."))
	v := w.member.visit()
	chat := v.get("/conversations").follow("New chat").press("Send", "text", "Help me plan the move")
	w.settle()
	v.get("/jobs/new").press("Create job", "name", "Boxes", "prompt", "Count", "schedule", "daily 09:00", "conversationSessionId", strings.TrimPrefix(chat.path, "/conversations/"))
	list := v.get("/conversations")
	assert.Equal(t, []string{"Help me plan the move", "Boxes", "Web chat"}, list.all("#own strong"))
	assert.Equal(t, []string{"Boxes"}, list.all(".filed strong"))
}

func TestWebChatKeepsSecretsAndRoomsApart(t *testing.T) {
	w := newWorld(t).start()
	v := w.member.visit()
	chat := v.get("/conversations/" + w.member.webAccount())
	account := chat.press("Send", "text", "/link")
	require.Equal(t, "/me", account.path)
	w.one(w.stranger.say(account.press("Get a link code").all(".copy code")[0]), "one account on each platform")

	w.member.say("/link")
	assert.Contains(t, v.get("/conversations/telegram:200").read("#lines"), "held a secret")
	long := strings.Repeat("word ", 7000) + "end"
	assert.Equal(t, long, chat.press("Send", "text", long).value("text"))

	require.NoError(t, w.service.store.Write(t.Context(), func(tx *storage.Tx) error {
		return tx.AddTurn(&storage.Turn{Done: true, PersonID: w.member.caller().Person.ID, Conversation: "telegram:-100", Text: "Said in the group"})
	}))
	assert.Contains(t, v.get("/conversations/telegram:-100").read("main"), "Said in the group")
	assert.Equal(t, http.StatusForbidden, v.post("/conversations/telegram:-100", "text", "List my private jobs").status)
}

func TestWebChatHandsBackAMessagePastTheLimit(t *testing.T) {
	w := newWorld(t).start()
	chat := w.member.visit().get("/conversations/" + w.member.webAccount())
	for i := range w.service.settings.Get().Limits.Turns {
		require.Equal(t, http.StatusOK, chat.press("Send", "text", fmt.Sprint("/job ", i)).status)
	}
	refused := chat.press("Send", "text", "One more")
	assert.Equal(t, "One more", refused.value("text"))
	assert.Contains(t, refused.read(".composer"), "too many messages")
}

func TestWebOffersToMoveJobsToANewZone(t *testing.T) {
	w := newWorld(t).start()
	w.member.has(storage.Spec{Name: "Rent", Schedule: "daily 09:00", Message: "Pay"})
	account := w.member.visit().get("/me")
	assert.NotEmpty(t, account.press("Save", "timezone", "Atlantis").read("[data-field=timezone] .error"))
	offer := account.press("Save", "timezone", "prague")
	assert.Equal(t, "UTC", w.job("Rent").Timezone)
	offer.press("Move to Europe/Prague")
	assert.Equal(t, "Europe/Prague", w.job("Rent").Timezone)
}
