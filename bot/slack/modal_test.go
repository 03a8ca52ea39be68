package slack

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/bot/chat"
	"errand/bot/slack/slacktest"
)

func jobForm() chat.Form {
	return chat.Form{ID: "job:7", Title: "Edit job", Submit: "Save", Inputs: []chat.Input{
		{Name: "name", Kind: chat.LineInput, Label: "Name", Value: "R&D <news>"},
		{Name: "prompt", Kind: chat.TextInput, Label: "Prompt", Hint: "What to do", Optional: true},
		{Name: "seen", Kind: chat.ChoiceInput, Label: "Seen by", Choices: []chat.Choice{{Label: "Default"}, {Label: "Admins", Value: "admins"}}},
		{Name: "quiet", Kind: chat.SwitchInput, Label: "Quiet", Value: "true"},
		{Name: "room", Kind: chat.RoomInput, Label: "Channel", Optional: true},
	}}
}

func (f fixture) submit(values map[string]string) chat.Submission {
	f.Helper()
	f.slack.Submit(f, "U1", values)
	submissions := drain(f.host, &f.host.submissions)
	require.Len(f, submissions, 1)
	return submissions[0]
}

func TestFormsOpenAtOnceAndAreNotStored(t *testing.T) {
	overBoth(t, func(t *testing.T, f fixture) {
		f.host.play(script{form: jobForm()})
		card := withButtons(chat.Button{Label: "Edit", Action: "edit:8", OpensForm: true})
		require.NoError(t, f.adapter.ShowHome(t.Context(), "U2", []chat.Card{card}))

		f.slack.Command(t, "U1", "C2", "new")
		f.slack.Command(t, "U1", "U1", "Edit  7")
		f.slack.Press(t, "U1", f.send(card, to("U1")), "Edit")
		f.slack.PressOnHome(t, "U2", "Edit")

		assert.Equal(t, []string{"U1 new", "U1 edit:7", "U1 edit:8", "U2 edit:8"}, drain(f.host, &f.host.opened))
		assert.Equal(t, "Edit job", f.slack.Modal("U2").Title)
		assert.Equal(t, []slacktest.Field{
			{Name: "name", Label: "Name", Value: "R&D <news>"},
			{Name: "prompt", Label: "Prompt", Optional: true},
			{Name: "seen", Label: "Seen by", Value: "Default", Choices: []string{"Default", "Admins"}},
			{Name: "quiet", Label: "Quiet", Value: "true", Optional: true, Choices: []string{"Yes"}},
			{Name: "room", Label: "Channel", Optional: true},
		}, f.slack.Modal("U1").Fields)
		assert.Empty(t, f.events())
		assert.Empty(t, f.slack.Rejected())
	})
}

func TestARefusedFormIsToldPrivately(t *testing.T) {
	overBoth(t, func(t *testing.T, f fixture) {
		f.host.play(script{refusal: "No such job."})
		f.slack.Command(t, "U1", "C1", "edit 9")
		assert.Equal(t, "U1", f.slack.Await(t, "No such job.").OnlyFor)
		assert.Zero(t, f.slack.Modal("U1"))
	})
}

func TestSubmissions(t *testing.T) {
	overBoth(t, func(t *testing.T, f fixture) {
		f.host.play(script{form: jobForm(), wrong: chat.InputErrors{"prompt": "Say what to do.", "unlisted": "Too many jobs."}})
		f.slack.Command(t, "U1", "C1", "new")
		assert.Equal(t, map[string]string{"prompt": "Say what to do.", "name": "Too many jobs."}, f.slack.Submit(t, "U1", nil))
		first := drain(f.host, &f.host.submissions)[0]
		assert.Equal(t, chat.Submission{Key: first.Key, User: "U1", Form: "job:7",
			Values: map[string]string{"name": "R&D <news>", "prompt": "", "seen": "", "quiet": "true", "room": ""}}, first)
		assert.Equal(t, first, f.submit(nil), "submitting again is the same submission")

		f.host.play(script{form: jobForm()})
		values := map[string]string{"name": "News", "prompt": "One\nTwo", "seen": "admins", "quiet": "", "room": "C1"}
		mended := f.submit(values)
		assert.Equal(t, values, mended.Values)
		assert.NotEqual(t, first.Key, mended.Key)
		assert.Zero(t, f.slack.Modal("U1"))

		f.slack.Command(t, "U1", "C1", "new")
		assert.NotEqual(t, mended.Key, f.submit(values).Key, "another modal is another submission")
	})
}

func TestFormsPastSlacksLimitsLoseNothing(t *testing.T) {
	overBoth(t, func(t *testing.T, f fixture) {
		long := strings.Repeat("Sum up 😀 ", 440) + "the end"
		var zones []chat.Choice
		for i := range 250 {
			zones = append(zones, chat.Choice{Label: fmt.Sprint(i, long), Value: fmt.Sprint("zone", i)})
		}
		f.host.play(script{form: chat.Form{Title: long, Submit: long, Inputs: []chat.Input{
			{Name: "prompt", Kind: chat.TextInput, Label: long, Hint: long, Value: long},
			{Name: "zone", Kind: chat.ChoiceInput, Label: "Zone", Choices: zones, Value: "zone249"},
			{Name: "model", Kind: chat.ChoiceInput, Label: "Model", Choices: zones[:2], Value: "retired"},
		}}})
		f.slack.Command(t, "U1", "C1", "edit 7")
		for _, box := range f.slack.Modal("U1").Fields[:2] {
			assert.Equal(t, strings.TrimSpace(box.Value), box.Value)
		}
		assert.Equal(t, map[string]string{"prompt": long, "zone": "zone249", "model": "retired"}, f.submit(nil).Values)
	})
}
