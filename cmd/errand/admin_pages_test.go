package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/slack/slacktest"
	"errand/bot/telegram/telegramtest"
	"errand/configs"
	"errand/scheduler"
)

// printedSignIns returns the paths of the sign-in links in some output.
func printedSignIns(output string) []string {
	return regexp.MustCompile(`/signin/\w+`).FindAllString(output, -1)
}

// withNoSettings leaves only where the data is and where to listen.
func (w *world) withNoSettings() *world {
	w.env = configs.Values{"ERRAND_LISTEN": "127.0.0.1:0", "ERRAND_DATA_DIR": w.env["ERRAND_DATA_DIR"], "ERRAND_DATABASE_URL": w.env["ERRAND_DATABASE_URL"]}
	return w
}

func TestSetupLeadsFromTheFirstStartToAReport(t *testing.T) {
	w := newWorld(t).withNoSettings().start()
	w.model.Answer(confirmsCodes(wholeInput))
	w.slack.AddUser(slacktest.User{ID: "U1", Name: "Owner"})
	b := w.browser().open(printedSignIns(w.stdout.String())[0]).press("Sign in")
	b.inspect("setup-model")

	b.fill("OPENAI_BASE_URL", w.model.URL).fill("OPENAI_API_KEY", modelKey).fill("ERRAND_MODEL", "stand-in").click("Test")
	b.shows("#panel", "stand-in answers and calls tools").shows("#panel", "arrives whole").inspect("setup-model-tested")
	assert.Empty(t, w.service.settings.Get().Model.Name, "a test saves nothing")
	b.press("Save").shows("h2", "Telegram").inspect("setup-telegram")

	b.click("Advanced").fill("TELEGRAM_API_URL", w.telegram.URL).fill("TELEGRAM_BOT_TOKEN", "424242:made-up-and-wrong").click("Save")
	b.shows("[data-field=TELEGRAM_BOT_TOKEN] .error", "refused by Telegram").inspect("setup-telegram-refused")
	b.fill("TELEGRAM_BOT_TOKEN", telegramtest.Token).click("Test").shows("#panel", "that of @errand_bot")
	b.press("Save").shows("main", "Connected as @errand_bot").click("Get a code").shows("#claim", "/link ").inspect("setup-claim")
	assert.Contains(t, w.owner.say(b.text("#claim code")).text(), "You are this bot's owner")
	b.shows("#claim-state", "Your account is linked").shows("#next", "Next: Slack").inspect("setup-claimed")

	w.jump(time.Minute) // reports go to the older account
	b.press("Next: Slack").inspect("setup-slack")
	assert.Equal(t, configs.SlackManifest, b.eval(`document.querySelector(".manifest code").textContent`))
	b.click("Advanced").fill("SLACK_API_URL", w.slack.APIURL).fill("SLACK_BOT_TOKEN", slacktest.BotToken).fill("SLACK_APP_TOKEN", slacktest.AppToken)
	b.click("Test").shows("#panel", "in Socket Mode").press("Save").click("Get a code").shows("#claim", "/errand link ")
	w.one(w.user("slack:U1").say(strings.Replace(b.text("#claim code"), "errand ", "", 1)), "Linked")

	b.shows("#next", "Next: Time zone").press("Next: Time zone").fill("ERRAND_TIMEZONE", "Europe/Prague").press("Save")
	b.press("Send me a first report").shows("#first-report", "Waiting for its time")
	assert.Equal(t, w.owner.account, w.one(w.advance(5*time.Second), "This is your first report.").Chat)
	b.shows("#first-report", "Delivered on Telegram").inspect("setup-report")
	assert.Equal(t, "Bearer "+modelKey, w.lastRequest().Header.Get("Authorization"))
	assert.Equal(t, 5, strings.Count(b.text("#steps"), "✓"))

	w.restart()
	assert.Len(t, printedSignIns(w.stdout.String()), 1, "a later start prints no link")
	w.one(w.owner.say("/help"), "/remind")
}

func TestSetupEndsInAReportWithNothingConnected(t *testing.T) {
	w := newWorld(t).withNoSettings()
	w.env["ERRAND_CONFIRM_JOBS"] = "on"
	link := w.mustErrand("login")
	w.start().restart()
	assert.Len(t, printedSignIns(w.stdout.String()), 2, "each start prints a link until one is used")

	v := w.anonymous()
	assert.Equal(t, "/setup/model", v.post(printedSignIns(link)[0]).path)
	waiting := v.get("/setup/report").press("Send me a first report")
	w.advance(5 * time.Second)
	assert.Contains(t, v.get(waiting.path).read("#first-report"), "Delivered on the web page")
}

