package main

import (
	"fmt"
	"net/http"

	"errand/bot/api"
	"errand/bot/doctor"
	"errand/bot/hooks"
	"errand/bot/telegram"
	"errand/bot/web"
	"errand/scheduler/bridge"
)

func (s *service) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		if err := s.store.Ping(r.Context()); err != nil {
			http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	mux.Handle(hooks.Pattern, hooks.Handler(s.jobs, s.log))
	mux.Handle(bridge.Pattern, s.bridges)
	mux.Handle("/slack/", &s.fronts.slackHandler)
	mux.Handle(telegram.WebhookPattern, &s.fronts.telegramHandler)
	jsonAPI := api.New(api.Options{Jobs: s.jobs, Files: s.files, Logger: s.log})
	mux.Handle("/api/", jsonAPI)
	mux.Handle("GET /metrics", jsonAPI.Metrics())
	mux.Handle("/", s.site)
	return mux
}

// sections are the web page's parts beyond the built-in ones, in the order of the navigation.
func (s *service) sections() []web.Section {
	settings := &web.SettingsPages{Keeper: s.keeper, Doctor: doctor.Doctor{Models: s.models}, Platform: s.fronts.stateOf}
	return []web.Section{
		web.PeopleSection(),
		web.AssistantsSection(), web.BridgesSection(s.bridges), web.ConnectionsSection(s.connections),
		web.FilesSection(s.files), web.UsageSection(s.models), web.ProvidersSection(s.models), web.EmailSection(s.mailer),
		web.TokensSection(), settings.Section(), settings.Setup(), web.AuditSection(),
	}
}
