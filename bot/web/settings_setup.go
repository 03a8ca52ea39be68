package web

import (
	"net/http"
	"slices"
	"strings"

	"errand/configs"
	"errand/scheduler"
	"errand/storage"
)

// Setup is the guide from the first start to a first report.
func (p *SettingsPages) Setup() Section {
	return Section{Banner: setupBanner, Routes: []Route{
		{Pattern: "GET /setup", Who: Admins, Handle: func(r *Request) error { return r.Redirect("/setup/model", "") }},
		{Pattern: "GET /setup/{step}", Who: Admins, Handle: p.setup},
		{Pattern: "POST /setup/{step}", Who: Admins, Handle: p.setup},
	}}
}

type setupStep struct {
	Key, Title string
	Number     int
	Done       bool
}

type setupPage struct {
	Steps      []setupStep
	Step, Next setupStep
	Panel      *panel
	Manifest   string

	Connected bool   // the step's platform is
	Account   string // the admin's own on it
	Command   string // what they must send the bot to have one
	Code      string

	Job *scheduler.Summary // the first report's
	Run *scheduler.Entry
}

func (p *SettingsPages) setup(r *Request) error {
	accounts, err := r.Tx.Accounts(r.Caller.Person.ID)
	if err != nil {
		return err
	}
	page := &setupPage{Manifest: configs.SlackManifest, Steps: []setupStep{{Key: "model", Title: "Model"}, {Key: "telegram", Title: "Telegram"},
		{Key: "slack", Title: "Slack"}, {Key: "zone", Title: "Time zone"}, {Key: "report", Title: "First report"}}}
	for i := range page.Steps {
		step := &page.Steps[i]
		step.Number, step.Done = i+1, isSetUp(r.Settings.Get(), step.Key)
		if slices.Contains(chatPlatforms(), step.Key) {
			step.Done = step.Done && accountOn(accounts, step.Key) != "" && p.Platform(step.Key).Fault == ""
		}
	}
	at := slices.IndexFunc(page.Steps, func(step setupStep) bool { return step.Key == r.PathValue("step") })
	if at < 0 {
		return errNoPage
	}
	if page.Step = page.Steps[at]; page.Step.Key == "report" {
		return firstReport(r, page)
	}
	page.Next = page.Steps[at+1]
	if page.Panel, err = p.panelOf(r, groupOfStep(page.Step)); err != nil {
		return err
	}
	if !slices.Contains(chatPlatforms(), page.Step.Key) {
		page.Panel.AfterSave = "/setup/" + page.Next.Key
		return p.serve(r, page.Panel, "setup", page)
	}
	platform := r.Platforms.Named(page.Step.Key)
	page.Connected, page.Account = platform != nil, accountOn(accounts, page.Step.Key)
	if r.PostFormValue("claim") == "" || platform == nil {
		return p.serve(r, page.Panel, "setup", page)
	}
	err = r.Store.Write(r.Context(), func(tx *storage.Tx) (err error) {
		page.Code, err = scheduler.NewLinkCode(tx, r.Caller.Person.ID, scheduler.LinkCodeLife)
		return err
	})
	if err != nil {
		return err
	}
	page.Command = platform.Spell("link") + " " + page.Code
	return r.Render("setup", page)
}

func accountOn(accounts []string, platform string) string {
	if at := slices.IndexFunc(accounts, func(account string) bool { return strings.HasPrefix(account, platform+":") }); at >= 0 {
		return accounts[at]
	}
	return ""
}

func groupOfStep(step setupStep) configs.Group {
	for _, group := range configs.Groups() {
		if group.Key == step.Key {
			return group
		}
	}
	zone, _ := configs.OptionNamed("ERRAND_TIMEZONE")
	return configs.Group{Key: step.Key, Title: step.Title, Help: "Without one, the bot asks each person before it saves a clock time.", Options: []configs.Option{zone}}
}

// firstReport sets a wake-up that takes the whole way of a real job, and shows how far it has come.
func firstReport(r *Request, page *setupPage) error {
	if r.Method == http.MethodPost {
		spec := storage.Spec{Name: "First report", Schedule: "in 5s", Message: "This is your first report from Errand. It came on time, with no model."}
		if isSetUp(r.Settings.Get(), "model") {
			spec.Message, spec.Prompt = "", "Say that this is my first report from Errand. Then suggest, a line each, three things that I could have you check or tell me on a schedule."
		}
		receipt, err := r.Jobs.Add(r.Context(), r.Caller, scheduler.Draft{Spec: spec})
		if err == nil && receipt.ProposalID != 0 { // this button is the confirming press
			_, err = r.Jobs.Decide(r.Context(), r.Caller, receipt.ProposalID, true)
		}
		if err != nil {
			return err
		}
		return r.Redirect(r.With("job", receipt.Job.ID), "")
	}
	if id := r.FormValue("job"); id != "" {
		job, runs, err := r.Jobs.History(r.Context(), r.Caller, id, 1)
		if err != nil {
			return err
		}
		if page.Job = &job; len(runs) > 0 {
			page.Run = &runs[0]
			page.Steps[len(page.Steps)-1].Done = page.Run.Delivery.State == storage.Delivered
		}
	}
	return r.Render("setup", page)
}

// Home names the platform on which the first report arrives.
func (p *setupPage) Home() string { return scheduler.PlatformName(p.Job.Home) }
