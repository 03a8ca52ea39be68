package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
)

// calls is an answer with one tool call, whose arguments are formatted as by fmt.
func calls(tool, arguments string, values ...any) llmtest.Answer {
	return llmtest.Call(tool, fmt.Sprintf(arguments, values...))
}

func reports(text string, keys ...string) llmtest.Answer {
	arguments, _ := json.Marshal(struct {
		Text string   `json:"text"`
		Keys []string `json:"keys,omitempty"`
	}{text, keys})
	return llmtest.Call("Report", string(arguments))
}

func findsNothing() llmtest.Answer { return llmtest.Call("NothingNew", "{}") }

func fetches(address string) llmtest.Answer { return calls("WebFetch", `{"url": %q}`, address) }

// held returns an answer that comes once release is called.
func held(answer llmtest.Answer) (_ llmtest.Answer, release func()) {
	gate := make(chan struct{})
	answer.Hold = gate
	return answer, func() { close(gate) }
}

// modelAlways sets the answer to every request that has no scripted one.
func (w *world) modelAlways(answer llmtest.Answer) {
	w.model.Answer(func(llmtest.Request) llmtest.Answer { return answer })
}

func (w *world) modelCalls() int { return len(w.model.Requests()) }

func (w *world) lastRequest() llmtest.Request {
	w.t.Helper()
	requests := w.model.Requests()
	require.NotEmpty(w.t, requests, "the model was never asked")
	return requests[len(requests)-1]
}

// modelRead is the text of all the messages in the last request.
func (w *world) modelRead() string {
	w.t.Helper()
	var text strings.Builder
	for _, m := range w.lastRequest().Messages {
		fmt.Fprintln(&text, m.Text)
	}
	return text.String()
}

// ask writes to the bot, whose model gives these answers and then ends with no text.
func (u user) ask(text string, answers ...llmtest.Answer) messages {
	u.w.t.Helper()
	u.w.model.Script(append(answers, llmtest.Say(""))...)
	return u.say(text)
}

// add has the model call CronAdd, and returns the receipt of a job that is active at once.
func (u user) add(arguments string, values ...any) message {
	u.w.t.Helper()
	return u.w.one(u.ask("Please set this up", calls("CronAdd", arguments, values...)), "Saved: ")
}

// change has the model call CronUpdate with an id and further fields.
func (u user) change(id, fields string, values ...any) messages {
	u.w.t.Helper()
	return u.ask("Please change it", calls("CronUpdate", `{"id": %q, %s}`, id, fmt.Sprintf(fields, values...)))
}

// history is the answer to /history.
func (u user) history(job string) string {
	u.w.t.Helper()
	return u.w.one(u.say("/history "+job), "History: ").Text
}

// lastPressAnswer is the text that Telegram last showed on a pressed button.
func (w *world) lastPressAnswer() string {
	w.t.Helper()
	answers := w.telegram.PressAnswers()
	require.NotEmpty(w.t, answers)
	return answers[len(answers)-1]
}
