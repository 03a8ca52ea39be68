package schedule_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"errand/scheduler/schedule"
)

func TestOtherLanguagesGiveTheSameTimes(t *testing.T) {
	for english, others := range map[string][]string{
		"in 20m":               {"in 20 Minuten", "dans vingt minutes", "dentro de 20 minutos", "za dvacet minut", "in 20 mintues"},
		"in 30m":               {"in einer halben Stunde", "dans une demi-heure", "en media hora", "za půl hodiny", "za pul hodiny"},
		"in 1h":                {"in einer Stunde", "dans une heure", "en una hora", "za hodinu"},
		"in 90m":               {"in anderthalb Stunden", "dans une heure et demie", "en una hora y media", "za hodinu a půl"},
		"every 2h":             {"alle zwei Stunden", "toutes les 2 heures", "cada 2 horas", "každé dvě hodiny"},
		"every 1h":             {"stündlich", "jede Stunde", "toutes les heures", "cada hora", "každou hodinu"},
		"tomorrow 09:00":       {"morgen früh um 9", "Morgen um 9 Uhr", "demain matin à 9h", "mañana a las 9 de la mañana", "zítra v 9 hodin ráno"},
		"tomorrow 19:30":       {"morgen um halb acht abends", "demain à sept heures et demie du soir", "mañana a las siete y media de la tarde", "zítra v půl osmé večer", "zítra v půl 8 večer"},
		"tomorrow 07:45":       {"morgen um viertel vor acht", "demain à 8 heures moins le quart", "mañana a las ocho menos cuarto", "zítra ve tři čtvrtě na osm"},
		"tomorrow 12:30":       {"morgen um halb eins", "zítra v půl jedné"},
		"today 20:00":          {"heute Abend um 8", "ce soir à 8 heures", "esta noche a las ocho", "dnes večer v osm"},
		"3 march 17:30":        {"übermorgen um 17:30 Uhr", "übermorgen um 17 Uhr 30", "après-demain à 17 heures 30", "après-demain à 17h30", "pasado mañana a las 5 y media de la tarde", "pozítří v 17:30"},
		"daily 07:30":          {"jeden Morgen um 7:30", "täglich 7:30", "tous les matins à 7h30", "todos los días a las 7:30", "každé ráno v 7:30"},
		"weekdays 09:00":       {"werktags um 9", "du lundi au vendredi à 9h", "de lunes a viernes a las 9", "todos los días hábiles a las 9", "každý všední den v 9"},
		"every friday 17:00":   {"freitags um 17 Uhr", "tous les vendredis à 17h", "los viernes a las 17:00", "každý pátek v 17:00", "every pátek at 17:00"},
		"friday 17:00":         {"am Freitag um 17 Uhr", "vendredi à 17h", "el viernes a las 17:00", "v pátek v 17:00"},
		"14 march at noon":     {"am 14. März um 12 Uhr", "le 14 mars à midi", "el 14 de marzo al mediodía", "el 14 de marzo a las 12 de la mañana", "14. března v poledne"},
		"monthly on the 1st 8": {"am ersten des Monats um 8", "le 1er du mois à 8h", "el día 1 de cada mes a las 8", "prvního v měsíci v 8"},
	} {
		want, err := schedule.Parse(english, mondayMorning)
		assert.NoError(t, err, english)
		for _, text := range others {
			got, err := schedule.Parse(schedule.InEnglish(text), mondayMorning)
			if assert.NoError(t, err, text) {
				assert.Equal(t, want.String(), got.String(), text)
			}
		}
	}
}

func TestWhatCannotBeReadWholeIsNotTranslated(t *testing.T) {
	for _, text := range []string{
		"morgen um halb zwanzig", "morgen um dreiviertel acht", "le vendredi à 17h", "mañana a las 8 menos diez",
		"9 am", "once a day at 9", "0 9 * * 1-5", "",
	} {
		assert.Equal(t, text, schedule.InEnglish(text))
	}
}
