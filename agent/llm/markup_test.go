package llm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"errand/agent/llm"
	"errand/agent/llm/llmtest"
)

func TestMarkupIsStripped(t *testing.T) {
	for _, text := range []string{
		"<think>Use ``` here?</think>\n\nHello",
		"Hello<think>and then",
		"The template opened this thought.\n</think>\nHello",
		"The template opened this, with a stray ``` in it.\n</think>\nHello",
		"[THINK]hm[/THINK]Hello</s>",
		"<|im_start|>assistant\nHello<|im_end|>\n<|im_start|>user\nThanks",
		"<|start_header_id|>assistant<|end_header_id|>Hello<|eot_id|>",
		"<start_of_turn>model\nHello<end_of_turn>",
		"<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>Hello<|return|>",
		"Hello<｜tool▁calls▁begin｜>function<｜tool▁sep｜>Look{}<｜tool▁calls▁end｜><｜end▁of▁sentence｜>",
		`<tool_call>{"name":"Shell"}</tool_call><tool_response>done</tool_response>Hello`,
		`Hello<tool_call>{"name":"Lo`,
	} {
		assert.Equal(t, "Hello", llm.StripMarkup(text), text)
	}
}

func TestProseAndCodeStay(t *testing.T) {
	for _, text := range []string{
		"Qwen writes:\n```xml\n<think>hm</think><tool_call>{\"name\":\"Look\"}</tool_call>\n```\nThat is all.",
		"Nested:\n````md\n```\n<think>hm</think>\n```\n````",
		"Unclosed:\n```\n<|im_start|>user",
		"1. In a list:\n   ~~~\n   <think>\n   ~~~",
		"The `<think>` tag and `<|im_end|>` are tokens.",
		"a <| b |> c, 1 < 2, <b>bold</b>, <s>old</s> new",
		"Now 5, was <s>6</s>",
		`{"name":"Ada"}`,
	} {
		assert.Equal(t, text, llm.StripMarkup(text))
	}
}

func TestACallAfterARemarkIsACallUnlessItIsCode(t *testing.T) {
	eachAPI(t, func(t *testing.T, server *llmtest.Server, config llm.Config) {
		const call = `{"name":"Look","arguments":{"at":"x"}}`
		for text, want := range map[string]int{"I will look:\n\n" + call: 1, "Like this:\n```\n" + call + "\n```": 0, "Ada:\n" + `{"name":"Ada"}`: 0, `Ada {"at":"x"}`: 0} {
			server.Script(llmtest.Say(text))
			assert.Len(t, complete(t, modelOf(config, "test")).Message.Calls, want, text)
		}
	})
}

func TestCallsWrittenAsTextBecomeCalls(t *testing.T) {
	eachAPI(t, func(t *testing.T, server *llmtest.Server, config llm.Config) {
		const call, arguments = `{"name":"Look","arguments":{"at":"x"}}`, `{"at":"x"}`
		model := modelOf(config, "test")
		for text, want := range map[string][]string{
			"<tool_call>\n" + call + "\n</tool_call>":               {arguments},
			"<tool_call>" + call + "</tool_call><tool_call>" + call: {arguments, arguments},
			"[TOOL_CALLS][" + call + "," + call + "]":               {arguments, arguments},
			"[TOOL_CALLS]Look[ARGS]" + arguments:                    {arguments},
			"<function=Look>" + arguments + "</function>":           {arguments},
			"Look " + arguments:                                     {arguments},
			call:                                                    {arguments},

			`{"name":"Look","arguments":` + "\n" + arguments + "}":                                     {arguments},
			`<|python_tag|>{"name":"Look","parameters":{"at":"x"}}`:                                    {arguments},
			"<tool_call>\n<function=Look>\n<parameter=at>\nx\n</parameter>\n</function>\n</tool_call>": {arguments},
			`<tool_call>{"name":"Look","arguments":{"at":"</tool_call>"}}</tool_call>`:                 {`{"at":"</tool_call>"}`},
			`<tool_call>{"name":"Look","arguments":{"at":"x"},</tool_call>`:                            {`{"name":"Look","arguments":{"at":"x"},`},
			`<tool_call>{"name":"Shell","arguments":{}}</tool_call>`:                                   nil,
			"<think><tool_call>" + call + "</tool_call></think>":                                       nil,
		} {
			server.Script(llmtest.Say(text))
			message := complete(t, model).Message
			var got []string
			for _, call := range message.Calls {
				got = append(got, call.Arguments)
			}
			assert.Equal(t, want, got, text)
			assert.Empty(t, message.Text, text)
			complete(t, model, message)
		}
	})
}
