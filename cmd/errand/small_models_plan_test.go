package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"errand/agent/llm/llmtest"
	"errand/storage"
)

// withSmallModel gives the stand-in a name that states a size of 3B.
func (w *world) withSmallModel() *world {
	w.env["ERRAND_MODEL"] = "stand-in-3B"
	return w
}

func TestSmallModelsPlanIsHeldToTheRequest(t *testing.T) {
	remind := func(when, text string) string { return fmt.Sprintf(`{"do":"remind","when":%q,"text":%q}`, when, text) }
	reminder := func(when string, has ...string) []wantedJob {
		return []wantedJob{{Kind: "reminder", When: when, Has: has}}
	}
	for request, c := range map[string]struct {
		plans []string
		want  []wantedJob
		asks  bool
	}{
		"She is in Lima. Ring her on friday at 7pm her time": {plans: []string{remind("friday at 19:00 America/Lima", "Ring")}, want: reminder("friday 19:00 America/Lima")},
		"Leave out Sundays: the hens at 7am each day":        {plans: []string{remind("mon-sat 07:00", "Hens")}, want: reminder("mon-sat 07:00")},
		"The glue takes four hours, tell me then":            {plans: []string{remind("in 4 hours", "Glue")}, want: reminder("in 4h")},
		"Timer 10 min, tea":                                  {plans: []string{remind("10 min", "Tea")}, want: reminder("in 10m")},
		"Pills daily at 8:00 and 20:00":                      {plans: []string{remind("daily at 8:00", "Pills") + remind("daily at 20:00", "Pills")}, want: reminder("daily at 08:00 and 20:00")},
		"Yoga on friday at 6pm":                              {plans: []string{remind("every friday at 17:00", "Yoga")}, want: reminder("friday 18:00")},
		"Alle sette di sera ogni giorno: yoga":               {plans: []string{remind("every day at 19:00", "Yoga")}, want: reminder("daily 19:00")},
		"Warn me an hour before my 3pm train":                {plans: []string{remind("today at 14:00", "Train")}, want: reminder("at 14:00")},
		"Pills daily at 8am until 9 March":                   {plans: []string{remind("every day at 08:00", "Pills")}, want: reminder("daily 08:00", "until")},
		"Nudge me to stretch at 4pm":                         {plans: []string{`{"do":"task","when":"at 16:00","text":"Stretch"}`}, want: reminder("at 16:00")},
		"I need a nudge about the meter":                     {plans: []string{remind("every day at 12:00", "Meter")}, asks: true},
		"Nudge me on 5/3 at 10:00 about the fine":            {plans: []string{remind("5 march at 10:00", "Fine")}, asks: true},
		"Check the school's page every 2 hours":              {plans: []string{`{"do":"watch","when":"every 2 hours","url":"https://school.example"}`}, asks: true},
		"Hourly is too much, kettle daily at 7pm": {plans: []string{`{"do":"reword","job":"Kettle price","when":"every weekday at 19:00","text":"under 40 euros"}`},
			want: []wantedJob{{Job: "Kettle price", When: "daily 19:00"}}},
		"Have the digest use {site}/blog": {plans: []string{`{"do":"reword","job":"Morning digest","url":"{site}/blog"}`},
			want: []wantedJob{{Job: "Morning digest", Words: []string{"five stories", "/blog"}}}},
		"Plants off, back on 22 March": {plans: []string{`{"do":"pause","job":"Water plants","until":"22 March"} {"do":"resume","job":"Water plants"}`},
			want: []wantedJob{{Job: "Water plants", State: "paused", Has: []string{"resumeAt"}}}},
		"No more digest, but don't delete it": {plans: []string{`{"do":"delete","job":"Morning digest"}`}, want: []wantedJob{{Job: "Morning digest", State: "paused"}}},
		"Scrap the dentist one":               {plans: []string{`{"do":"delete","job":"Dentist"} {"do":"delete","job":"Gym"}`}, want: []wantedJob{{Job: "Dentist", State: "gone"}}},
		"Plants at 8pm": {plans: []string{`{"do":"move","job":"Gym","when":"20:00"}`, `{"do":"move","job":"Water plants","when":"20:00"}`},
			want: []wantedJob{{Job: "Water plants", When: "weekly sun 20:00"}}},
		"Yoga on fridays at 6pm": {plans: []string{`{"do":"move","job":"Gym","when":"every friday at 18:00"}`, remind("every friday at 18:00", "Yoga")},
			want: reminder("weekly fri 18:00")},
		"Plants on wednesdays too": {plans: []string{`{"do":"move","job":"Water plants","when":"every wednesday at 18:00"}`},
			want: []wantedJob{{Job: "Water plants", When: "every wed and sun at 18:00"}}},
		"Digest on saturdays as well": {plans: []string{`{"do":"move","job":"Morning digest","when":"every mon, tue and sat at 09:00"}`},
			want: []wantedJob{{Job: "Morning digest", When: "mon-sat 09:00"}}},
		"Pause the digest and cancel the dentist": {plans: []string{`{"do":"delete","job":"Morning digest"} {"do":"pause","job":"Dentist"}`},
			want: []wantedJob{{Job: "Morning digest", State: "paused"}, {Job: "Dentist", State: "gone"}}},
		"Resume the gym, and nudge me at 19:00": {plans: []string{`{"do":"resume","job":"Gym"}` + remind("sunday at 19:00", "Bag")},
			want: append(reminder("at 19:00"), wantedJob{Job: "Gym", State: "active"})},
		"Switch the plants off and back on 22 March": {plans: []string{`{"do":"move","job":"Water plants","when":"every sunday at 18:00","until":"22 March"}`},
			want: []wantedJob{{Job: "Water plants", State: "paused", Has: []string{"resumeAt"}}}},
		"El viernes a las seis y media de la tarde avísame": {plans: []string{remind("every friday at 17:30", "Bici")}, want: reminder("friday 18:30")},
		"Am Freitag um halb acht abends: Koffer":            {plans: []string{remind("friday at 20:30", "Koffer")}, want: reminder("friday 19:30")},
		"My brother cancelled his gym":                      {plans: []string{`{"do":"delete","job":"Gym"}`, `{"do":"chat"}`, "A pity."}},
	} {
		t.Run(request, func(t *testing.T) {
			w := newWorld(t).withSmallModel()
			site := strings.TrimSuffix(w.site.serve("/page", ""), "/page")
			for _, plan := range c.plans {
				w.model.Script(llmtest.Say(strings.ReplaceAll(plan, "{site}", site)))
			}
			v := w.evaluate(evalCase{HasJobs: true, Say: []string{request}, Want: c.want, Asks: c.asks})
			assert.Empty(t, v.wrong, v.told)
			assert.Equal(t, len(c.plans), w.modelCalls(), "a plan is the turn's only answer")
		})
	}
}

