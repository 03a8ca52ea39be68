package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
)

// completeResponse uses the Responses API without stored state: every request carries the whole conversation.
func (m *model) completeResponse(ctx context.Context, client *openai.Client, exchange *exchange, request Request) (Response, error) {
	sent := m.responseRequest(request, exchange.splice)
	sent.MaxOutputTokens = exchange.answerTokens
	answer, err := client.CreateResponse(ctx, sent)
	if err != nil {
		return Response{}, err
	}
	if answer.Output == nil || answer.Status == openai.ResponseStatusFailed {
		return Response{}, errNoAnswer
	}
	if answer.IncompleteDetails != nil && answer.IncompleteDetails.Reason == "content_filter" {
		return Response{}, filtered()
	}
	message := fromOutput(exchange.get("output").Array())
	return Response{Message: message, Usage: exchange.usage(), Truncated: answer.Status == openai.ResponseStatusIncomplete}, nil
}

func (m *model) responseRequest(request Request, extras splice) openai.CreateResponseRequest {
	sent := openai.CreateResponseRequest{Model: m.name, Input: inputItems(request.Messages, extras), Store: new(false)}
	if !strings.HasPrefix(m.name, "gpt-4") { // these do not reason, and may refuse to be asked for it
		sent.Include = []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent}
	}
	if effort := m.provider.config.ReasoningEffort; effort != "" {
		sent.Reasoning = &openai.ResponseReasoning{Effort: effort}
	}
	for _, spec := range request.Tools {
		tool := openai.NewResponseFunctionTool(functionOf(spec))
		tool.Parameters["strict"] = false // this API's default makes the model fill in every optional argument
		sent.Tools = append(sent.Tools, tool)
	}
	return sent
}

func inputItems(messages []Message, extras splice) []any {
	var items []any
	add := func(item any, fields Fields) {
		extras.add(fmt.Sprint("input.", len(items)), fields)
		items = append(items, item)
	}
	for _, message := range messages {
		state := cmp.Or(message.State, &State{})
		for _, reasoning := range state.Reasoning {
			add(reasoning, nil)
		}
		switch {
		case message.Role == ToolResult:
			add(openai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: message.CallID, Output: message.Text}, nil)
		case message.Text == "":
		case state.Fields["id"] != nil: // an item with an id must have the form in which it came
			content := []outputText{{Type: "output_text", Text: message.Text, Annotations: []struct{}{}}}
			add(openai.ResponseInputMessage{Type: "message", Role: string(Assistant), Status: "completed", Content: content}, state.Fields)
		default:
			add(openai.ResponseInputMessage{Type: "message", Role: string(message.Role), Content: message.Text}, state.Fields)
		}
		for i, call := range message.Calls {
			add(openai.ResponseOutputItem{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: call.Arguments}, state.ofCall(i))
		}
	}
	return items
}

type outputText struct {
	Type        string     `json:"type"`
	Text        string     `json:"text"`
	Annotations []struct{} `json:"annotations"`
}

func fromOutput(items []gjson.Result) Message {
	state := &State{}
	message := Message{Role: Assistant, State: state}
	kept := []string{"phase"}
	for _, item := range items {
		switch item.Get("type").Str {
		case "reasoning":
			// An item that holds nothing but its id refers to stored state, and there is none.
			if item.Get("encrypted_content").Str != "" || item.Get("content.0").Exists() {
				state.Reasoning = append(state.Reasoning, json.RawMessage(item.Raw))
				kept = []string{"phase", "id"} // ids tie the items that follow to their reasoning
			}
		case "message":
			if state.Fields["phase"] != nil || message.Text == "" {
				message.Text = "" // a later message supersedes commentary
			} else {
				message.Text += "\n\n"
			}
			for _, part := range item.Get("content").Array() {
				message.Text += cmp.Or(part.Get("text").Str, part.Get("refusal").Str)
			}
			state.Fields = pickFields(item, kept...)
		case "function_call":
			message.Calls = append(message.Calls, Call{ID: item.Get("call_id").Str, Name: item.Get("name").Str, Arguments: item.Get("arguments").String()})
			state.CallFields = append(state.CallFields, pickFields(item, kept...))
		}
	}
	return message
}
