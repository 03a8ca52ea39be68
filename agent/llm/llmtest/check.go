package llmtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"errand/agent/llm"
)

var functionName = regexp.MustCompile(`^[\w-]{1,64}$`)

// check returns why a real provider would refuse the request, and the error code. It needs s.mu held.
func (s *Server) check(path string, request Request, malformed error) (code string, err error) {
	if err := cmp.Or(malformed, checkMessages(request.Messages), s.checkReasoning(path, request)); err != nil {
		return "invalid_request_error", err
	}
	if s.ContextSize > 0 && request.Tokens+request.Cap > s.ContextSize {
		return "context_length_exceeded", fmt.Errorf("the maximum context length is %d tokens, and the request has %d", s.ContextSize, request.Tokens+request.Cap)
	}
	return "", nil
}

func checkMessages(messages []llm.Message) error {
	if len(messages) == 0 {
		return errors.New("there are no messages")
	}
	var open []string
	seen := map[string]bool{"": true}
	for i, message := range messages {
		switch answered := slices.Index(open, message.CallID); {
		case strings.TrimSpace(message.Text) == "" && len(message.Calls) == 0:
			return fmt.Errorf("message %d has no content", i)
		case message.Role == llm.System && i > 0:
			return fmt.Errorf("system message %d is not at the start", i)
		case message.Role == llm.ToolResult && answered < 0:
			return fmt.Errorf("result %d answers no open call", i)
		case message.Role == llm.ToolResult:
			open = slices.Delete(open, answered, answered+1)
		case len(open) > 0:
			return fmt.Errorf("call %s has no result", open[0])
		}
		for _, call := range message.Calls {
			switch {
			case seen[call.ID]:
				return fmt.Errorf("call id %q is empty or repeated", call.ID)
			case !functionName.MatchString(call.Name):
				return fmt.Errorf("%q is not a function's name", call.Name)
			case !json.Valid([]byte(call.Arguments)):
				return fmt.Errorf("the arguments of call %s are not JSON", call.ID)
			}
			seen[call.ID], open = true, append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("call %s has no result", open[0])
	}
	return nil
}

// checkReasoning demands back exactly the reasoning that this model issued, and takes no other's.
func (s *Server) checkReasoning(path string, request Request) error {
	for _, message := range request.Messages {
		for _, call := range message.Calls {
			if want, got := s.issued[issuedCall{path, request.Model, call.ID}], request.reasoning[call.ID]; got != want {
				return fmt.Errorf("call %s must come with the reasoning %q, not %q", call.ID, want, got)
			}
		}
	}
	return nil
}

// offer notes a tool of the request.
func (r *Request) offer(name, description string, parameters any) error {
	if _, isObject := parameters.(map[string]any); !isObject || !functionName.MatchString(name) {
		return fmt.Errorf("tool %q needs a valid name and a schema", name)
	}
	schema, err := json.Marshal(parameters)
	r.Tools = append(r.Tools, name)
	r.Tokens += (len(name) + len(description) + len(schema)) / bytesPerToken
	return err
}
