package llm

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// State is what a provider wants back with an answer of its own, chiefly the model's reasoning.
// It is sent only to the provider and model that issued it.
type State struct {
	Origin     string            `json:"origin"`
	Tokens     int               `json:"tokens,omitempty"`     // how much of a context it takes
	Fields     Fields            `json:"fields,omitempty"`     // of the message
	CallFields []Fields          `json:"callFields,omitempty"` // of each call
	Reasoning  []json.RawMessage `json:"reasoning,omitempty"`  // items of the Responses API
}

// Fields are JSON members that go back unchanged.
type Fields map[string]json.RawMessage

func (s *State) empty() bool {
	return len(s.Fields) == 0 && len(s.Reasoning) == 0 && !slices.ContainsFunc(s.CallFields, func(f Fields) bool { return len(f) > 0 })
}

func (s *State) ofCall(index int) Fields {
	if index >= len(s.CallFields) {
		return nil
	}
	return s.CallFields[index]
}

// pickFields returns those of the named members that object has.
func pickFields(object gjson.Result, names ...string) Fields {
	fields := Fields{}
	for _, name := range names {
		if value := object.Get(name); value.Type != gjson.Null {
			fields[name] = json.RawMessage(value.Raw)
		}
	}
	return fields
}

// splice names the members to add to a request's body, which go-openai's types have no place for.
// Its keys are paths.
type splice Fields

func (s splice) add(objectPath string, fields Fields) {
	for name, value := range fields {
		s[objectPath+"."+name] = value
	}
}

// apply works in a fixed order, since providers cache by a request's prefix.
func (s splice) apply(body []byte) (_ []byte, err error) {
	for _, path := range slices.Sorted(maps.Keys(s)) {
		if body, err = sjson.SetRawBytes(body, path, s[path]); err != nil {
			return nil, err
		}
	}
	return body, nil
}
