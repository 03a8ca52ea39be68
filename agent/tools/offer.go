package tools

import (
	"regexp"
	"slices"

	"errand/agent"
)

var (
	aboutRooms    = regexp.MustCompile(`(?i)#\pL|slack|telegram|channel|group`)
	aboutInbox    = regexp.MustCompile(`(?i)inbox|mail`)
	aboutCriteria = regexp.MustCompile(`(?i)criteri|verif|succe`)
	aboutLimits   = regexp.MustCompile(`(?i)\b(?:until|till?|through|up to|between|from \d|during|times|total|stop|ends?|after|for (?:\d+|a|an|one|two|three|the next)|\w+ hours only|(?:business|office|working) hours|overnight|nag\w*|keep)\b|` +
		`\b(?:bis|zwischen|mal|jusqu|entre|fois|pendant|hasta|veces|durante|mezi|dokud)\b|krát`)
	aboutExtras = regexp.MustCompile(`(?i)\b(?:model|header|plain|paused|disabled|conversation|suggest\w*|propos\w+|visib\w+|private|admins|everyone|catch|missed)\b`)
)

// argumentGroup is arguments of the job tools that matter only if when holds.
type argumentGroup struct {
	when  bool
	names []string
}

func unneeded(groups ...argumentGroup) (names []string) {
	for _, group := range groups {
		if !group.when {
			names = append(names, group.names...)
		}
	}
	return names
}

// Tools returns what the caller may use. Arguments that they may not use, or that cannot matter, are hidden.
// Those that the request does not hint at are only mentioned.
func (c *Chat) Tools() []agent.Tool {
	admin, options := c.Caller.Admin(), c.Options
	hidden := unneeded(
		argumentGroup{admin, []string{"scope"}},
		argumentGroup{admin || len(options.Bridges) > 0, []string{"check"}},
		argumentGroup{admin || c.Caller.Place.Shared || aboutRooms.MatchString(c.Request), []string{"notifyChannelId"}},
		argumentGroup{len(options.Bridges) > 0, []string{"bridge"}},
		argumentGroup{len(options.Assistants) > 0, []string{"assistant"}},
		argumentGroup{len(options.Connections) > 0, []string{"connections", "mode", "grants"}},
		argumentGroup{aboutInbox.MatchString(c.Request), []string{"inbox"}},
		argumentGroup{aboutCriteria.MatchString(c.Request), []string{"criteria"}})
	words := c.before + "\n" + c.Request
	limits, extras := aboutLimits.MatchString(words), aboutExtras.MatchString(words)
	shared := unneeded(
		argumentGroup{mayWantWatch(words), []string{"watch", "quiet"}},
		argumentGroup{limits, []string{"hours", "until", "times", "stopWhen", "repeatUntilDone"}},
		argumentGroup{extras, []string{"model", "plain"}})
	maySelect := func() bool { return AboutSelectors(words) || c.Kit.ReadSomething() }

	add := newTool(cronAdd, c.add).Urging("name").Without(hidden...).Without("visibility", "catchUp", "repeatEvery").WithoutUntil("select", maySelect).
		Mentioning(slices.Concat(shared, unneeded(argumentGroup{extras, []string{"enabled", "propose", "conversationSessionId"}}))...)
	update := newTool(cronUpdate, c.update).Without(hidden...).Without("when", "conversationSessionId").WithoutUntil("select", maySelect).
		Mentioning(slices.Concat(shared, unneeded(argumentGroup{limits, []string{"repeatEvery"}}, argumentGroup{extras, []string{"visibility", "catchUp"}}))...)
	wakeup := newTool(scheduleWakeup, c.wakeup)
	if slices.Contains(hidden, "notifyChannelId") {
		wakeup = wakeup.Without("notifyChannelId")
	}
	tools := append([]agent.Tool{
		wakeup, add, update, newTool(cronRemove, c.remove), newTool(cronRun, c.run),
		newTool("CronList", c.list).Lenient(), newTool("CronConversations", c.conversations).Lenient(), newTool(setTimezone, c.setTimezone),
	}, c.Kit.WebTools(maySelect)...)
	if options.HasFiles || AboutFiles(c.Request) && !c.Caller.InRoom() {
		tools = append(tools, c.Kit.FileTools(options.HasFiles)...)
	}
	return tools
}
