package llm

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// noText stands in for empty content, which providers refuse.
const noText = "(no text)"

const maxNameLength = 64

var (
	portableID = regexp.MustCompile(`^[\w-]{1,40}$`) // what every provider takes as a call's id
	notInNames = regexp.MustCompile(`[^\w-]`)
)

// acceptable returns a copy of request that this model's provider will take, whoever wrote its messages.
func (m *model) acceptable(request Request) Request {
	request.Messages = slices.Clone(request.Messages)
	used := map[string]bool{}
	sentAs := map[string][]string{} // the ids that open calls were sent with, by their stored id
	for i := range request.Messages {
		message := &request.Messages[i]
		if message.State != nil && message.State.Origin != m.origin {
			message.State = nil
		}
		if message.Role == System && i > 0 { // chat templates take one only at the start
			message.Role = User
		}
		if strings.TrimSpace(message.Text) == "" && len(message.Calls) == 0 {
			message.Text = noText
		}
		if ids := sentAs[message.CallID]; message.Role == ToolResult && len(ids) > 0 {
			sentAs[message.CallID], message.CallID = ids[1:], ids[0]
		}
		message.Calls = slices.Clone(message.Calls)
		for j, call := range message.Calls {
			id := call.ID
			if used[id] || (message.State == nil && !portableID.MatchString(id)) {
				id = fmt.Sprintf("call%05d", len(used))
			}
			used[id] = true
			sentAs[call.ID] = append(sentAs[call.ID], id)
			message.Calls[j] = Call{ID: id, Name: acceptableName(call.Name), Arguments: acceptableArguments(call.Arguments)}
		}
	}
	return request
}

func acceptableName(name string) string {
	name = notInNames.ReplaceAllString(name, "_")
	return cmp.Or(name[:min(len(name), maxNameLength)], "unnamed")
}

func acceptableArguments(arguments string) string {
	if isObject(arguments) {
		return arguments
	}
	return "{}"
}

func isObject(text string) bool { return json.Valid([]byte(text)) && gjson.Parse(text).IsObject() }

// tidy repairs the answer to request and fills in what the server left out.
func (m *model) tidy(request Request, response Response) Response {
	message := &response.Message
	state := message.State
	message.State = nil
	stateTokens := 0
	if !state.empty() {
		encoded, _ := json.Marshal(state) // it was read from JSON
		stateTokens = EstimateTokens(string(encoded))
	}
	if response.Usage.Input == 0 {
		response.Usage.Input = request.Tokens()
	}
	response.Usage.Output = cmp.Or(response.Usage.Output, message.Tokens()+stateTokens)

	text, written := splitMarkup(message.Text, request.Tools)
	if message.Text = text; text == noText { // models copy it from their history
		message.Text = ""
	}
	if len(message.Calls) == 0 {
		message.Calls = written
	}
	mendCalls(message.Calls, request.Messages)

	// An unusual id is state too: its issuer may need it back, and others refuse it.
	if !state.empty() || slices.ContainsFunc(message.Calls, func(c Call) bool { return !portableID.MatchString(c.ID) }) {
		state.Origin, state.Tokens = m.origin, min(stateTokens, response.Usage.Output)
		message.State = state
	}
	return response
}

// mendCalls gives each call an id that is new to the conversation, and arguments that are not empty or quoted twice.
func mendCalls(calls []Call, earlier []Message) {
	used := map[string]bool{"": true}
	for _, message := range earlier {
		used[message.CallID] = true
	}
	for i := range calls {
		call := &calls[i]
		if used[call.ID] {
			call.ID = rand.Text()[:9] // Mistral takes no other length
		}
		used[call.ID] = true
		if quoted := gjson.Parse(call.Arguments).Str; isObject(quoted) {
			call.Arguments = quoted
		}
		if trimmed := strings.TrimSpace(call.Arguments); trimmed == "" || trimmed == "null" {
			call.Arguments = "{}"
		}
	}
}
