package llm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"errand/agent/llm"
)

func TestOnlyANameThatStatesASmallSizeIsSmall(t *testing.T) {
	for _, name := range []string{"qwen3:1.7b", "SmolLM3-3B", "local/llama3.2:3b-instruct-q4_K_M", "Qwen3-4B-Instruct-2507", "gemma-3n-E2B", "SmolLM2-360M"} {
		assert.True(t, llm.IsSmall(name), name)
	}
	for _, name := range []string{"", "gpt-5-mini", "qwen3:8b", "qwen3:14b", "Qwen3-30B-A3B", "mixtral-8x7b", "Qwen2.5-7B-Instruct-1M", "llama-3.1-405b", "big-4bit", "Hunyuan-A13B"} {
		assert.False(t, llm.IsSmall(name), name)
	}
}
