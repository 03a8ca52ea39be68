package schedule_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"errand/scheduler/schedule"
)

var reminders = []struct{ text, schedule, message string }{
	{"Remind me in 6 seconds to call the supplier", "in 6 seconds", "call the supplier"},
	{"remind me to call the supplier tomorrow at 9am", "tomorrow at 9am", "call the supplier"},
	{"please remind me every weekday at 09:00 to stand up", "every weekday at 09:00", "stand up"},
	{"Hey, remind me in half an hour to take 2 pills, please.", "in half an hour", "take 2 pills"},
	{"REMIND ME TO Feed Café Cat 🐈 AT 6PM!", "AT 6PM", "Feed Café Cat 🐈"},
	{"remind me to buy milk and eggs on friday at 17:00, thanks", "on friday at 17:00", "buy milk and eggs"},
	{"remind me to log in at 17:00 UTC", "at 17:00 UTC", "log in"},
	{"remind me to call Bob in London at 5pm", "at 5pm", "call Bob in London"},
	{`remind me to "Water Plants" at 5pm.`, "at 5pm", `"Water Plants"`},
	{"remind me to stretch every 2 hours", "every 2 hours", "stretch"},
	{"remind me tonight at 8 about the bins", "tonight at 8", "the bins"},
	{"remind me in 10m that the oven is on", "in 10m", "the oven is on"},
	{"remind me at noon: lunch with Ann", "at noon", "lunch with Ann"},
	{"remind me in 2 days to renew my passport", "in 2 days", "renew my passport"},
	{"remind me every mon and fri at 6pm to run", "every mon and fri at 6pm", "run"},
	{"remind me in 5 minutes to check the oven", "in 5 minutes", "check the oven"},
}

func TestReadReminder(t *testing.T) {
	withZone := options(t, "Europe/Prague", monday)
	for _, o := range []schedule.Options{withZone, {Now: withZone.Now}} {
		for _, c := range reminders {
			scheduleText, message, ok := schedule.ReadReminder(c.text, o)
			if assert.True(t, ok, c.text) {
				assert.Equal(t, [2]string{c.schedule, c.message}, [2]string{scheduleText, message})
			}
		}
	}
}

func TestReadReminderLeavesDoubtToTheModel(t *testing.T) {
	o := options(t, "UTC", monday)
	for doubt, texts := range map[string][]string{
		"am or pm": {"remind me at 5 to leave", "remind me to leave tomorrow at 9:30", "remind me every weekday at 9 to stand up", "remind me at 10:30 to eat"},
		"which day": {
			"remind me next friday at 5pm to leave", "remind me friday at midnight to sleep", "remind me every sunday at midnight to sleep",
			"remind me on monday and friday at 5pm to run", "remind me on 5/3 at 9am to pay",
		},
		"no time":      {"remind me to call Bob", "remind me tomorrow to call Bob", "remind me every day to stretch", "remind me to run 30m", "remind me 30m to run", "remind me on webhook to look"},
		"no text":      {"Remind me every hour", "remind me in 5m to", "remind me to at 5pm", "remind me in 5m to 42", "remind me"},
		"not a sound":  {"remind me in 2s to blink", "remind me yesterday at 5pm to go", "remind me in 5 minuts to go", "remind me in 5m or so to go"},
		"second time":  {"remind me in 5m to call Bob at 6", "remind me tomorrow at 9am to pay on friday", "remind me at 9am to pay rent every month", "remind me to call at 3 tomorrow at 9am", "remind me in 1h to stretch, twice", "remind me at 5pm to leave, London time", "remind me at 5pm to pay on the 3rd", "remind me at 5pm to run on mondays"},
		"second wish":  {"remind me in 5m to eat and list my jobs", "remind me in 5m to eat and remind Bob too", "remind me in 5m to eat. Cancel the digest", "remind me in 5m to eat\nand drink", "remind me and Bob in 5m to eat", "remind me in 5m to eat and check the weather"},
		"condition":    {"remind me at 5pm to go if it rains", "remind me in 1h to leave unless Bob calls", "remind me every hour to drink until done", "remind me to go when Bob calls at 5pm"},
		"pointer":      {"remind me in 5m about that", "remind me of it in 5m", "remind me to do this at 5pm", "remind me in 5m to call them", "remind me in 5m about the above"},
		"question":     {"remind me in 5m to eat?", "did you remind me at 5pm to eat", "remind me in 5m what Bob said"},
		"negation":     {"don't remind me in 5m to eat", "remind me not at 5pm to eat", "remind me in 5m to eat, no, wait", "remind me to not eat at 5pm"},
		"thing's time": {"remind me about the party tomorrow at 7pm", "remind me to book a table tomorrow at 7pm", "remind me to be ready by tomorrow at 9am", "remind me to tell Bob I land in 2 hours", "remind me to shift the call to friday 3pm", "remind me to buy tickets to the game on friday at 7pm"},
		"too long":     {"remind me in 5m to " + strings.Repeat("eat ", 200)},
	} {
		for _, text := range texts {
			scheduleText, message, ok := schedule.ReadReminder(text, o)
			assert.False(t, ok, "%s: %q was read as %q and %q", doubt, text, scheduleText, message)
		}
	}
}
