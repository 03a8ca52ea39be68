package schedule

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	numberWords = strings.Fields(`one two three four five six seven eight nine ten eleven twelve thirteen fourteen
		fifteen sixteen seventeen eighteen nineteen`)
	tensWords    = strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety")
	ordinalWords = strings.Fields(`first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
		thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth`)
	weekdayWords = strings.Fields("sunday monday tuesday wednesday thursday friday saturday")
	monthWords   = strings.Fields("january february march april may june july august september october november december")
)

// weekdayNamed reads "monday" or a usual short form of it.
func weekdayNamed(text string) (time.Weekday, bool) {
	switch text {
	case "tues", "weds", "thur", "thurs":
		text = text[:3]
	}
	i := indexOfName(weekdayWords, text)
	return time.Weekday(i), i >= 0
}

// monthNamed reads "march" or a usual short form of it.
func monthNamed(text string) (time.Month, bool) {
	if text == "sept" {
		text = text[:3]
	}
	i := indexOfName(monthWords, text)
	return time.Month(i + 1), i >= 0
}

func indexOfName(names []string, text string) int {
	return slices.IndexFunc(names, func(name string) bool { return text == name || text == name[:3] })
}

// wholeNumber reads digits alone, and few enough of them that no arithmetic overflows.
func wholeNumber(text string) (int, bool) {
	if text == "" || len(text) > 9 || strings.ContainsFunc(text, func(r rune) bool { return !isDigit(r) }) {
		return 0, false
	}
	n, err := strconv.Atoi(text)
	return n, err == nil
}

// takeNumber consumes a whole number in digits, or in words up to ninety-nine.
func (c *cursor) takeNumber() (int, bool) {
	text := c.peek(0).text
	if n, ok := wholeNumber(text); ok {
		c.pos++
		return n, true
	}
	return c.takeInWords(numberWords)
}

// takeInWords consumes one of small, which names 1, 2, 3 and so on, or tens with one of its first nine.
func (c *cursor) takeInWords(small []string) (int, bool) {
	if i := slices.Index(small, c.peek(0).text); i >= 0 {
		c.pos++
		return i + 1, true
	}
	tens := slices.Index(tensWords, c.peek(0).text)
	if tens < 0 {
		return 0, false
	}
	c.pos++
	n, afterTens := 20+10*tens, c.pos
	c.take("-")
	if i := slices.Index(small[:9], c.peek(0).text); i >= 0 {
		c.pos++
		return n + i + 1, true
	}
	c.pos = afterTens
	return n, true
}

// takeOrdinal consumes "3rd", "third" or "twenty-third".
func (c *cursor) takeOrdinal() (int, bool) {
	start := c.pos
	if n, ok := wholeNumber(c.peek(0).text); ok && c.peek(1).is("st", "nd", "rd", "th") {
		c.pos += 2
		return n, true
	}
	if c.take("thirtieth") {
		return 30, true
	}
	if n, ok := c.takeInWords(ordinalWords); ok && !c.peek(-1).is(tensWords...) {
		return n, true
	}
	c.pos = start
	return 0, false
}

// takeMonth consumes a month's name.
func (c *cursor) takeMonth() (time.Month, bool) {
	month, ok := monthNamed(c.peek(0).text)
	if ok {
		c.takeName()
	}
	return month, ok
}

// takeName consumes a month's or weekday's name, with the dot of a short form.
func (c *cursor) takeName() {
	short := len(c.peek(0).text) <= len("thurs") && !c.peek(0).is(monthWords...)
	c.pos++
	if short && c.peek(0).glued {
		c.take(".")
	}
}
