package watch

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"errand/scheduler/fetch"

	"github.com/itchyny/gojq"
)

const (
	maxJSONOutput = 32 << 20
	maxJSONDepth  = 200
	maxPath       = 200
)

func isJSONFeed(text string) bool {
	var feed struct{ Version string }
	return strings.Contains(text, "jsonfeed.org") && json.Unmarshal([]byte(text), &feed) == nil && strings.Contains(feed.Version, "jsonfeed.org")
}

// compileJQ gives the program no environment, input or modules.
func compileJQ(selector string) (*gojq.Code, error) {
	query, err := gojq.Parse(selector)
	if err != nil {
		return nil, err
	}
	return gojq.Compile(query)
}

// jsonLines renders the selected values: compactly for a reader, and for comparing as a line for
// each leaf, with keys in order.
func jsonLines(ctx context.Context, doc *document, forReading bool) ([]line, error) {
	decoder := json.NewDecoder(strings.NewReader(doc.text))
	decoder.UseNumber()
	var values []any
	for { // more than one in JSON Lines
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fetch.Errorf("the JSON is broken: %.200s", err)
		}
		values = append(values, value)
	}
	if doc.selector != "" {
		var err error
		if values, err = selectJSON(ctx, doc.selector, values); err != nil {
			return nil, err
		}
	} else if !forReading && roomAfter(values, maxJSONOutput, 0) < 0 {
		return nil, fetch.Errorf("the JSON has too many values or levels to compare; add a selector for the part that matters")
	}
	if !slices.ContainsFunc(values, func(v any) bool { return v != nil }) {
		if doc.selector == "" {
			return nil, fetch.Errorf("the JSON is empty: it is only null")
		}
		return nil, fetch.Errorf("the selector %.100q matches nothing in the JSON", doc.selector)
	}
	var lines []line
	for _, value := range values {
		if forReading {
			lines = append(lines, line{text: compact(value)})
		} else {
			lines = flatten(lines, itemName(value), value)
		}
	}
	return lines, nil
}

func selectJSON(ctx context.Context, selector string, inputs []any) ([]any, error) {
	code, err := compileJQ(selector)
	if err != nil {
		return nil, fetch.Errorf("the address gives JSON, and the selector %.100q is not valid jq: %.100s", selector, err)
	}
	var values []any
	room := maxJSONOutput
	for _, input := range inputs {
		results := code.RunWithContext(ctx, input)
		for value, ok := results.Next(); ok; value, ok = results.Next() {
			if ctx.Err() != nil {
				return nil, overBudget("the selector", maxHeapGrowth)
			}
			if err, failed := value.(error); failed {
				return nil, fetch.Errorf("the selector %.100q failed on the JSON: %.200s", selector, err)
			}
			if room = roomAfter(value, room, 0); room < 0 {
				return nil, fetch.Errorf("the selector gives more than the limit of %d MB, or of %d levels", maxJSONOutput>>20, maxJSONDepth)
			}
			values = append(values, value)
		}
	}
	return values, nil
}

// roomAfter takes a value's rough size from room. It stops early, because values share their parts
// and may be far larger in print than in memory.
func roomAfter(value any, room, depth int) int {
	if room -= 16; room < 0 || depth > maxJSONDepth {
		return -1
	}
	switch v := value.(type) {
	case string:
		room -= len(v)
	case []any:
		for _, item := range v {
			room = roomAfter(item, room, depth+1)
		}
	case map[string]any:
		for key, item := range v {
			room = roomAfter(item, room-len(key), depth+1)
		}
	}
	return room
}

// flatten appends lines such as `items[Kettle].price: 39`. Naming an item, and not numbering it,
// says what changed and keeps an insertion from changing every line below.
func flatten(lines []line, path string, value any) []line {
	if len(path) > maxPath {
		path = "…" + strings.ToValidUTF8(path[len(path)-maxPath/2:], "")
	}
	before := len(lines)
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			lines = flatten(lines, strings.TrimPrefix(path+"."+oneLine(key), "."), v[key])
		}
	case []any:
		if holdsOnlyScalars(v) && len(v) <= 10 {
			break
		}
		for i, item := range v {
			name := itemName(item)
			if name == "" && isScalar(item) {
				name = "[]"
			} else if name == "" {
				name = "[" + strconv.Itoa(i) + "]"
			}
			lines = flatten(lines, path+name, item)
		}
	case json.Number: // 39.50 is 39.5
		if strings.Contains(string(v), ".") && !strings.ContainsAny(string(v), "eE") {
			value = json.Number(strings.TrimSuffix(strings.TrimRight(string(v), "0"), "."))
		}
	}
	if len(lines) > before {
		return lines
	}
	if path != "" {
		path += ": "
	}
	return append(lines, line{text: path + compact(value)})
}

func isScalar(value any) bool {
	kind := gojq.TypeOf(value)
	return kind != "object" && kind != "array"
}

func holdsOnlyScalars(values []any) bool {
	return !slices.ContainsFunc(values, func(v any) bool { return !isScalar(v) })
}

// itemName returns "[Kettle]" for an object that names itself so, and otherwise "".
func itemName(value any) string {
	object, _ := value.(map[string]any)
	for _, key := range []string{"name", "title", "symbol", "sku", "slug", "key", "id"} {
		switch name := object[key].(type) {
		case string:
			return "[" + clip(oneLine(name), 40) + "]"
		case json.Number:
			return "[" + clip(string(name), 40) + "]"
		}
	}
	return ""
}

func compact(value any) string {
	text, _ := gojq.Marshal(value) // never fails on what the decoder and gojq produce
	return string(text)
}

// isVolatileField reports whether a flattened line is about the request and not about the data.
func isVolatileField(text string) bool {
	path, _, _ := strings.Cut(text, ": ")
	key := strings.ToLower(path[strings.LastIndexByte(path, '.')+1:])
	switch strings.ReplaceAll(strings.ReplaceAll(key, "_", ""), "-", "") {
	case "requestid", "traceid", "correlationid", "nonce", "csrf", "csrftoken", "xsrftoken",
		"generatedat", "servertime", "generationtimems":
		return true
	}
	return false
}
