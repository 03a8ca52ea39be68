package agent

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// argument is a field of a tool's argument struct.
type argument struct {
	name     string
	index    []int
	schema   schema
	property string // its name and schema, as JSON
	required bool
	urged    bool // the schema calls it required, but it may be left out
	hidden   bool
	shownIf  func() bool // lifts hidden
}

// schema is the little of JSON Schema that flat arguments need. Every byte of it is paid for in each request.
type schema struct {
	Type        string  `json:"type"`
	Items       *schema `json:"items,omitempty"`
	Description string  `json:"description,omitempty"`
}

var (
	argumentLine = regexp.MustCompile("(?m)^- `(\\w+)`: *(.*(?:\n +\\S.*)*)\n?")
	exampleLines = regexp.MustCompile(`(?ms)^Example:(.*)`)
)

// definition is all that a tool's description and schema are made from.
type definition struct {
	name, doc string
	arguments reflect.Type
}

// described holds a Tool for each definition, since every turn and run makes its tools anew.
var described sync.Map

func describe(d definition) Tool {
	if known, ok := described.Load(d); ok {
		return known.(Tool)
	}
	tool := Tool{name: d.name, arguments: argumentsOf(d.arguments)}
	tool.readDoc(d.doc)
	for i, argument := range tool.arguments {
		encoded, _ := json.Marshal(argument.schema) // it holds only strings
		tool.arguments[i].property = strconv.Quote(argument.name) + ":" + string(encoded)
	}
	described.Store(d, tool)
	return tool
}

func argumentsOf(structType reflect.Type) []argument {
	var arguments []argument
	for _, field := range reflect.VisibleFields(structType) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.IsExported() && name != "" && name != "-" {
			arguments = append(arguments, argument{
				name: name, index: field.Index, schema: schemaOf(field.Type), required: !strings.Contains(options, "omit"),
			})
		}
	}
	return arguments
}

func schemaOf(t reflect.Type) schema {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem())
	case t.Kind() == reflect.Slice:
		return schema{Type: "array", Items: new(schemaOf(t.Elem()))}
	case t.Kind() == reflect.String:
		return schema{Type: "string"}
	case t.Kind() == reflect.Bool:
		return schema{Type: "boolean"}
	case zero.CanInt() || zero.CanUint():
		return schema{Type: "integer"}
	case zero.CanFloat():
		return schema{Type: "number"}
	default:
		panic(fmt.Sprintf("a tool's argument cannot be a %s", t))
	}
}

func (t *Tool) readDoc(doc string) {
	if example := exampleLines.FindStringSubmatch(doc); example != nil {
		t.example = strings.TrimSpace(example[1])
		doc = strings.TrimSuffix(doc, example[0])
	}
	for _, line := range argumentLine.FindAllStringSubmatch(doc, -1) {
		t.mustArgument(line[1]).schema.Description = strings.Join(strings.Fields(line[2]), " ")
	}
	t.description = strings.TrimSpace(argumentLine.ReplaceAllString(doc, ""))
}

// mustArgument is for names that a programmer wrote: a misspelt one must not go unnoticed.
func (t Tool) mustArgument(name string) *argument {
	i := slices.IndexFunc(t.arguments, func(a argument) bool { return a.name == name })
	if i < 0 {
		panic(fmt.Sprintf("tool %s has no argument %q", t.name, name))
	}
	return &t.arguments[i]
}

func (t Tool) shownArguments() []argument {
	return slices.DeleteFunc(slices.Clone(t.arguments), func(a argument) bool { return a.hidden && (a.shownIf == nil || !a.shownIf()) })
}

// schema lists the arguments in the struct's order, which is the order that models tend to write them in.
func (t Tool) schema() json.RawMessage {
	if t.rawSchema != nil {
		return t.rawSchema
	}
	var properties, required []string
	for _, argument := range t.shownArguments() {
		properties = append(properties, argument.property)
		if argument.required || argument.urged {
			required = append(required, argument.name)
		}
	}
	ending := "}}"
	if len(required) > 0 {
		ending = `},"required":["` + strings.Join(required, `","`) + `"]}`
	}
	return json.RawMessage(`{"type":"object","properties":{` + strings.Join(properties, ",") + ending)
}