func TestSettingsPageKeepsWhatWasTypedAndShowsNoSecret(t *testing.T) {
	w := newWorld(t).without("OPENAI_API_KEY")
	w.env["ERRAND_SEARXNG_URL"] = strings.Replace(w.site.URL, "//", "//me:made-up-password@", 1)
	v := w.start().owner.visit()

	refused := v.get("/settings/limits").press("Save", "ERRAND_MAX_JOBS", "<b>many", "ERRAND_MAX_WAKEUPS", "9")
	assert.Equal(t, 422, refused.status)
	assert.Equal(t, `"<b>many" is not a whole number.`, refused.read("[data-field=ERRAND_MAX_JOBS] .error"))
	assert.Equal(t, "9", refused.press("Save", "ERRAND_MAX_JOBS", "").value("ERRAND_MAX_WAKEUPS"))

	model := v.get("/settings/model").press("Save", "OPENAI_API_KEY", modelKey, "ERRAND_MODEL", "not-this-one")
	assert.Equal(t, 1, model.Find("#f-ERRAND_MODEL[disabled]").Length())
	assert.NotContains(t, model.press("Save", "OPENAI_API_KEY", modelKey, "ERRAND_MODEL_CONTEXT", "1").source, modelKey)
	for _, group := range configs.Groups() {
		page := v.get("/settings/" + group.Key)
		assert.NotRegexp(t, modelKey+"|"+telegramtest.Token+"|made-up-password|postgres@", page.source)
		if page.Find("#panel .primary").Length() > 0 { // unless all of it is locked
			assert.Equal(t, 200, page.press("Save").status, "%s can be saved as it stands", group.Key)
		}
	}
	inForce := w.service.settings.Get()
	assert.Equal(t, []string{"stand-in", modelKey}, []string{inForce.Model.Name, inForce.Model.APIKey})
	assert.Equal(t, []string{"Setting changed OPENAI_API_KEY", "Setting changed ERRAND_MAX_WAKEUPS = 9", "Signed in"}, v.get("/audit").all("td.wraps"))

	v.get("/settings/model").press("Save", "remove_OPENAI_API_KEY", "true")
	assert.Empty(t, w.service.settings.Get().Model.APIKey)
}

func TestSettingsPageTellsOfAnotherAdminsChange(t *testing.T) {
	w := newWorld(t).start()
	v := w.owner.visit()
	stale := v.get("/settings/scheduling")
	w.owner.say("/scheduling off")
	assert.Contains(t, w.member.visit().get("/jobs").read("main > .notice"), "Scheduling is switched off")

	conflict := stale.press("Save", "ERRAND_CATCH_UP_WINDOW", "2h")
	assert.Contains(t, conflict.read("[data-field=ERRAND_SCHEDULING] .error"), "changed by another admin meanwhile")
	assert.False(t, w.service.settings.Get().Scheduling)
	conflict.press("Save")
	assert.True(t, w.service.settings.Get().Scheduling)
	assert.Equal(t, 2*time.Hour, w.service.settings.Get().CatchUpWindow)
}

func TestSettingsPageKeepsAWorkingTokenFromAWrongOne(t *testing.T) {
	w := newWorld(t).without("TELEGRAM_BOT_TOKEN").start()
	page := w.owner.visit().get("/settings/telegram").press("Save", "TELEGRAM_BOT_TOKEN", " "+telegramtest.Token+"\n")
	assert.Contains(t, page.press("Save", "TELEGRAM_BOT_TOKEN", "errand_bot").read(".error"), "has no colon")
	w.one(w.member.say("/help"), "/remind")
	assert.NotContains(t, page.press("Save", "remove_TELEGRAM_BOT_TOKEN", "true").read("h2"), "Connected")
	assert.Nil(t, w.service.platforms.Named("telegram"))
}

