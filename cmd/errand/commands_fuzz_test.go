package main

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/bot"
)

// FuzzCommands holds that a command with any text gets an answer that Telegram accepts, logs no
// error, and leaves only jobs that can be read back. The clock stands still, so no job comes due.
func FuzzCommands(f *testing.F) {
	commands := bot.Commands()
	for name, text := range map[string]string{
		"remind": "in 20m to <b>call</b> *mum* & dad", "add": "0 9 L * *: sum up\nthe month", "watch": "every 1h",
		"pause": "tea until friday", "role": "telegram:200 admin", "timezone": "São Paulo", "answer": "99999999999999999999 yes", "history": "%_'",
	} {
		for i, command := range commands {
			if command.Name == name {
				f.Add(uint8(i), text)
			}
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		if !utf8.ValidString(text) || len(text) > 4000 {
			t.Skip("Telegram delivers no such message")
		}
		w := newWorld(t)
		name := commands[int(which)%len(commands)].Name
		if name == "watch" { // it reads its page at once, so the address is never the fuzzer's
			text = w.site.serve("/page", "<p>Page</p>") + " " + text
		}
		w.start().importJobs(`{"id": "tea", "owner": "telegram:100", "schedule": "every 1h", "message": "Tea"}`)
		w.modelAlways(llmtest.Say("Noted."))

		require.NotEmpty(t, w.owner.say("/"+name+" "+text).to(w.owner.account))
		require.Empty(t, w.telegram.Rejected())
		require.Contains(t, w.mustErrand("import", w.file(w.mustErrand("export"))), "0 added, 0 updated")
	})
}
