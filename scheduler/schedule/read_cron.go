package schedule

import "strings"

func cronMacro(name string) string {
	switch name {
	case "hourly":
		return "0 * * * *"
	case "daily", "midnight":
		return "0 0 * * *"
	case "weekly":
		return "0 0 * * 0"
	case "monthly":
		return "0 0 1 * *"
	case "yearly", "annually":
		return "0 0 1 1 *"
	}
	return ""
}

// readCron reads a macro or five fields, if the text starts like either.
func (r *reader) readCron() bool {
	if r.take("cron") {
		r.take(":")
	}
	var fields []string
	if r.peek(0).text == "@" && r.peek(1).kind == word && !r.peek(1).is("noon", "midday") {
		name := r.peek(1).text
		r.pos += 2
		if fields = strings.Fields(cronMacro(name)); len(fields) == 0 {
			r.fail(`"@%s" is not a cron macro; try "@hourly", "@daily", "@weekly", "@monthly", "@yearly" or "every 5m"`, name)
			return true
		}
	} else if !r.startsCron() {
		r.pos = 0
		return false
	} else if fields = r.takeCronFields(); len(fields) != int(weekdayField) {
		r.fail("cron has five fields, with no seconds or year, and this has %d; %s", len(fields), cronExample)
		return true
	}
	r.said = saidCron
	r.cron, r.err = newCron(fields)
	return true
}

// startsCron reports whether three fields follow that no schedule in words would start with.
func (c cursor) startsCron() bool {
	for range 3 {
		if !inCronFigures(c.takeField()) {
			return false
		}
	}
	return true
}

func inCronFigures(field string) bool {
	return field != "" && strings.Trim(field, "0123456789*?,/-#lw") == ""
}

// takeCronFields consumes five fields, and any further ones that look like cron too.
func (r *reader) takeCronFields() []string {
	var fields []string
	for !r.done() {
		start := r.pos
		field := r.takeField()
		if len(fields) >= int(weekdayField) {
			if _, weekday := weekdayField.check(strings.TrimRight(field, ":,")); field == "-" || !weekday && !inCronFigures(field) {
				r.pos = start
				break
			}
		}
		if len(fields) >= int(weekdayField)-1 && len(field) > 1 && r.peek(-1).is(":", ",") {
			r.pos--
			return append(fields, field[:len(field)-1])
		}
		fields = append(fields, field)
	}
	return fields
}
