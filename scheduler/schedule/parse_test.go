package schedule_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/scheduler/schedule"
)

// monday is the time at which most tests read their schedules.
const monday = "2027-03-01T10:00:00Z"

func instant(t testing.TB, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return at
}

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	loc, err := time.LoadLocation(name)
	require.NoError(t, err)
	return loc
}

func options(t testing.TB, zoneName, now string) schedule.Options {
	t.Helper()
	return schedule.Options{Now: instant(t, now), Zone: zone(t, zoneName)}
}

func parse(t testing.TB, text string, o schedule.Options) schedule.Schedule {
	t.Helper()
	s, err := schedule.Parse(text, o)
	require.NoError(t, err, text)
	return s
}

func format(times []time.Time) string {
	texts := make([]string, len(times))
	for i, at := range times {
		texts[i] = at.Format(time.RFC3339)
	}
	return strings.Join(texts, " ")
}

// spellings maps each canonical form to other ways of typing it on monday in UTC.
var spellings = map[string][]string{
	"every 5s":    {"5s", "every 5 seconds", "every five secs"},
	"every 15m":   {"15m", "Every 15 Minutes.", "every\u00a015\u202fmin", "each 15 mins", "every quarter hour", "every quarter of an hour", "`every 15m`", "ｅｖｅｒｙ １５ｍ", "\ufeffevery 15m\r\n", "every15m"},
	"every 30m":   {"every half hour", "every half an hour", "every half-hour", "every 0.5h", "every thirty minutes", "twice an hour", "2 times per hour"},
	"every 1h":    {"1h", "hourly", "every hour", "once an hour", "every 60 minutes", "every single hour"},
	"every 1h30m": {"every 90 minutes", "every 1.5 hours", "every hour and a half", "1h30", "every 1 hour and 30 minutes", "every 1½ hours"},
	"every 2h":    {"every other hour", "every second hour", "every couple of hours"},
	"every 13h":   {"Every 13 hours"},
	"every 24h":   {"daily", "each day", "every day", "once a day", "1d"},
	"every 2d":    {"every other day", "every 48h", "every 2nd day"},
	"every 2w":    {"every other week", "fortnightly", "every fortnight", "every 14 days"},

	"every day at 07:30": {"daily 07:30", "DAILY  7:30", "everyday at 7.30", "each day at 7:30 a.m.", "7:30am daily", "daily at half past seven", "daily 0730", "daily @ 7:30", "daily at 7h30", "daily: 07:30", "every day at seven thirty", "daily at 07:30:00", "mon-sun 7:30"},
	"every day at 07:00": {"every morning at 7", "mornings at 7", "at 7 every morning", "daily at 7 o’clock", "daily 7", "daily at seven in the morning"},
	"every day at 19:30": {"every day at 7:30pm", "daily 7.30 P.M.", "every evening at 7:30", "daily at 730pm", "daily at 7 30 pm", "daily 19:30 hrs", "daily at 19:30pm"},
	"every day at 21:00": {"every day at 9 in the evening", "nightly at 9", "every night at 9", "daily at 9 at night", "daily 9p"},
	"every day at 02:00": {"every night at 2", "daily at 2 in the morning"},
	"every day at 00:00": {"daily at midnight", "daily 12am", "every night at 12", "daily 0:00"},
	"every day at 12:00": {"daily at noon", "daily 12pm", "every day at 12 noon", "daily at midday", "daily at 12"},
	"every day at 16:45": {"daily at quarter to 5pm", "every afternoon at a quarter to five"},

	"every day at 09:00 and 17:30":        {"daily at 09:00 and 17:30", "daily 17:30, 9:00", "daily at 9am & 5:30pm", "daily at 9 and at 17:30", "daily at 9 and 5:30pm", "daily 9:00 17:30", "daily at 9 in the morning and 5:30 in the evening"},
	"every day at 09:00, 13:00 and 17:00": {"daily at 9, 13, 17", "daily at 9am, 1pm, and 5pm", "daily 9,13,17"},
	"every 3 days at 08:00":               {"every third day at 8", "at 8am every three days"},
	"every day at 08:00 and 20:00":        {"twice a day at 8 and 20", "twice daily at 8am and 8pm", "2 times per day at 8 and 20"},
	"every day at 23:00":                  {"every night at 11pm", "once a day at 23:00"},
	"every 1000 days at 08:00":            {},
	"every 2 days at 07:00":               {"every other morning at 7", "every other day at 7"},

	"every weekday at 09:00":                             {"every weekday at 9", "weekdays 09:00", "mon-fri 9am", "Mon–Fri at 9", "monday to friday at 9", "at 9 every weekday", "on weekdays at 9", "every working day at 9", "every week day at 9", "weekday mornings at 9", "daily at 9 except weekends", "daily mon-fri 9:00", "from monday through friday at 9", "9 every weekday"},
	"every Saturday and Sunday at 10:00":                 {"weekends 10:00", "every weekend at 10", "sat-sun 10am", "on weekends at 10", "sat & sun at 10", "at weekends at 10"},
	"every Sunday at 20:00":                              {"weekly sun 20:00", "sundays 8pm", "every week on Sunday at 20:00", "every sunday evening at 8", "8pm on sundays", "every Sun. at 20:00", "sunday 20:00 weekly", "once a week on sunday at 8pm"},
	"every Monday at 09:00":                              {"on mondays at 9", "weekly at 9", "each monday, 9am"},
	"every Monday, Wednesday and Friday at 18:00":        {"every mon, wed and fri at 6pm", "mon/wed/fri 18:00", "mon wed fri 6pm", "every mon at 6pm, every wed at 6pm and every fri at 6pm", "mondays, wednesdays, and fridays at 6 pm"},
	"every Tuesday and Thursday at 09:00":                {"every tues and thurs at 9", "every tuesday and every thursday at 9"},
	"every Monday, Friday, Saturday and Sunday at 09:00": {"fri-mon at 9", "every day except tue-thu at 9", "daily apart from tue-thu at 9", "daily at 9, not on tue, wed and thu"},
	"every 2 weeks on Tuesday at 10:00":                  {"every 2 weeks on tuesday at 10:00", "every other tuesday at 10", "fortnightly on tue at 10am", "2 weeks on tuesday at 10", "every other week on tuesdays at 10"},
	"every 2 weeks on weekdays at 10:00":                 {"every other week mon-fri at 10"},

	"every month on the 1st at 08:00":                    {"monthly on the 1st at 08:00", "1st of every month at 8", "on the first of the month at 8am", "monthly at 8", "every month on day 1 at 8", "first day of each month at 8", "every 1st at 8", "monthly on 1 at 8", "every first day of the month at 8", "monthly 1st 08:00"},
	"every month on the 1st and 15th at 08:00":           {"on the 1st and the 15th of every month at 8", "monthly on the 15th, 1st at 8"},
	"every month on the 21st at 08:00":                   {"monthly on the twenty-first at 8"},
	"every month on the last day at 17:00":               {"last day of the month at 17:00", "at the end of the month at 5pm", "monthly on the last day at 17:00", "end of month 17:00"},
	"every month on the first Tuesday at 10:00":          {"first tuesday of the month at 10:00", "every first tuesday at 10", "1st tue of every month 10am", "monthly on the first tuesday at 10"},
	"every month on the second Tuesday at 10:00":         {"every second tuesday of the month at 10"},
	"every month on the first and third Monday at 10:00": {"1st and 3rd monday of the month at 10"},
	"every month on the last Friday at 16:00":            {"last friday of the month at 4pm", "every last friday at 16:00"},
	"every month on the last weekday at 16:00":           {"last working day of the month at 4pm"},
	"every 3 months on the 15th at 09:00":                {"quarterly on the 15th at 9", "every quarter on the 15th at 9", "15th of every 3 months at 9", "every third month on the 15th at 9"},
	"every year on 14 March at 09:00":                    {"every year on 14 march at 09:00", "yearly on March 14th at 9", "every 14 march at 9", "annually on 14/3 at 9am", "every march 14 at 9", "14 march every year at 9"},
	"every year on the second Sunday of May at 09:00":    {"second sunday in may every year at 9"},
	"every 2 years on the last day of February at 09:00": {"every other year on the last day of feb at 9"},

	"0 9 * * 1-5":       {"  0  9\t* * 1-5\n", "`0 9 * * 1-5`", "cron: 0 9 * * 1-5", "0 9 * * 1–5."},
	"0 */2 * * 1-5":     {"every 2 hours on weekdays", "weekdays every 2h", "every 2h mon-fri"},
	"0 9-17 * * *":      {"every hour between 9 and 17", "hourly from 9am to 5pm", "every hour from 9-17"},
	"*/30 9-17 * * 0,6": {"every 30m between 09:00 and 17:00 on weekends"},
	"0 9-17/3 * * 1":    {"every 3 hours on mondays from 9 to 17"},
	"0 22,1,4 * * *":    {"every 3 hours between 22 and 5"},
	"0 9 * JAN MON#2":   {"0 9 * jan mon#2"},
	"0 9 L * ?":         {"0 9 l * ?"},
	"0 * * * *":         {"@hourly", "every hour on the hour", "hourly at :00"},
	"15 * * * *":        {"every hour at quarter past", "hourly at :15", "every hour at 15 minutes past the hour"},
	"30 9-17/2 * * 1-5": {"every 2 hours at half past between 9 and 17 on weekdays"},
	"0 0 * * *":         {"@daily", "@MIDNIGHT"},
	"0 0 * * 0":         {"@weekly"},
	"0 0 1 * *":         {"@monthly"},
	"0 0 1 1 *":         {"@yearly", "@annually"},

	"2027-03-01T10:00:30Z":     {"in 30s", "in half a minute"},
	"2027-03-01T10:20:00Z":     {"+20m", "in twenty minutes", "20 minutes from now", "after 20 min.", "in 20 minutes' time", "20m later"},
	"2027-03-01T10:25:00Z":     {"in twenty-five minutes", "in twenty five mins", "at 25 past 10"},
	"2027-03-01T10:30:00Z":     {"in half an hour", "in a half hour"},
	"2027-03-01T11:30:00Z":     {"in 1h30m", "in 1,5 hours", "in an hour and a half", "in one and a half hours", "in 1 hour, 30 minutes", "in 1h 30m"},
	"2027-03-03T10:00:00Z":     {"in 2 days", "in two days time"},
	"2027-03-03T09:00:00Z":     {"in 2 days at 9am", "the day after tomorrow at 9", "wed 9:00"},
	"2027-04-01T10:00:00Z":     {"in a month", "on the 1st at 10"},
	"2027-03-01T18:30:00Z":     {"at 18:30", "18:30", "6.30pm", "today at 6:30 pm", "this evening at 6:30", "tonight at 6:30", "monday 18:30"},
	"2027-03-02T00:00:00Z":     {"midnight", "tonight at midnight", "tonight at 12"},
	"2027-03-02T01:00:00Z":     {"tonight at 1"},
	"2027-03-02T09:00:00Z":     {"at 09:00", "at 9", "9 a.m.", "tomorrow at 9am", "9am tomorrow", "Tomorrow, 9:00!", "tomorrow morning at 9", "at 9 tomorrow morning", "tmrw 9am", "tomorrow, tuesday, at 9", "tomorrow 2 march at 9", "9 tomorrow", "nine am"},
	"2027-03-05T17:00:00Z":     {"friday 17:00", "on Friday at 5pm", "this friday at 17", "next friday at 5pm", "friday 5 march at 17:00", "fri the 5th at 5pm", "friday this week at 17:00", "once, on Fri 5 Mar 2027 at 17:00"},
	"2027-03-08T09:00:00Z":     {"monday 9am", "next monday at 9", "next week on monday at 9"},
	"2027-03-12T17:00:00Z":     {"friday next week at 5pm", "a week on friday at 5pm", "a week from Friday, 17:00", "at 17:00 one week from fri"},
	"2027-03-09T09:00:00Z":     {"a week tomorrow at 9", "7 days from tomorrow at 9"},
	"2027-03-15T09:00:00Z":     {"a fortnight on monday at 9", "two weeks today at 9", "2 weeks from monday at 9", "the 15th of this month at 9"},
	"2027-04-02T09:00:00Z":     {"the 2nd of next month at 9", "next month on the second at 9", "on the 2nd next month at 9", "first friday of next month at 9"},
	"2027-04-30T09:00:00Z":     {"at the end of next month at 9", "last day of next month at 9"},
	"2027-03-01T17:40:00Z":     {"at twenty to six pm", "at 20 to 6 in the evening", "today at 20 minutes to 6pm"},
	"2027-03-01T11:35:00Z":     {"at twenty-five to noon", "at 25 to 12"},
	"2027-03-01T11:10:00Z":     {"at ten after eleven", "at 10 minutes past 11"},
	"2027-03-14T12:00:00Z":     {"14 march at noon", "March 14th at noon", "the 14th of March, 12:00", "Mar. 14, 2027 12pm", "14 Mar 2027 12:00", "14/3 at noon", "14.03 at 12", "14.3. 12:00", "3/14 12:00", "noon on march the 14th", "14. March 12:00", "at 12, 14 march", "second sunday of march at noon", "14-Mar-2027 12:00"},
	"2027-05-05T09:00:00Z":     {"5/5 at 9"},
	"2027-12-25T09:00:00Z":     {"25/12 at 9", "12/25 9am", "25.12.2027 9:00", "25.12. 9:00", "25/12/27 09:00", "2027/12/25 09:00", "25-12-2027 at 9"},
	"2028-01-02T09:00:00Z":     {"2 jan at 9"},
	"2028-02-29T09:00:00Z":     {"29 february at 9"},
	"2027-10-01T09:00:00Z":     {"2027-10-01T09:00", "2027-10-01 09:00", "2027-10-01 at 9am", "2027-10-01t09:00:00z", "2027-10-01T11:00:00+02:00", "2027-10-01T04:00-05:00", "2027-10-01 14:30:00 +0530", "at 2027-10-01T09:00:00Z", "2027-10-01T10:00 Europe/London"},
	"2027-10-01T09:00:00.25Z":  {"2027-10-01T09:00:00.250Z"},
	"2027-10-01T09:00:00.001Z": {"2027-10-01T09:00:00.000000001Z"},

	"on webhook":         {"On Webhook.", "webhook"},
	"on report of k3x9":  {"ON REPORT OF K3X9", "on report of job k3x9"},
	"on finish of 12ab3": {"on  finish of 12ab3."},
	"on file added":      {"On file added"},
	"on review asked":    {},
	"on review decided":  {},
}

