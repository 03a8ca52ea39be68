package llmtest

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"errand/agent/llm"
)

func readChat(_ http.Header, body []byte) (Request, error) {
	var chat openai.ChatCompletionRequest
	if err := json.Unmarshal(body, &chat); err != nil {
		return Request{}, err
	}
	request := Request{Model: chat.Model, Cap: max(int(gjson.GetBytes(body, "max_tokens").Int()), chat.MaxCompletionTokens), reasoning: map[string]string{}}
	for _, received := range chat.Messages {
		message := llm.Message{Role: llm.Role(received.Role), Text: received.Content, CallID: received.ToolCallID}
		for _, call := range received.ToolCalls {
			if call.Type != openai.ToolTypeFunction {
				return request, errors.New("a call's type must be function")
			}
			message.Calls = append(message.Calls, llm.Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
		}
		if len(message.Calls) > 0 {
			request.reasoning[message.Calls[0].ID] = received.ReasoningContent
		}
		request.Messages = append(request.Messages, message)
	}
	for _, tool := range chat.Tools {
		if tool.Function == nil {
			return request, errors.New("a tool needs a function")
		}
		if err := request.offer(tool.Function.Name, tool.Function.Description, tool.Function.Parameters); err != nil {
			return request, err
		}
	}
	return request, nil
}

func writeChat(answer Answer, usage llm.Usage) any {
	choice := openai.ChatCompletionChoice{
		Message:      openai.ChatCompletionMessage{Role: string(llm.Assistant), Content: answer.Text, ReasoningContent: answer.Reasoning},
		FinishReason: openai.FinishReasonStop,
	}
	for _, call := range answer.Calls {
		choice.FinishReason = openai.FinishReasonToolCalls
		choice.Message.ToolCalls = append(choice.Message.ToolCalls, openai.ToolCall{
			ID: call.ID, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: call.Name, Arguments: call.Arguments},
		})
	}
	if answer.Truncated {
		choice.FinishReason = openai.FinishReasonLength
	}
	return openai.ChatCompletionResponse{
		Object:  "chat.completion",
		Choices: []openai.ChatCompletionChoice{choice},
		Usage: openai.Usage{PromptTokens: usage.Input, CompletionTokens: usage.Output, TotalTokens: usage.Total(),
			PromptTokensDetails: &openai.PromptTokensDetails{CachedTokens: usage.Cached}},
	}
}
