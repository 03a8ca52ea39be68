package agent_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"errand/agent"
	"errand/agent/llm/llmtest"
)

type ending struct {
	Times    int    `json:"times,omitempty"`
	StopWhen string `json:"stopWhen,omitempty"`
}

type jobArgs struct {
	Schedule string `json:"schedule"`
	ending
	Enabled *bool    `json:"enabled,omitempty"`
	Quiet   bool     `json:"quiet,omitempty"`
	Name    *string  `json:"name,omitempty"`
	Limit   *int     `json:"limit,omitempty"`
	Keys    []string `json:"keys,omitempty"`
}

const jobDoc = "Add a job.\nIt repeats.\n\n" +
	"- `schedule`: when, such as\n  \"daily 07:30\"\n" +
	"- `times`: how often\n\n" +
	`Example: {"schedule": "every 1h"}`

// callJobTool has the model call the tool once. It returns what the tool got, if it ran, and the requests.
func callJobTool(t *testing.T, adapt func(agent.Tool) agent.Tool, arguments string) (got *jobArgs, _ []llmtest.Request) {
	tool := agent.NewTool("Add", jobDoc, func(_ context.Context, args jobArgs) (agent.Result, error) {
		got = &args
		if args.Schedule == "never" {
			return agent.Result{}, agent.Mistakef("%q never fires.", args.Schedule)
		}
		return agent.Result{Text: "saved"}, nil
	})
	loop, server := newLoop(t, 8192, adapt(tool))
	server.Script(llmtest.Call("Add", arguments))
	mustRun(t, loop)
	return got, server.Requests()
}

func asMade(tool agent.Tool) agent.Tool { return tool }

func TestArgumentsAreReadLeniently(t *testing.T) {
	for arguments, want := range map[string]jobArgs{
		`{"schedule":"1h","times":0,"stopWhen":"","enabled":null,"name":" ","limit":0,"keys":[],"at":"","every":0,"cron":null,"more":{}}`: {Schedule: "1h"},
		`{"schedule":"1h","times":"0","limit":"0","keys":[""],"name":0}`:                                                                  {Schedule: "1h"},

		`{"schedule":"1h","enabled":false}`:                    {Schedule: "1h", Enabled: new(false)},
		`{"schedule":"1h","enabled":"False","quiet":"true"}`:   {Schedule: "1h", Enabled: new(false), Quiet: true},
		`{"schedule":"1h","times":"3","limit":3.0}`:            {Schedule: "1h", ending: ending{Times: 3}, Limit: new(3)},
		`{"schedule":9007199254740993,"name":"none"}`:          {Schedule: "9007199254740993", Name: new("none")},
		`{"Schedule":"1h","stop_when":"null","schedule":"1h"}`: {Schedule: "1h", ending: ending{StopWhen: "null"}},
		`{"schedule":"1h","keys":"a, b"}`:                      {Schedule: "1h", Keys: []string{"a, b"}},
		`{"schedule":"1h","keys":"[draft] a"}`:                 {Schedule: "1h", Keys: []string{"[draft] a"}},
		`{"schedule":"1h","keys":"[\"a\", 7]"}`:                {Schedule: "1h", Keys: []string{"a", "7"}},
		`"{\"schedule\":\"1h\"}"`:                              {Schedule: "1h"},
	} {
		got, _ := callJobTool(t, asMade, arguments)
		assert.Equal(t, &want, got, arguments)
	}
}

func TestAMistakeNamesItsCauseWithTheExample(t *testing.T) {
	for arguments, want := range map[string]string{
		``:                                  "`schedule` is required.",
		`{"schedule":""}`:                   "`schedule` is required.",
		`{"schedule":"1h"`:                  "The arguments are not a valid JSON object.",
		`["1h"]`:                            "The arguments are not a valid JSON object.",
		`{"schedule":{"every":"1h"}}`:       "`schedule` must be a string.",
		`{"times":2.5}`:                     "`times` must be a whole number. `schedule` is required.",
		`{"schedule":"1h","times":1e30}`:    "`times` must be a whole number.",
		`{"schedule":"1h","quiet":"maybe"}`: "`quiet` must be true or false.",
		`{"schedule":"1h","keys":[[1]]}`:    "`keys` must be a list of strings.",
		`{"schedule":"1h","Schedule":"2h"}`: "`schedule` is given twice.",
		`{"schedule":"1h","at":"9:00"}`:     "There is no argument `at` (known: schedule, times, stopWhen, enabled, quiet, name, limit, keys).",
		`{"schedule":"never"}`:              `"never" never fires.`,
	} {
		got, requests := callJobTool(t, asMade, arguments)
		assert.Equal(t, "Error: "+want+"\nExample: {\"schedule\": \"every 1h\"}", requests[1].Last().Text, arguments)
		assert.Equal(t, arguments == `{"schedule":"never"}`, got != nil, arguments)
	}
}

func TestALenientToolIgnoresUnknownArguments(t *testing.T) {
	got, _ := callJobTool(t, agent.Tool.Lenient, `{"schedule":"1h","chat":"-100"}`)
	assert.Equal(t, &jobArgs{Schedule: "1h"}, got)
}

func TestTheSchemaIsCompactAndHiddenArgumentsStillArrive(t *testing.T) {
	got, requests := callJobTool(t, func(tool agent.Tool) agent.Tool {
		_ = tool.Without("times") // leaves tool as it is
		return tool.Without("stopWhen", "quiet", "name", "limit")
	}, `{"schedule":"1h","limit":2}`)

	assert.Equal(t, &jobArgs{Schedule: "1h", Limit: new(2)}, got)
	function := gjson.Get(requests[0].Body, "tools.0.function")
	assert.Equal(t, "Add a job.\nIt repeats.", function.Get("description").Str)
	assert.Equal(t, `{"type":"object","properties":{`+
		`"schedule":{"type":"string","description":"when, such as \"daily 07:30\""},`+
		`"times":{"type":"integer","description":"how often"},`+
		`"enabled":{"type":"boolean"},`+
		`"keys":{"type":"array","items":{"type":"string"}}`+
		`},"required":["schedule"]}`, function.Get("parameters").Raw)
}

func TestAMisspeltArgumentNameIsABug(t *testing.T) {
	run := func(context.Context, textArgs) (agent.Result, error) { return agent.Result{}, nil }
	require.PanicsWithValue(t, `tool Say has no argument "txet"`, func() { agent.NewTool("Say", "- `txet`: what", run) })
	require.Panics(t, func() { agent.NewTool("Say", "", run).Without("txet") })
}