func TestSpellings(t *testing.T) {
	o := options(t, "UTC", monday)
	for canonical, others := range spellings {
		for _, text := range append([]string{canonical}, others...) {
			if s, err := schedule.Parse(text, o); assert.NoError(t, err, text) {
				assert.Equal(t, canonical, s.String(), text)
			}
		}
	}
}

// refusals maps a part of the reason to texts that are refused with it.
var refusals = map[string][]string{
	"is empty":                     {"", " \n", "..."},
	"at most 200":                  {"daily at 9" + strings.Repeat(" ", 200)},
	"is not a schedule":            {"whenever", "every", "in 5 minuts", "5", "in -5m", "every 1.5 months", "last friday at 9", "in a few minutes", "in 1,500 hours"},
	"is left over":                 {"daily 07:30 except holidays", "tomorrow at 9 or so", "daily at 9 until friday", "daily 9-17", "daily at 10 to 5", "at ten to 17", "daily 9:5", "0 9 * * 1 please", "on webhook daily", "at 9 Narnia time"},
	"does not fit":                 {"every day tomorrow at 9", "in 5m at 9", "daily on monday at 9", "monthly on friday at 9", "every 15m every 1h", "every year on 14 march 2028 at 9", "every monday at 9 daily", "at 9 UTC ET"},
	"around the clock":             {"every 30m on friday", "every 2h at 9"},
	"day of the month is missing":  {"next month at 9"},
	"no 31st of April":             {"the 31st of next month at 9"},
	"equal parts":                  {"7 times an hour"},
	"whole weeks":                  {"3 days from friday at 9"},
	"must divide":                  {"every 45m on weekdays", "every 5 hours on weekdays", "every 30s between 9 and 17"},
	"as many times":                {"twice a day", "twice a day at 8", "3 times a day at 8 and 20"},
	`"quarterly at 09:00"`:         {"quarterly"},
	`"every evening at 19:00"`:     {"every evening"},
	`"the 31st of March at 09:00"`: {"the 31st of March"},
	"shortest interval":            {"every 4s", "every second", "0m", "every 0 days", "every 0 months at 9"},
	"shortest delay":               {"in 4 seconds", "+0s", "now"},
	"longest":                      {"every 11 years", "in 101 years", "in 99999999999999999999 hours", "every 999999999 weeks"},
	"not a time of day":            {"daily 25:00", "at 9:60", "daily at 24:00", "at 99", "2027-10-01T25:00", "at 25pm"},
	"contradicts itself":           {"at 13am", "at 0pm"},
	"is not in the":                {"every morning at 7pm", "tomorrow evening at 9am", "at 15:00 in the morning"},
	"time of day is miss":          {"tomorrow", "every monday", "weekdays", "monthly", "14 march", "every morning", "next friday", "2027-10-01"},
	"has no seconds":               {"daily 09:00:30"},
	"two readings":                 {"5/3 at 9", "05.03.2027 9:00", "every second tuesday at 9", "biweekly", "every hour between 9 and 5", "every hour from 22 to 5 on weekdays", "every other weekday at 9", "friday at midnight", "tomorrow night at 1", "every friday night at 2"},
	"could be am or pm":            {"daily at 2 and 5pm", "daily at 9am and 5", "tonight at 5"},
	"has one time":                 {"tomorrow at 9 and 17"},
	"has one day":                  {"this weekend at 9", "1st and 15th of march at 9"},
	"never comes":                  {"30 february at 9", "every year on 31 april at 9", "2027-02-30T09:00", "monthly on the 32nd at 9", "sixth monday of the month at 9", "monthly on the 0th at 9"},
	"there is no 29th":             {"29 feb 2029 at 9"},
	"is not a date":                {"2027-13-01 09:00", "13/13 at 9", "0001-01-01T00:00:00Z"},
	"never fires":                  {"0 9 30 2 *", "0 0 31 4,6 *"},
	"no day is left":               {"weekends except sat and sun at 9"},
	"the month is missing":         {"yearly on the 5th at 9"},
	"the week is missing":          {"next week at 9"},
	"Sunday, not a Friday":         {"friday 14 march at 9", "fri 2027-03-14 09:00"},
	"Tuesday, not a":               {"tomorrow friday at 9"},
	"today is Mon 1 Mar":           {"tomorrow 5 march at 9"},
	"five fields":                  {"0 9 * * * *", "0 0 9 * * MON", "0 9 1 1 * 2028", "0 9 * *"},
	"is not a cron":                {"60 * * * *", "0,99 * * * *", "70/5 * * * *", "*/0 * * * *", "*/90 * * * *", "0 24 * * *", "0 0 0 * *", "0 0 40W * *", "0 0 * MON *", "0 0 * * 1#6", "0 0 * * 9L", "0 0 * * L", "1-5-9 * * * *", "0 0 1, * *", "0 22-2/2 * * *", "@reboot", "@every 5m"},
	"a job's id":                   {"on report of", "on finish of a_b", "on report"},
	"several time zones":           {"daily 9:00 IST", "at 9 CST"},
	"not a known time":             {"daily 9:00 Europe/Prage", "at 9 UTC+15"},
	"in whole hours":               {"at 9 UTC+5:30"},

	"it is now Mon 1 Mar 2027 at 10:00 (UTC)": {"2020-01-01T09:00", "yesterday at 9", "today at 9", "1 march at 9", "2027-03-01T10:00:00Z"},
}

func TestRefusalsGiveTheReasonAndAnExample(t *testing.T) {
	o := options(t, "UTC", monday)
	for reason, texts := range refusals {
		for _, text := range texts {
			s, err := schedule.Parse(text, o)
			if assert.ErrorContains(t, err, reason, "%q was read as %q", text, s) {
				assert.Regexp(t, `; .*".+"`, err.Error(), text)
			}
		}
	}
}

func TestWeekdaysWithTimesOfTheirOwnAreTwoSchedules(t *testing.T) {
	_, err := schedule.Parse("every monday at 9am and every thursday at 10am", mondayMorning)
	assert.ErrorContains(t, err, `"and every thursday at 10am" is left over`)
}
