package schedule

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// isLimitedInterval reports whether an interval is kept to some weekdays, hours or minute, as in "every 2 hours on weekdays".
func (p *phrase) isLimitedInterval() bool {
	return p.repeats && p.isShortSpan() && p.has(saidWeekdays|saidHours|saidMinute)
}

// readHours reads the "between 9 and 17" or "from 9am to 5pm" of an interval.
func (r *reader) readHours() said {
	const mostTokens = 10
	if !r.repeats || !r.isShortSpan() || !r.peek(0).is("between", "from") {
		return 0
	}
	for end := min(r.pos+mostTokens, len(r.tokens)); end > r.pos+1; end-- {
		text := r.typed(r.pos, end)
		hours, err := ParseHours(text)
		if err != nil || r.tokens[end-1].kind == symbol {
			continue
		}
		if hours.overnight() && hours.first <= 12 {
			return r.fail(`%q has two readings; say "between 9 and 17" or "from 9am to 5pm"`, text)
		}
		r.pos, r.hours, r.unsure = end, hours, true
		return saidHours
	}
	return 0
}

// readMinute reads the "on the hour", "at quarter past" or "at :15" of an interval in whole hours.
func (r *reader) readMinute() said {
	if !r.repeats || !r.isShortSpan() || r.every.length%time.Hour != 0 {
		return 0
	}
	switch {
	case r.takeAll("on", "the", "hour"):
	case r.takeAll("at", ":") && r.peek(0).glued && len(r.peek(0).text) == 2:
		minute, ok := r.takeNumber()
		if r.minute = minute; !ok || minute >= 60 {
			return 0
		}
	case r.peek(-1).text != ":" && r.take("at"):
		if r.minute = int(r.takeMinutes() / time.Minute); r.minute == 0 || !r.take("past") || r.peek(0).kind == numeral || namesHour(r.peek(0)) {
			return 0
		}
		r.takeAll("the", "hour")
	default:
		return 0
	}
	return saidMinute
}

// buildLimitedInterval makes cron of it, whose beat starts with the first of its hours.
func (p *phrase) buildLimitedInterval(s Schedule) (Schedule, error) {
	every, minuteList, hourStep := p.every.length, strconv.Itoa(p.minute), 1
	switch {
	case p.hours.overnight() && p.has(saidWeekdays):
		return Schedule{}, errors.New(`hours past midnight on some weekdays have two readings; use cron, as in "0 22-23,0-5 * * 1-5"`)
	case every < time.Hour && every%time.Minute == 0 && time.Hour%every == 0:
		minuteList = fmt.Sprint("*/", int(every/time.Minute))
	case every < day && every%time.Hour == 0 && (p.hours.count > 0 || day%every == 0):
		hourStep = int(every / time.Hour)
	default:
		return Schedule{}, errors.New(`an interval that is kept to weekdays or hours must divide the hour or the day evenly; try "every 30m on weekdays"`)
	}
	c, err := newCron([]string{minuteList, p.hours.cronField(hourStep), "*", "*", p.weekdays.cronField()})
	if err != nil {
		return Schedule{}, err
	}
	return s.withCron(c), nil
}

func (h Hours) overnight() bool { return h.first+h.count > 24 }

func (h Hours) cronField(step int) string {
	field := "*"
	if h.count > 0 {
		field = h.String()
	}
	switch {
	case step == 1:
		return field
	case !h.overnight():
		return fmt.Sprint(field, "/", step)
	}
	var list []string // a range with a step cannot wrap
	for i := 0; i < h.count; i += step {
		list = append(list, strconv.Itoa((h.first+i)%24))
	}
	return strings.Join(list, ",")
}

func (w weekdaySet) cronField() string {
	switch w {
	case 0, wholeWeek:
		return "*"
	case workweek:
		return "1-5"
	}
	var list []string
	for d := time.Sunday; d <= time.Saturday; d++ {
		if w.has(d) {
			list = append(list, strconv.Itoa(int(d)))
		}
	}
	return strings.Join(list, ",")
}
