// Package llm talks to OpenAI-compatible model providers, by chat completions or the Responses API,
// and hides how they differ.
package llm

import (
	"context"
	"encoding/json"
)

// Role says who wrote a message.
type Role string

// The roles.
const (
	System     Role = "system"
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Message is one entry of a conversation. It can be stored as JSON and sent later to any model.
type Message struct {
	Role   Role   `json:"role"`
	Text   string `json:"text,omitempty"`
	Calls  []Call `json:"calls,omitempty"`
	CallID string `json:"callId,omitempty"` // the call that a ToolResult answers
	State  *State `json:"state,omitempty"`
	Marks  Marks  `json:"marks,omitempty"`
}

// Marks are flags that a caller stores with a message. They are never sent.
type Marks uint

// Call is a model's request to run a tool.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"` // as the model wrote them: possibly not valid JSON
}

// ToolSpec describes a tool to a model.
type ToolSpec struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// Request is a conversation for a model to continue.
type Request struct {
	Messages []Message
	Tools    []ToolSpec
	Meter    Meter // if set, it admits each attempt and bounds the answer
}

// Usage counts tokens. It is an estimate when the server gives none.
type Usage struct {
	Input  int
	Cached int // the part of Input that the provider had in its cache
	Output int
}

// Total is the sum of input and output.
func (u Usage) Total() int { return u.Input + u.Output }

// Response is a model's answer.
type Response struct {
	Message   Message
	Usage     Usage
	Truncated bool // the answer hit the model's length limit
}

// Model continues conversations.
type Model interface {
	// Complete fails with an *Error, with the Meter's error, or with the context's error once that has ended.
	Complete(context.Context, Request) (Response, error)
	// ContextSize is how many tokens a request and its answer may hold together.
	ContextSize() int
}
