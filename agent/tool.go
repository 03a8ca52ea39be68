package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"errand/agent/llm"
)

// Result is what a tool hands back.
type Result struct {
	Text     string
	End      bool // the loop stops with no further model call
	Condense bool // Text is a source, which may be condensed to fit the context
}

// Mistake is a tool's error that the model can correct. It becomes the call's result, with the tool's example.
type Mistake struct {
	Reason    string
	NoExample bool // the model would copy what only the person can say
}

func (m *Mistake) Error() string { return m.Reason }

// Mistakef returns a *Mistake.
func Mistakef(format string, args ...any) error {
	return &Mistake{Reason: fmt.Sprintf(format, args...)}
}

// Tool is something that a model can call. Its methods return changed copies.
type Tool struct {
	name        string
	description string
	example     string
	arguments   []argument
	rawSchema   json.RawMessage // in place of arguments
	lenient     bool
	final       bool
	run         func(ctx context.Context, tool Tool, arguments string) (Result, error)
}

// NewTool makes a tool whose schema and decoding both come from the struct A. Its fields, and those of
// structs embedded by value, are named by their json tags and are required unless marked omitempty.
// Each is a string, a number, a bool, a list of one of these, or a pointer to any of them.
//
// doc is Markdown in this form; the example is shown to the model only after a mistake:
//
//	A description, on any number of lines.
//
//	- `name`: what this argument is
//
//	Example: {"name": "value"}
//
// NewTool panics on a field of another type, and on a documented argument that A lacks.
func NewTool[A any](name, doc string, run func(ctx context.Context, args A) (Result, error)) Tool {
	tool := describe(definition{name, doc, reflect.TypeFor[A]()})
	tool.run = func(ctx context.Context, tool Tool, arguments string) (Result, error) {
		var args A
		if err := tool.decode(arguments, reflect.ValueOf(&args).Elem()); err != nil {
			return Result{}, err
		}
		return run(ctx, args)
	}
	return tool
}

// NewRawTool makes a tool whose schema comes from elsewhere. It gets its arguments as the model wrote them.
func NewRawTool(name, description string, schema json.RawMessage, run func(ctx context.Context, arguments string) (Result, error)) Tool {
	return Tool{name: name, description: description, rawSchema: schema,
		run: func(ctx context.Context, _ Tool, arguments string) (Result, error) { return run(ctx, arguments) }}
}

// Name is what the model calls the tool by.
func (t Tool) Name() string { return t.name }

// Without hides arguments from the model. If it sends them all the same they are still decoded,
// so that the tool can refuse them with its own reason.
func (t Tool) Without(arguments ...string) Tool {
	t.arguments = slices.Clone(t.arguments)
	for _, name := range arguments {
		hidden := t.mustArgument(name)
		hidden.hidden, hidden.required = true, false
	}
	return t
}

// Mentioning moves arguments from the schema to a line of the description. A model that knows when it needs
// one can still send it, and one that fills in whatever a schema lists is not tempted.
func (t Tool) Mentioning(arguments ...string) Tool {
	if len(arguments) > 0 {
		t.description += " If needed, it also takes: " + strings.Join(arguments, ", ") + "."
	}
	return t.Without(arguments...)
}

// WithoutUntil hides an argument until shown says otherwise, which is asked before each request.
func (t Tool) WithoutUntil(argument string, shown func() bool) Tool {
	t = t.Without(argument)
	t.mustArgument(argument).shownIf = shown
	return t
}

// Urging tells the model that optional arguments are required, and still takes a call without them.
func (t Tool) Urging(arguments ...string) Tool {
	t.arguments = slices.Clone(t.arguments)
	for _, name := range arguments {
		t.mustArgument(name).urged = true
	}
	return t
}

// Lenient makes the tool ignore unknown arguments, which are otherwise a mistake.
func (t Tool) Lenient() Tool {
	t.lenient = true
	return t
}

// Final marks a tool that concludes a turn. It does not run in an answer that also calls tools that are
// not final, since the model has not seen their results.
func (t Tool) Final() Tool {
	t.final = true
	return t
}

func (t Tool) spec() llm.ToolSpec {
	return llm.ToolSpec{Name: t.name, Description: t.description, Schema: t.schema()}
}

func (t Tool) call(ctx context.Context, arguments string) (result Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("tool %s panicked: %v", t.name, cause)
		}
	}()
	return t.run(ctx, t, arguments)
}

type stepKeyKey struct{}

// StepKey identifies, inside a tool, the call that it is running: the index of the model's answer in
// Loop.Steps, a dot, and the index of the call. It stays the same when a stored turn is resumed.
func StepKey(ctx context.Context) string {
	key, _ := ctx.Value(stepKeyKey{}).(string)
	return key
}

func withStepKey(ctx context.Context, answer, call int) context.Context {
	return context.WithValue(ctx, stepKeyKey{}, fmt.Sprintf("%d.%d", answer, call))
}
