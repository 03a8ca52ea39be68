package schedule_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/scheduler/schedule"
)

var mondayMorning = schedule.Options{Now: time.Date(2027, 3, 1, 8, 0, 0, 0, time.UTC), Zone: time.UTC}

func TestFind(t *testing.T) {
	for text, want := range map[string]struct {
		phrases []string
		more    bool
	}{
		"can you remind me to take the bins out at 8pm tonight?": {phrases: []string{"at 8pm tonight"}},
		"every weekday at 9:00 send the top 5 stories":           {phrases: []string{"every weekday at 9:00"}},
		"eat at 13:00, and call the school in 2 hours":           {phrases: []string{"at 13:00", "in 2 hours"}},
		"every day, send me a joke at 12:00":                     {phrases: []string{"every day at 12:00"}, more: true},
		"tomorrow, nudge me at 9am":                              {phrases: []string{"tomorrow at 9am"}, more: true},
		"at 5pm, prepare for monday":                             {phrases: []string{"at 5pm"}, more: true},
		"on friday at 9am send the weekly report":                {phrases: []string{"on friday at 9am"}, more: true},
		"check the page daily":                                   {phrases: []string{"daily"}, more: true},
		"Zítra v 15:30 mi připomeň balík":                        {phrases: []string{"tomorrow at 15:30"}},
		"Erinnere mich morgen um dreiviertel acht":               {more: true},
		"meditate for 20 minutes":                                {more: true},
		"buy 5 apples in town":                                   {},
		"":                                                       {},
	} {
		clues := schedule.Find(text, mondayMorning)
		var phrases []string
		for _, mention := range clues.Mentions {
			phrases = append(phrases, mention.Text)
		}
		assert.Equal(t, want.phrases, phrases, text)
		assert.Equal(t, want.more, clues.More, text)
	}
}

func TestFindNamesTheFaultOfADate(t *testing.T) {
	assert.ErrorContains(t, schedule.Find("remind me on 5/3 at 10:00", mondayMorning).Fault, "two readings")
	assert.NoError(t, schedule.Find("add 1/2 a cup at 10:00", mondayMorning).Fault)
}

func TestRevisedKeepsWhatIsNotSaid(t *testing.T) {
	read := func(text string) schedule.Schedule {
		s, err := schedule.Parse(text, mondayMorning)
		require.NoError(t, err)
		return s
	}
	for _, c := range [][3]string{
		{"weekdays 09:00", "8:30", "weekdays 08:30"},
		{"weekdays 09:00", "at 7 in the evening", "weekdays 19:00"},
		{"weekdays 09:00", "every day", "daily 09:00"},
		{"daily at 09:00 and 17:00", "on weekdays", "weekdays at 09:00 and 17:00"},
		{"weekly sun 18:00", "saturday at 10am", "weekly sat 10:00"},
		{"every 2 weeks on sunday at 18:00", "on saturday", "every 2 weeks on saturday at 18:00"},
		{"first tuesday of the month at 10:00", "11:00", "first tuesday of the month at 11:00"},
		{"friday 17:00", "11am", "friday 11:00"},
		{"friday 17:00", "thursday", "thursday 17:00"},
		{"friday 17:00", "a week on friday", "friday next week 17:00"},
		{"weekly sun 18:00", "once on saturday at 10am", "saturday 10:00"},
		{"weekdays 09:00", "tomorrow at 8am", "tomorrow 08:00"},
		{"weekdays 09:00", "every 2h", "every 2h"},
		{"friday 17:00", "in 20m", "in 20m"},
		{"every 1h", "every day", "every 24h"},
	} {
		assert.Equal(t, read(c[2]).String(), read(read(c[0]).Revised(c[1])).String(), c)
	}
}
