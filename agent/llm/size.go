package llm

import (
	"regexp"
	"strconv"
)

// largestSmall is the most parameters of a small model, in billions.
const largestSmall = 4

// parameters finds a size in a model's name, as in "qwen3:1.7b", "SmolLM2-360M" or "gemma-3n-E2B".
// It skips the "A3B" of "30B-A3B" and the "7B" of "8x7B", which count only a part.
var parameters = regexp.MustCompile(`(?i)(?:^|[^\pL\d.])e?(\d+(?:\.\d+)?b|\d{3}m)(?:$|[^\pL\d])`)

// IsSmall reports whether a model's name says that it has at most 4B parameters.
func IsSmall(name string) bool {
	match := parameters.FindStringSubmatch(name)
	if match == nil {
		return false
	}
	size, unit := match[1][:len(match[1])-1], match[1][len(match[1])-1]
	count, _ := strconv.ParseFloat(size, 64) // the pattern has seen to its form
	return unit == 'm' || unit == 'M' || count <= largestSmall
}
