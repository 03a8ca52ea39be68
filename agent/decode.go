package agent

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// decode fills the struct args from what a model wrote, and forgives whatever has only one reading.
func (t Tool) decode(text string, args reflect.Value) error {
	object := gjson.Parse(text)
	if !json.Valid([]byte(text)) || !object.IsObject() {
		return Mistakef("The arguments are not a valid JSON object.")
	}
	given := map[string]bool{}
	var problems []string
	for key, value := range object.ForEach {
		if absent(value) {
			continue
		}
		i := slices.IndexFunc(t.arguments, func(a argument) bool { return sameName(a.name, key.Str) })
		if i < 0 {
			if !t.lenient {
				problems = append(problems, t.unknownArgument(key.Str))
			}
			continue
		}
		argument := t.arguments[i]
		field := args.FieldByIndex(argument.index)
		decoded, ok := convert(value, field.Type())
		switch {
		case !ok:
			problems = append(problems, "`"+argument.name+"` must be "+argument.schema.inWords()+".")
		case decoded.IsZero() && field.Kind() != reflect.Bool: // such as "0" for a number
			continue
		case given[argument.name] && !reflect.DeepEqual(field.Interface(), decoded.Interface()):
			problems = append(problems, "`"+argument.name+"` is given twice.")
		default:
			field.Set(decoded)
		}
		given[argument.name] = true
	}
	for _, argument := range t.arguments {
		if argument.required && !given[argument.name] {
			problems = append(problems, "`"+argument.name+"` is required.")
		}
	}
	if len(problems) > 0 {
		return &Mistake{Reason: strings.Join(problems[:min(len(problems), maxProblems)], " ")}
	}
	return nil
}

// maxProblems bounds how much is said about one call.
const maxProblems = 4

func (t Tool) unknownArgument(name string) string {
	var known []string
	for _, argument := range t.shownArguments() {
		known = append(known, argument.name)
	}
	return "There is no argument `" + name + "` (known: " + listed(known) + ")."
}

func listed(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}

// sameName ignores letter case and separators, so stop_when is stopWhen.
func sameName(a, b string) bool {
	bare := func(name string) string { return strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", "") }
	return strings.EqualFold(bare(a), bare(b))
}

// absent reports whether value is what a model writes for an argument that it does not mean to give.
func absent(value gjson.Result) bool {
	switch value.Type {
	case gjson.String:
		return strings.TrimSpace(value.Str) == ""
	case gjson.Number:
		return value.Num == 0
	case gjson.JSON:
		for _, element := range value.ForEach {
			if !absent(element) {
				return false
			}
		}
		return true
	default:
		return value.Type == gjson.Null
	}
}

// convert reads value as the type to. A pointer stays nil unless it would point at a value, which false is.
func convert(value gjson.Result, to reflect.Type) (_ reflect.Value, ok bool) {
	result := reflect.New(to).Elem()
	text := strings.TrimSpace(value.String())
	switch to.Kind() {
	case reflect.Pointer:
		target, ok := convert(value, to.Elem())
		if ok && (!target.IsZero() || target.Kind() == reflect.Bool) {
			result.Set(target.Addr())
		}
		return result, ok
	case reflect.Slice:
		if list := gjson.Parse(text); list.IsArray() && gjson.Valid(text) { // also one that came in quotes
			value = list
		}
		for _, element := range slices.DeleteFunc(value.Array(), absent) {
			converted, ok := convert(element, to.Elem())
			if !ok {
				return result, false
			}
			result.Set(reflect.Append(result, converted))
		}
		return result, true
	case reflect.String:
		result.SetString(value.String())
		return result, value.Type == gjson.String || value.Type == gjson.Number
	case reflect.Bool:
		truth, err := strconv.ParseBool(strings.ToLower(text))
		result.SetBool(truth)
		return result, err == nil
	default:
		if whole, fraction, _ := strings.Cut(text, "."); strings.Trim(fraction, "0") == "" {
			text = whole
		}
		return result, json.Unmarshal([]byte(text), result.Addr().Interface()) == nil
	}
}

func (s schema) inWords() string {
	switch s.Type {
	case "array":
		return "a list of " + s.Items.Type + "s"
	case "boolean":
		return "true or false"
	case "integer":
		return "a whole number"
	default:
		return "a " + s.Type
	}
}
