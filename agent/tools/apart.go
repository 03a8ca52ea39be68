package tools

import (
	"context"
	"strings"

	"errand/agent/llm"
	"errand/prompts"
)

// messageLead begins the last line of a question, and of each example of one.
const messageLead = "Message: "

// Apart puts plain questions to a model, outside its conversation and without tools. Small models
// answer those far better than they choose and fill in a call.
type Apart struct {
	Model llm.Model
	Small bool // as llm.IsSmall has it
	Usage llm.Usage
	Calls int // those that were answered
}

// ask returns the model's answer to a message, which follows some lines of background. The prompt is its
// instructions, then worked examples, each a paragraph: a question in that same form, and its answer.
func (a *Apart) ask(ctx context.Context, prompt string, background []string, message string) (string, error) {
	var request llm.Request
	var instructions []string
	for paragraph := range strings.SplitSeq(prompts.Text(prompt), "\n\n") {
		before, rest, isExample := strings.Cut(paragraph, messageLead)
		if !isExample {
			instructions = append(instructions, paragraph)
			continue
		}
		said, answer, _ := strings.Cut(rest, "\n")
		request.Messages = append(request.Messages, llm.Message{Role: llm.User, Text: before + messageLead + said}, llm.Message{Role: llm.Assistant, Text: answer})
	}
	request.Messages = append([]llm.Message{{Role: llm.System, Text: strings.Join(instructions, "\n\n")}}, request.Messages...)
	request.Messages = append(request.Messages, llm.Message{Role: llm.User, Text: strings.Join(append(background, messageLead+message), "\n")})
	response, err := a.Model.Complete(ctx, request)
	if err != nil {
		return "", err
	}
	a.Calls, a.Usage.Input, a.Usage.Output = a.Calls+1, a.Usage.Input+response.Usage.Input, a.Usage.Output+response.Usage.Output
	if response.Truncated {
		return "", nil
	}
	return response.Message.Text, nil
}
