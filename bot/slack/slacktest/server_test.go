package slacktest

import (
	"slices"
	"strings"
	"testing"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func workspace(t *testing.T) (*Server, *slack.Client) {
	s := New(t)
	s.AddUser(User{ID: "U1"})
	s.AddChannel("C1", "general", true)
	return s, slack.New(BotToken, slack.OptionAPIURL(s.APIURL))
}

func plain(size int) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, strings.Repeat("a", size), false, false)
}

func TestBlockLimits(t *testing.T) {
	s, api := workspace(t)
	section := func(size int) slack.Block { return slack.NewSectionBlock(plain(size), nil, nil) }
	button := func(id string, size int) slack.BlockElement { return slack.NewButtonBlockElement(id, "x", plain(size)) }
	for fault, blocks := range map[string][]slack.Block{
		"51 blocks":        slices.Repeat([]slack.Block{section(1)}, 51),
		"long section":     {section(3001)},
		"empty section":    {section(0)},
		"long header":      {slack.NewHeaderBlock(plain(151))},
		"long label":       {slack.NewActionBlock("", button("a", 76))},
		"one action twice": {slack.NewActionBlock("", button("a", 1), button("a", 1))},
		"26 buttons":       {slack.NewActionBlock("", slices.Repeat([]slack.BlockElement{button("", 1)}, 26)...)},
		"empty rich text":  {slack.NewRichTextBlock("", slack.NewRichTextSection(slack.NewRichTextSectionTextElement("", nil)))},
	} {
		_, _, err := api.PostMessage("C1", slack.MsgOptionBlocks(blocks...))
		assert.EqualError(t, err, "invalid_blocks", fault)
	}
	assert.Empty(t, s.Messages())
	assert.Contains(t, s.Rejected(), "chat.postMessage: invalid_blocks")
}

func TestPingsAndPreviewsAreSeen(t *testing.T) {
	s, api := workspace(t)
	_, _, err := api.PostMessage("U1", slack.MsgOptionText("<!channel> &lt;@U2&gt;", false), slack.MsgOptionBlocks(
		slack.NewSectionBlock(slack.NewTextBlockObject(slack.MarkdownType, "hello <@U3>", false, false), nil, nil),
		slack.NewRichTextBlock("", slack.NewRichTextSection(slack.NewRichTextSectionUserElement("U4", nil))),
	))
	require.NoError(t, err)
	message := s.Await(t, "hello")
	assert.ElementsMatch(t, []string{"!channel", "@U3", "@U4"}, message.Pings)
	assert.True(t, message.Unfurls)

	_, _, _, err = api.UpdateMessage("U1", message.TS, slack.MsgOptionText("new", false))
	assert.EqualError(t, err, "channel_not_found")
	_, _, _, err = api.UpdateMessage("DU1", message.TS, slack.MsgOptionText(strings.Repeat("a", 4001), false))
	assert.EqualError(t, err, "msg_too_long")
}

func TestATriggerOpensOneValidModal(t *testing.T) {
	s, api := workspace(t)
	s.mu.Lock()
	trigger := s.newTrigger("U1")
	s.unlock()
	open := func(title, text int) error {
		input := slack.NewPlainTextInputBlockElement(nil, "value").WithInitialValue(strings.Repeat("a", text))
		_, err := api.OpenView(trigger, slack.ModalViewRequest{Type: slack.VTModal, Title: plain(title), Submit: plain(1),
			Blocks: slack.Blocks{BlockSet: []slack.Block{slack.NewInputBlock("text", plain(1), nil, input)}}})
		return err
	}
	assert.EqualError(t, open(25, 1), "invalid_arguments")
	assert.EqualError(t, open(1, 3001), "invalid_arguments")
	assert.NoError(t, open(24, 3000))
	assert.EqualError(t, open(24, 3000), "exchanged_trigger_id")
}

func TestAwaitHomeSeesALaterPublish(t *testing.T) {
	s, api := workspace(t)
	published := make(chan error, 1)
	go func() {
		_, err := api.PublishViewContext(t.Context(), slack.PublishViewContextRequest{UserID: "U1", View: slack.HomeTabViewRequest{
			Type: slack.VTHomeTab, Blocks: slack.Blocks{BlockSet: []slack.Block{slack.NewHeaderBlock(plain(3))}},
		}})
		published <- err
	}()
	assert.Equal(t, "aaa", s.AwaitHome(t, "U1", "aa").Text)
	assert.NoError(t, <-published)
}
