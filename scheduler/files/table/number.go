package table

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/currency"
)

const longestNumber = 60 // bytes, with its sign and currency

func isNumber(cell string) bool { return readNumber(cell).valid() }

// readNumber reads an amount with a decimal point, and with a decimal comma.
func readNumber(cell string) readings {
	from, to := strings.IndexFunc(cell, isDigit), strings.LastIndexFunc(cell, isDigit)+1
	if from < 0 || len(cell) > longestNumber {
		return readings{}
	}
	if from > 0 && strings.ContainsRune(".,", rune(cell[from-1])) && !strings.ContainsFunc(cell[:from], unicode.IsLetter) { // .5, but not Rs.5
		from--
	}
	sign, unit, ok := undress(cell[:from], cell[to:])
	if !ok {
		return readings{}
	}
	figures, exponent := cell[from:to], ""
	if at := strings.IndexAny(figures, "eE"); at > 0 {
		if power, err := strconv.Atoi(figures[at+1:]); err != nil || power < -40 || power > 40 {
			return readings{}
		}
		figures, exponent = figures[:at], figures[at:]
	}
	read := readings{unit: unit}
	for w, point := range []string{".", ","} {
		whole, fraction, pointed := strings.Cut(figures, point)
		if whole, ok = ungroup(whole); ok && allDigits(fraction) {
			if pointed {
				whole += "." + fraction
			}
			read.as[w] = sign + whole + exponent
		}
	}
	return read
}

// undress reads what stands around an amount's figures: a sign or parentheses, and a currency or "%".
func undress(before, after string) (sign, unit string, ok bool) {
	if before == "" && after == "" {
		return "", "", true
	}
	after = strings.TrimPrefix(strings.TrimPrefix(after, ",-"), ".-") // no cents, not a minus
	signs := ""
	isSign := func(r rune) bool {
		if strings.ContainsRune("-−–+()", r) {
			signs += string(r)
			return true
		}
		return unicode.IsSpace(r)
	}
	around := append(strings.FieldsFunc(before, isSign), strings.FieldsFunc(after, isSign)...)
	// A code joined by a dash, as in ALL-17, is more likely an id.
	if len(around) > 2 || slices.ContainsFunc(around, func(word string) bool {
		return !isUnit(word) || len(word) == 3 && allLetters(word) && before == word+"-"
	}) {
		return "", "", false
	}
	switch unit = strings.Join(around, " "); signs {
	case "", "+":
		return "", unit, true
	case "-", "−", "–":
		return "-", unit, true
	}
	return "-", unit, signs == "()" && strings.Contains(before, "(") && strings.Contains(after, ")")
}

func isUnit(word string) bool {
	if _, err := currency.ParseISO(word); err == nil && word == strings.ToUpper(word) {
		return true
	}
	if sign := []rune(strings.TrimLeft(word, "ABCHKMNRSTUXZ")); len(sign) == 1 && unicode.Is(unicode.Sc, sign[0]) { // €, US$, R$
		return true
	}
	return slices.Contains([]string{"%", "kč", "zł", "kr", "ft", "fr", "lei", "лв", "руб", "грн", "rs", "rp", "tl", "円", "元"}, strings.ToLower(strings.TrimSuffix(word, ".")))
}

// ungroup removes the marks between thousands, if they stand where thousands or lakhs are.
func ungroup(whole string) (string, bool) {
	at := strings.IndexFunc(whole, func(r rune) bool { return !isDigit(r) })
	if at < 0 {
		return whole, true
	}
	mark := []rune(whole[at:])[0]
	if !strings.ContainsRune(".,'’ \u00a0\u202f\u2009", mark) || at == 0 || at > 3 || whole[0] == '0' {
		return "", false
	}
	groups := strings.Split(whole, string(mark))
	for i, group := range groups[1:] {
		if lakhs := mark == ',' && len(group) == 2 && i+2 < len(groups); !allDigits(group) || len(group) != 3 && !lakhs {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func allDigits(text string) bool { return strings.TrimFunc(text, isDigit) == "" }

func allLetters(text string) bool { return strings.TrimFunc(text, unicode.IsLetter) == "" }
