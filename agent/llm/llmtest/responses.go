package llmtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"errand/agent/llm"
)

type reasoningItem struct {
	Type             string   `json:"type"`
	ID               string   `json:"id"`
	Summary          []string `json:"summary"`
	EncryptedContent string   `json:"encrypted_content"`
}

func readResponses(_ http.Header, body []byte) (Request, error) {
	var received struct {
		Model string
		Cap   int `json:"max_output_tokens"`
		Input []json.RawMessage
		Tools []openai.FunctionDefinition
	}
	if err := json.Unmarshal(body, &received); err != nil {
		return Request{}, err
	}
	request := Request{Model: received.Model, Cap: received.Cap, reasoning: map[string]string{}}
	reasoning := "" // of the answer that is being read
	for _, raw := range received.Input {
		item := gjson.ParseBytes(raw)
		switch kind := item.Get("type").Str; kind {
		case "reasoning":
			if reasoning = item.Get("encrypted_content").Str; reasoning == "" {
				return request, fmt.Errorf("item %s was not stored", item.Get("id"))
			}
		case "message":
			message := llm.Message{Role: llm.Role(item.Get("role").Str), Text: cmp.Or(item.Get("content").Str, item.Get("content.0.text").Str)}
			if request.Messages = append(request.Messages, message); message.Role != llm.Assistant {
				reasoning = ""
			}
		case "function_call":
			if len(request.Messages) == 0 || request.Last().Role != llm.Assistant {
				request.Messages = append(request.Messages, llm.Message{Role: llm.Assistant})
			}
			call := llm.Call{ID: item.Get("call_id").Str, Name: item.Get("name").Str, Arguments: item.Get("arguments").Str}
			answer := &request.Messages[len(request.Messages)-1]
			answer.Calls = append(answer.Calls, call)
			request.reasoning[call.ID], reasoning = reasoning, ""
		case "function_call_output":
			request.Messages = append(request.Messages, llm.Message{Role: llm.ToolResult, CallID: item.Get("call_id").Str, Text: item.Get("output").Str})
		default:
			return request, fmt.Errorf("unknown item type %q", kind)
		}
	}
	for _, tool := range received.Tools {
		if err := request.offer(tool.Name, tool.Description, tool.Parameters); err != nil {
			return request, err
		}
	}
	return request, nil
}

func writeResponses(answer Answer, usage llm.Usage) any {
	response := openai.CreateResponseResponse{
		Object: "response", Status: openai.ResponseStatusCompleted, Output: []any{},
		Usage: &openai.ResponseUsage{InputTokens: usage.Input, OutputTokens: usage.Output, TotalTokens: usage.Total(),
			InputTokensDetails: &openai.ResponseInputTokensDetails{CachedTokens: usage.Cached}},
	}
	if answer.Reasoning != "" {
		response.Output = append(response.Output, reasoningItem{Type: "reasoning", ID: "rs_1", Summary: []string{}, EncryptedContent: answer.Reasoning})
	}
	if answer.Text != "" {
		response.Output = append(response.Output, openai.ResponseOutputItem{
			Type: "message", ID: "msg_1", Role: string(llm.Assistant), Content: []openai.ResponseOutputContent{{Type: "output_text", Text: answer.Text}},
		})
	}
	for _, call := range answer.Calls {
		response.Output = append(response.Output, openai.ResponseOutputItem{
			Type: "function_call", ID: "fc_" + call.ID, CallID: call.ID, Name: call.Name, Arguments: call.Arguments,
		})
	}
	if answer.Truncated {
		response.Status, response.IncompleteDetails = openai.ResponseStatusIncomplete, &openai.ResponseIncompleteDetails{Reason: "max_output_tokens"}
	}
	return response
}
