package llm

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// markup finds the next thing in a model's text that is not plain prose. The group that matches says what it is.
var markup = regexp.MustCompile(strings.Join([]string{
	"(?P<fence>(?m:^)[ \t]*(?:```+|~~~+)[^`\n]*\n)",
	"(?P<code>`[^`\n]+`)",
	`(?P<call><tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>)`,
	`(?P<xmlCall><function=[\w-]+>)`,
	`(?P<thoughtEnd></think(?:ing)?>)`,
	`(?P<drop>` + strings.Join([]string{
		// Blocks, closed or not: thoughts, made-up results, calls in a template's own notation.
		`<think(?:ing)?>(?s:.*?)(?:</think(?:ing)?>|$)`,
		`\[THINK\](?s:.*?)(?:\[/THINK\]|$)`,
		`<tool_response>(?s:.*?)(?:</tool_response>|$)`,
		`<\|channel\|>(?:analysis|commentary)(?s:.*?)(?:<\|(?:end|call)\|>|$)`,
		`<[|｜]tool[_▁]calls[_▁](?:section_)?begin[|｜]>(?s:.*?)(?:<[|｜]tool[_▁]calls[_▁](?:section_)?end[|｜]>|$)`,
		// The model going on to write the next turn itself.
		`(?:<\|im_start\|>|<\|start_header_id\|>|<start_of_turn>)(?:user|system)(?s:.*)`,
		// Single tokens, some with the word that belongs to them.
		`(?:<\|(?:im_start|start_header_id|start|channel)\|>|<start_of_turn>)(?:assistant|model|final)?`,
		`<[|｜][\w▁]+[|｜]>|<end_of_turn>|</tool_call>|\[/?INST\]`,
	}, "|") + `)`,
}, "|"))

var (
	xmlCall      = regexp.MustCompile(`(?s)^<function=([\w-]+)>(.*?)(?:</function>|$)`)
	xmlParameter = regexp.MustCompile(`(?s)<parameter=([\w-]+)>(.*?)</parameter>`)
	namedCall    = regexp.MustCompile(`^([\w-]+)(?:\[ARGS\]| )?\{`)
)

// StripMarkup removes thoughts, chat-template tokens and written-out tool calls from text, outside Markdown code.
// A Response's text has been through it already; a call's arguments have not.
func StripMarkup(text string) string {
	prose, _ := splitMarkup(text, nil)
	return prose
}

// splitMarkup separates a model's prose from its markup, and returns the calls to tools that it wrote as text.
func splitMarkup(text string, tools []ToolSpec) (string, []Call) {
	var prose strings.Builder
	var calls []Call
	for strings.ContainsAny(text, "<[") { // all markup has one, and the search is slow
		match := markup.FindStringSubmatchIndex(text)
		if match == nil {
			break
		}
		is := func(group string) bool { return match[2*markup.SubexpIndex(group)] >= 0 }
		prose.WriteString(text[:match[0]])
		found, rest := text[match[0]:match[1]], text[match[1]:]
		var written []Call
		switch {
		case is("fence"):
			end := fenceEnd(found, rest)
			prose.WriteString(found + rest[:end])
			rest = rest[end:]
		case is("code"):
			prose.WriteString(found)
		case is("call"):
			written, rest = readCalls(rest)
		case is("xmlCall"):
			written, rest = readCalls(found + rest)
		case is("thoughtEnd"): // the template opened the thought, so all so far was part of it
			prose.Reset()
			calls = nil
		}
		calls, text = append(calls, written...), rest
	}
	if !strings.Contains(prose.String()+text, "<s>") { // else it closes struck-out text
		text = strings.TrimSuffix(strings.TrimRight(text, " \n"), "</s>")
	}
	text = strings.TrimSpace(prose.String() + text)

	unknown := func(call Call) bool {
		return !slices.ContainsFunc(tools, func(tool ToolSpec) bool { return tool.Name == call.Name })
	}
	// A small model may answer in the notation of the prompt's examples: a tool's name, then its arguments.
	if match := namedCall.FindStringSubmatch(text); match != nil && !unknown(Call{Name: match[1]}) {
		written, rest := readCalls(text)
		text, calls = strings.TrimSpace(rest), append(calls, written...)
	}
	// Llama writes a call with no marker at all, and smaller models put a remark before it.
	for _, start := range []int{0, max(strings.LastIndex(text, "\n{"), 0)} {
		if written := strings.TrimSpace(text[start:]); isObject(written) && !unknown(jsonCall(gjson.Parse(written))) {
			text, calls = strings.TrimSpace(text[:start]), append(calls, jsonCall(gjson.Parse(written)))
			break
		}
	}
	if calls = slices.DeleteFunc(calls, unknown); len(calls) == 0 {
		return text, nil
	}
	return text, calls
}

// fenceEnd returns the length of the code block at the start of text, which the line opening began.
func fenceEnd(opening, text string) int {
	opening = strings.TrimSpace(opening)
	fence := strings.TrimSuffix(opening, strings.TrimLeft(opening, opening[:1]))
	if end := strings.Index(text, fence); end >= 0 {
		return end + len(fence)
	}
	return len(text)
}

// readCalls reads the calls at the start of text, in the notations of Hermes, Qwen Coder and Mistral.
func readCalls(text string) (calls []Call, rest string) {
	text = strings.TrimSpace(text)
	if match := xmlCall.FindStringSubmatch(text); match != nil {
		return []Call{{Name: match[1], Arguments: xmlArguments(match[2])}}, text[len(match[0]):]
	}
	if match := namedCall.FindStringSubmatch(text); match != nil {
		arguments, rest := cutJSON(text[len(match[0])-1:])
		return []Call{{Name: match[1], Arguments: arguments}}, rest
	}
	written, rest := cutJSON(text)
	for _, object := range gjson.Parse(written).Array() {
		call := jsonCall(object)
		if !json.Valid([]byte(written)) {
			call.Arguments = written // so that the model is told, and no half-read call runs
		}
		calls = append(calls, call)
	}
	return calls, rest
}

// cutJSON cuts text after its first JSON value or, if that is broken, where the call ends.
func cutJSON(text string) (value, rest string) {
	var raw json.RawMessage
	if json.NewDecoder(strings.NewReader(text)).Decode(&raw) == nil {
		return string(raw), text[len(raw):]
	}
	value, rest, _ = strings.Cut(text, "</tool_call>")
	return value, rest
}

func jsonCall(object gjson.Result) Call {
	return Call{Name: object.Get("name").Str, Arguments: cmp.Or(object.Get("arguments").String(), object.Get("parameters").String())}
}

func xmlArguments(body string) string {
	parameters := xmlParameter.FindAllStringSubmatch(body, -1)
	if parameters == nil {
		return body // Llama puts JSON there
	}
	arguments := map[string]string{}
	for _, parameter := range parameters {
		arguments[parameter[1]] = strings.TrimSpace(parameter[2])
	}
	encoded, _ := json.Marshal(arguments) // strings always encode
	return string(encoded)
}
