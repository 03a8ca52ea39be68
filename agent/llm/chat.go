package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

var errNoAnswer = errors.New("the body holds no answer")

func (m *model) completeChat(ctx context.Context, client *openai.Client, exchange *exchange, request Request) (Response, error) {
	exchange.mend = quoteArguments
	chat, newName := m.chatRequest(request, exchange.splice), m.capsCompletion()
	answer, err := client.CreateChatCompletion(ctx, capped(chat, exchange.answerTokens, newName))
	if failure, ok := errors.AsType[*Error](err); ok && !newName && failure.Kind == Rejected && strings.Contains(failure.Reason, "max_completion_tokens") {
		m.provider.completionCapped.Store(m.name, true)
		answer, err = client.CreateChatCompletion(ctx, capped(chat, exchange.answerTokens, true))
	}
	if err != nil {
		return Response{}, err
	}
	if len(answer.Choices) == 0 || answer.Choices[0].FinishReason == "error" {
		return Response{}, errNoAnswer
	}
	choice := answer.Choices[0]
	if choice.FinishReason == openai.FinishReasonContentFilter {
		return Response{}, filtered()
	}
	return Response{
		Message:   fromChat(choice.Message, exchange.get("choices.0.message")),
		Usage:     exchange.usage(),
		Truncated: choice.FinishReason == openai.FinishReasonLength,
	}, nil
}

func capped(chat openai.ChatCompletionRequest, tokens int, newName bool) openai.ChatCompletionRequest {
	if newName {
		chat.MaxCompletionTokens = tokens
	} else {
		chat.MaxTokens = tokens //nolint:staticcheck // the only cap that Ollama reads
	}
	return chat
}

// reasoningModels are OpenAI's models that refuse max_tokens.
var reasoningModels = regexp.MustCompile(`^(o\d|gpt-[5-9])`)

// capsCompletion reports whether the answer's cap goes in max_completion_tokens. Other servers
// ignore that field in silence, so it is used only where max_tokens would be refused.
func (m *model) capsCompletion() bool {
	_, asked := m.provider.completionCapped.Load(m.name)
	return asked || reasoningModels.MatchString(m.name)
}

func (m *model) chatRequest(request Request, extras splice) openai.ChatCompletionRequest {
	chat := openai.ChatCompletionRequest{Model: m.name, ReasoningEffort: m.provider.config.ReasoningEffort}
	for _, tool := range request.Tools {
		chat.Tools = append(chat.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: new(functionOf(tool))})
	}
	for i, message := range request.Messages {
		sent := openai.ChatCompletionMessage{Role: string(message.Role), Content: message.Text, ToolCallID: message.CallID}
		state := cmp.Or(message.State, m.placeholderState(message))
		extras.add(fmt.Sprintf("messages.%d", i), state.Fields)
		for j, call := range message.Calls {
			sent.ToolCalls = append(sent.ToolCalls, openai.ToolCall{
				ID: call.ID, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: call.Name, Arguments: call.Arguments},
			})
			extras.add(fmt.Sprintf("messages.%d.tool_calls.%d", i, j), state.ofCall(j))
		}
		chat.Messages = append(chat.Messages, sent)
	}
	return chat
}

// placeholderState satisfies the models that demand their state even on answers that are not theirs.
func (m *model) placeholderState(message Message) *State {
	switch name := strings.ToLower(m.name); {
	case message.Role == Assistant && strings.HasPrefix(name, "deepseek"):
		return &State{Fields: Fields{"reasoning_content": []byte(`""`)}}
	case strings.Contains(name, "gemini"):
		return &State{CallFields: []Fields{{"extra_content": []byte(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)}}}
	default:
		return &State{}
	}
}

func functionOf(tool ToolSpec) openai.FunctionDefinition {
	if len(tool.Schema) == 0 {
		tool.Schema = []byte(`{"type":"object","properties":{}}`)
	}
	return openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema}
}

func fromChat(received openai.ChatCompletionMessage, raw gjson.Result) Message {
	state := &State{Fields: pickFields(raw, "reasoning_content", "reasoning", "reasoning_details", "extra_content")}
	message := Message{Role: Assistant, Text: cmp.Or(received.Content, received.Refusal), State: state}
	for _, part := range received.MultiContent {
		if part.Type == openai.ChatMessagePartTypeText {
			message.Text += part.Text
		}
	}
	for i, call := range received.ToolCalls {
		message.Calls = append(message.Calls, Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
		state.CallFields = append(state.CallFields, pickFields(raw.Get(fmt.Sprint("tool_calls.", i)), "extra_content"))
	}
	return message
}

// quoteArguments turns arguments that came as an object into the string that go-openai insists on.
func quoteArguments(answer []byte) []byte {
	const calls = "choices.0.message.tool_calls"
	for i, call := range gjson.GetBytes(answer, calls).Array() {
		if arguments := call.Get("function.arguments"); arguments.Type == gjson.JSON {
			if mended, err := sjson.SetBytes(answer, fmt.Sprintf("%s.%d.function.arguments", calls, i), arguments.Raw); err == nil {
				answer = mended
			}
		}
	}
	return answer
}