func TestPeoplePageChangesRoles(t *testing.T) {
	w := newWorld(t).start()
	w.stranger.say("Hello")
	w.importJobs(`{"name": "Payroll", "schedule": "daily 09:00", "message": "Pay"}`)
	v := w.owner.visit()
	rowOf := func(v *visitor, u user) webPage { return v.get("/people?q=" + u.account) }

	assert.Contains(t, v.get("/people?role=stranger").read("tbody"), "Asked to join")
	rowOf(v, w.stranger).press("Let in")
	w.settled()
	w.one(w.stranger.say("/help"), "/remind")

	stale := rowOf(v, w.other)
	rowOf(v, w.other).press("Make admin")
	assert.Contains(t, stale.press("Remove").read("#flash"), "already admin", "a stale button does nothing")
	admin := w.other.visit()
	assert.Empty(t, rowOf(admin, w.owner).all("tbody button"))
	assert.Equal(t, []string{"Remove"}, rowOf(admin, w.member).all("tbody button"))
	assert.Contains(t, admin.post(fmt.Sprint("/people/", w.member.caller().Person.ID, "/role"), "role", "admin").read("#flash"), "Only the owner")
	rowOf(admin, w.member).press("Remove")
	assert.EqualValues(t, "stopped", w.job("Payroll").State)

	people := v.get("/people")
	for account, reason := range map[string]string{"12345": "Write the platform", "web:abc": "Write the platform", w.other.account: "let in already"} {
		refused := people.press("Add", "account", account)
		assert.Contains(t, refused.read(".error"), reason)
		assert.Equal(t, account, refused.value("account"))
	}
	people.press("Add", "account", " Slack:u77 ", "name", "Čestmír <i>")
	assert.Contains(t, v.get("/people?q=%C4%8Dest").read("tbody"), "Čestmír <i> slack:U77 Member")
	assert.Empty(t, v.get("/people?q=%25").all("tbody tr"))
	assert.Contains(t, v.get("/audit").read("tbody"), "Person made member Čestmír <i>")
}

// invite has the owner let in so many people.
func (w *world) invite(count int) {
	for i := range count {
		_, err := w.service.jobs.Invite(w.t.Context(), w.owner.caller(), fmt.Sprint("telegram:", 5000+i), fmt.Sprint("Member ", i))
		require.NoError(w.t, err)
	}
}

func TestPeopleAndAuditLogArePaged(t *testing.T) {
	w := newWorld(t).start()
	w.invite(102)
	v := w.owner.visit()
	for path, sizes := range map[string][]int{"/people?q=member": {50, 50, 2}, "/audit": {100, 3}} {
		page := v.get(path)
		for i, size := range sizes {
			if i > 0 {
				page = page.follow("Older")
			}
			assert.Len(t, page.all("tbody tr"), size, path)
		}
		assert.Empty(t, page.all("a[rel=next]"))
	}
}

func TestMembersMakeAndRevokeTheirOwnTokens(t *testing.T) {
	w := newWorld(t).start()
	v := w.member.visit()
	assert.Equal(t, 422, v.get("/tokens").press("Make a token", "name", " ").status)
	api := apiClient{w, v.get("/tokens").press("Make a token", "name", "Deploy <script>").read("#new-token .copy code")}
	api.create(payroll)
	assert.Equal(t, w.member.account, w.job("Payroll").Owner)

	listed := v.get("/tokens")
	assert.NotContains(t, listed.source, api.token)
	assert.Contains(t, listed.read("tbody"), "Deploy <script> Today, 08:00 Today")
	w.owner.visit().post(listed.Find("tbody form").AttrOr("action", ""))
	api.call(200, "GET /jobs")
	listed.press("Revoke")
	api.call(401, "GET /jobs")

	for range 20 {
		w.member.apiClient()
	}
	assert.Contains(t, v.get("/tokens").press("Make a token", "name", "One more").read(".notice.bad"), "20 API tokens")
}

func TestAdminPagesFitEveryScreen(t *testing.T) {
	w := newWorld(t).without("OPENAI_API_KEY").start()
	b := w.owner.browse()
	for _, page := range []string{"people", "audit", "tokens"} {
		b.open("/" + page).inspect("admin-empty-" + page)
	}
	w.invite(3)
	w.stranger.say("Hello")
	w.owner.say("/role " + w.other.account + " admin")
	w.member.say("/remind in 1h Stretch")
	w.saveSettings(configs.Values{"OPENAI_API_KEY": modelKey, "ERRAND_MODEL_REASONING": strings.Repeat("W", 300)})
	b.open("/people").fill("account", "slack:U012AB3CD").fill("name", strings.Repeat("W", scheduler.MaxName)).press("Add").inspect("admin-people")
	b.open("/tokens").fill("name", "Deploy script").press("Make a token").inspect("admin-tokens")
	b.open("/audit").inspect("admin-audit")
	for _, group := range configs.Groups() {
		b.open("/settings/" + group.Key).inspect("admin-settings-" + group.Key)
	}
}
