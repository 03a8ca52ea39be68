package llm

import (
	"unicode"
	"unicode/utf8"
)

const (
	framingTokens      = 6   // what a chat template puts around a message or a call
	toolTokens         = 15  // and around a tool's definition
	toolPreambleTokens = 100 // its instructions on how to call tools
)

// class is what a tokenizer sees in a character.
type class uint8

const (
	other class = iota
	space
	digit
	sign
	lower
	upper
	letter // beyond ASCII
)

var asciiClasses = func() (classes [utf8.RuneSelf]class) {
	for r := range classes {
		classes[r] = classOf(rune(r))
	}
	return classes
}()

func classOf(r rune) class {
	switch {
	case r == ' ':
		return space
	case unicode.IsLetter(r) && r >= utf8.RuneSelf:
		return letter
	case unicode.IsLower(r):
		return lower
	case unicode.IsUpper(r):
		return upper
	case unicode.IsDigit(r):
		return digit
	case unicode.IsPunct(r) || unicode.IsSymbol(r):
		return sign
	}
	return other
}

// EstimateTokens guesses how many tokens text takes, and errs on the high side.
func EstimateTokens(text string) int {
	var halves, run int // half tokens; length of the current run of letters or of punctuation
	var previous, current class
	for _, r := range text {
		if previous = current; r >= utf8.RuneSelf {
			current, run, halves = classOf(r), 0, halves+nonASCIIHalves(r)
			continue
		}
		if current, run = asciiClasses[r], run+1; !sameRun(previous, current) {
			run = 0
		}
		switch {
		case current == space: // joins the word after it
		case current == digit && previous == space:
			halves += 4
		case current == digit:
			halves += 2
		case current < lower || run >= 12: // so long a word is likely an identifier
			halves += 2 * (1 - run%2)
		case run%5 == 0:
			halves += 2
		}
	}
	return max((halves+1)/2, (2*len(text)+6)/7) // never more than 3.5 bytes a token
}

// sameRun reports whether a tokenizer is likely to keep two neighbours in one token.
func sameRun(a, b class) bool {
	return a == b && a >= sign || a == upper && b == lower
}

func nonASCIIHalves(r rune) int {
	switch size := utf8.RuneLen(r); {
	case unicode.Is(unicode.Cyrillic, r):
		return 1
	case size == utf8.UTFMax: // emoji and rare scripts fall back to bytes
		return 6
	default:
		return size
	}
}

// Tokens estimates how much of a context the message takes.
func (m Message) Tokens() int {
	tokens := framingTokens + EstimateTokens(m.Text)
	for _, call := range m.Calls {
		tokens += 2*framingTokens + EstimateTokens(call.Name) + EstimateTokens(call.Arguments)
	}
	if m.State != nil {
		tokens += m.State.Tokens
	}
	return tokens
}

// Tokens estimates how much of a context the request takes.
func (r Request) Tokens() int {
	tokens := 0
	for _, message := range r.Messages {
		tokens += message.Tokens()
	}
	if len(r.Tools) > 0 {
		tokens += toolPreambleTokens
	}
	for _, tool := range r.Tools {
		tokens += toolTokens + EstimateTokens(tool.Name) + EstimateTokens(tool.Description) + EstimateTokens(string(tool.Schema))
	}
	return tokens
}
