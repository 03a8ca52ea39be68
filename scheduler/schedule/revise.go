package schedule

import "time"

// Revised completes words that change only a part of s, as people say it of a job that they have in mind:
// "8:30" keeps its days, "weekdays" keeps its clock time, and "saturday" moves a weekly job for good.
// Any other text comes back as it is.
func (s Schedule) Revised(text string) string {
	p, err := readWhole(text, Options{})
	if err != nil || p.has(saidCron|saidTrigger|saidDelay) || p.has(saidOnce) && p.daysAhead == 0 || p.isShortSpan() {
		return text
	}
	var days, clocks string
	switch rule, onCalendar := s.days.(calendar); {
	case onCalendar:
		days, clocks = rule.describeDays(), describeTimes(s.times)
		if rule.unit == weeks && !p.repeats && p.said&^(saidClock|saidPart|saidZone) == saidWeekdays && !p.notToday {
			text = "every " + describeCount(rule.step, weeks) + " " + text
		}
	case s.kind == Once:
		days, clocks = s.local(s.at).Format(time.DateOnly), s.local(s.at).Format("15:04")
	default:
		return text
	}
	switch {
	case p.isClockOnly():
		return days + " " + text
	case !p.has(saidClock | saidPart):
		return text + " at " + clocks
	}
	return text
}