func TestSmallModelsFollowUpChangesTheJobJustSaved(t *testing.T) {
	w := newWorld(t).withSmallModel().start()
	w.model.Script(llmtest.Say(`{"do":"remind","when":"saturday at 11:00","text":"Library"}`), llmtest.Say(`{"do":"remind","when":"friday at 11:00","text":"Library"}`))
	w.one(w.member.say("Library, saturday 11am"), "Saved")
	w.one(w.member.say("They are shut then, so friday"), "Changed", "Fri 5 Mar 2027 at 11:00")
	assert.Contains(t, w.lastRequest().Last().Text, "Earlier: Library, saturday 11am\nMessage: They")
	assert.Len(t, w.jobs(), 1)

	w.one(w.other.say("remind me in 10 minutes to move the car"), "Saved")
	w.model.Script(llmtest.Say(`{"do":"move","job":"Move the car","when":"1 March at 09:30"}`))
	w.one(w.other.say("make that 25 minutes"), "Changed", "08:25")
}

func TestSmallModelGetsTheToolsWhereNoPlanFits(t *testing.T) {
	for name, c := range map[string]struct {
		request string
		plans   []llmtest.Answer
	}{
		"an answer in another form": {"A digest each morning at 9", []llmtest.Answer{llmtest.Say("Certainly!")}},
		"a job that does not exist": {"A digest each morning at 9", []llmtest.Answer{llmtest.Say(`{"do":"pause","job":"News"}`)}},
		"a field that plans lack":   {"A digest each morning at 9, to my inbox", nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).withSmallModel().start()
			w.one(w.member.ask(c.request, append(c.plans, calls("CronAdd", `{"name": "Digest", "schedule": "daily 09:00", "prompt": "A digest"}`))...), "Saved")
			assert.True(t, w.model.Requests()[len(c.plans)].Offers("CronAdd"))
		})
	}
}

