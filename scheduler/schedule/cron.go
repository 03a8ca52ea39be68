package schedule

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/adhocore/gronx"
)

// cronField is a field's position as gronx counts them, where 0 is the seconds.
type cronField int

const (
	minuteField cronField = iota + 1
	hourField
	dayField
	monthField
	weekdayField
)

const cronExample = `try "0 9 * * 1-5" (minute, hour, day of month, month, weekday)`

func (f cronField) name() string {
	return [...]string{"", "minute", "hour", "day of month", "month", "weekday"}[f]
}

func (f cronField) bounds() (low, high int) {
	return [...]int{0, 0, 0, 1, 1, 0}[f], [...]int{0, 59, 23, 31, 12, 7}[f]
}

// cron is a five-field expression. gronx decides what each field matches, but sees only items that
// were checked here, and only wall times: its own validation is lax, and its search errs at clock changes.
type cron struct {
	text   string
	fields [weekdayField + 1]string // in the plainest form that gronx takes

	minutes, hours []int
	times          []time.Duration
}

func newCron(fields []string) (*cron, error) {
	c := &cron{text: strings.ToUpper(strings.Join(fields, " "))}
	for i, text := range fields {
		f := cronField(i + 1)
		items := strings.Split(text, ",")
		for j, item := range items {
			var ok bool
			if items[j], ok = f.check(item); !ok {
				low, high := f.bounds()
				return nil, fmt.Errorf("%q is not a cron %s (%d-%d); %s", item, f.name(), low, high, cronExample)
			}
		}
		c.fields[f] = strings.Join(items, ",")
	}
	c.minutes = c.values(minuteField, 0, 59, func(n int) time.Time { return time.Time{}.Add(time.Duration(n) * time.Minute) })
	c.hours = c.values(hourField, 0, 23, func(n int) time.Time { return time.Time{}.Add(time.Duration(n) * time.Hour) })
	c.times = make([]time.Duration, 0, len(c.hours)*len(c.minutes))
	for _, hour := range c.hours {
		for _, minute := range c.minutes {
			c.times = append(c.times, time.Duration(hour)*time.Hour+time.Duration(minute)*time.Minute)
		}
	}
	return c, nil
}

// check vets one item of a list, and returns it with numbers for names.
func (f cronField) check(item string) (string, bool) {
	if item == "?" {
		return "*", true
	}
	if special, ok := f.checkSpecial(item); ok {
		return special, true
	}
	low, high := f.bounds()
	extent, stepText, stepped := strings.Cut(item, "/")
	step := ""
	if stepped {
		// "*/90" is not every 90 minutes, so it is refused rather than run hourly.
		n, ok := wholeNumber(stepText)
		if !ok || n < 1 || n > high-low+1 {
			return "", false
		}
		step = "/" + strconv.Itoa(n)
	}
	if extent == "*" {
		return "*" + step, true
	}
	fromText, toText, isRange := strings.Cut(extent, "-")
	from, ok := f.value(fromText)
	to, toOK := f.value(toText)
	if f == weekdayField && to == 0 && from > 0 {
		to = high // "sat-sun"
	}
	switch {
	case !ok || isRange && !toOK:
		return "", false
	case !isRange && !stepped:
		return strconv.Itoa(from), true
	case !isRange:
		return fmt.Sprintf("%d-%d%s", from, high, step), true
	case from > to: // "22-2", "nov-feb"
		return fmt.Sprintf("%d-%d,%d-%d", from, high, low, to), !stepped
	}
	return fmt.Sprintf("%d-%d%s", from, to, step), true
}

// checkSpecial vets "L", "15W", "5L" and "1#2".
func (f cronField) checkSpecial(item string) (string, bool) {
	switch f {
	case dayField:
		if item == "l" {
			return "L", true
		}
		text, nearest := strings.CutSuffix(item, "w")
		n, ok := f.value(text)
		return strconv.Itoa(n) + "W", nearest && ok
	case weekdayField:
		if text, final := strings.CutSuffix(item, "l"); final {
			n, ok := f.value(text)
			return strconv.Itoa(n%7) + "L", ok
		}
		text, place, _ := strings.Cut(item, "#")
		n, ok := f.value(text)
		return strconv.Itoa(n%7) + "#" + place, ok && len(place) == 1 && place >= "1" && place <= "5"
	}
	return "", false
}

func (f cronField) value(text string) (int, bool) {
	if month, ok := monthNamed(text); ok && f == monthField {
		return int(month), true
	}
	if weekday, ok := weekdayNamed(text); ok && f == weekdayField {
		return int(weekday), true
	}
	low, high := f.bounds()
	n, ok := wholeNumber(text)
	return n, ok && n >= low && n <= high
}

func (c *cron) matches(f cronField, wall time.Time) bool {
	if c.fields[f] == "*" {
		return true
	}
	var checker gronx.SegmentChecker // It holds state, so none is shared.
	checker.SetRef(wall)
	due, err := checker.CheckDue(c.fields[f], int(f))
	return due && err == nil
}

// values lists the numbers from low to high that a field matches, given a time at which it has each.
func (c *cron) values(f cronField, low, high int, having func(n int) time.Time) []int {
	var values []int
	for n := low; n <= high; n++ {
		if c.matches(f, having(n)) {
			values = append(values, n)
		}
	}
	return values
}

// eitherDay is Vixie's rule: unless the day of the month or the weekday starts with a star, one match of the two is enough.
func (c *cron) eitherDay() bool {
	return c.fields[dayField][0] != '*' && c.fields[weekdayField][0] != '*'
}

func (c *cron) includes(date time.Time) bool {
	if !c.matches(monthField, date) {
		return false
	}
	if c.eitherDay() {
		return c.matches(dayField, date) || c.matches(weekdayField, date)
	}
	return c.matches(dayField, date) && c.matches(weekdayField, date)
}

func (c *cron) spell([]time.Duration) string { return c.text }
