package doctor

import (
	"context"

	"errand/agent/tools"
	"errand/bot"
	"errand/configs"
)

func checkSearch(ctx context.Context, settings *configs.Settings) []Finding {
	const subject = "Search"
	if settings.SearchURL == "" {
		return []Finding{{Subject: subject, Level: Off, Text: "There is no SearXNG address."}}
	}
	if err := (&tools.Search{URL: settings.SearchURL}).Check(ctx); err != nil {
		return []Finding{{Subject: subject, Level: Fault, Text: bot.Sentence(err.Error())}}
	}
	return []Finding{{Subject: subject, Level: Fine, Text: "SearXNG answers a search."}}
}