func TestPlanThatSavesNothingSaysSo(t *testing.T) {
	w := newWorld(t).withSmallModel().start()
	w.model.Script(llmtest.Say(`{"do":"remind","when":"31 june at 10:00","text":"Gutters"}`))
	w.one(w.member.say("Gutters, 31 June, 10am"), "Nothing was saved.", "June")
	w.model.Script(llmtest.Answer{Status: http.StatusUnauthorized})
	w.one(w.member.say("Gutters, 30 June, 10am"), "Nothing was saved.")
	w.model.Script(llmtest.Say(`{"do":"pause","job":"Gutters"}`), llmtest.Say("Consider it done."))
	w.one(w.member.say("Enough of the gutters"), "No job was saved or changed.")
	assert.Empty(t, w.jobs())
}

func TestSmallModelRemovesOnlyTheJobsThatWereNamed(t *testing.T) {
	w := newWorld(t).withSmallModel()
	w.importJobs(standingJobs[1], standingJobs[2], standingJobs[4])
	w.start().model.Script(llmtest.Say(`{"do":"other"}`))
	remove := func(name string) llmtest.Answer { return calls("CronRemove", `{"id": %q}`, name) }
	sent := w.member.ask("Remove the gym and the plants", remove("Gym"), remove("Water plants"), remove("Dentist"))
	proposal := w.one(sent.with("not sure"), "Proposed to remove: Dentist")
	assert.Len(t, w.jobs(), 1)
	w.member.press(proposal, "Activate")
	assert.Empty(t, w.jobs())
}

func TestSmallModelsChangeToAJobThatWasNotNamedNeedsAPress(t *testing.T) {
	for request, asks := range map[string]bool{
		"I am all done with that, so put it on hold": true,
		"We are both away, pause that one":           true,
		"Pause my every morning reminder":            true,
		"Pause the plants":                           false,
		"Pause all of my reminders":                  false,
		"Pause both":                                 false,
	} {
		t.Run(request, func(t *testing.T) {
			w := newWorld(t).withSmallModel()
			w.importJobs(standingJobs[1], standingJobs[2])
			w.start().model.Script(llmtest.Say(`{"do":"pause","job":"Water plants"}`))
			if sent := w.member.say(request); asks {
				assert.Equal(t, storage.Active, w.job("Water plants").State)
				w.member.press(w.one(sent, "not sure", "Water plants"), "Activate")
			}
			assert.Equal(t, storage.Paused, w.job("Water plants").State)
		})
	}
}

func TestSmallModelsDroppedChangeIsAskedAbout(t *testing.T) {
	w := newWorld(t).withSmallModel()
	w.importJobs(standingJobs[1], standingJobs[2])
	w.start().model.Script(llmtest.Say(`{"do":"pause","job":"Water plants"} {"do":"delete","job":"Dentist"}`))
	told := w.member.say("Pause the plants and drop the one about my teeth").text()
	assert.Contains(t, told, "Did you mean “Dentist” too? It is not changed.")
	assert.Equal(t, storage.Paused, w.job("Water plants").State)
	assert.Equal(t, storage.Active, w.job("Dentist").State)
}

func TestSmallModelsChangeGoesToTheJobWhoseMessageItAnswers(t *testing.T) {
	w := newWorld(t).withSmallModel().start()
	tea := w.one(w.member.say("remind me every day at 16:00 to make tea"), "Saved")
	w.one(w.member.say("remind me every day at 18:00 to cook"), "Saved")
	w.model.Script(llmtest.Say(`{"do":"delete","job":"Cook"}`))
	w.one(w.member.reply(tea, "No more of this"), "Removed: “make tea”")
	assert.Len(t, w.jobs(), 1)
	assert.Equal(t, "cook", w.jobs()[0].Name)
}

func TestJobsThatASmallModelCopiesAreShownAsTheList(t *testing.T) {
	w := newWorld(t).withSmallModel()
	w.importJobs(standingJobs[1])
	w.start().model.Script(llmtest.Say(`{"do":"chat"}`), llmtest.Say("```json\n"+`{"id":"Water plants","schedule":"every Sunday at 18:00"}`+"\n```"))
	told := w.member.say("What do I have?").text()
	assert.Contains(t, told, w.job("Water plants").ID)
	assert.NotContains(t, told, "{")
}
