package schedule_test

import (
	"testing"

	"errand/scheduler/schedule"
)

var benchmarks = []struct{ name, text string }{
	{"interval", "every 15m"},
	{"calendar", "every weekday at 9am"},
	{"monthly", "last friday of the month at 17:00"},
	{"cron", "*/15 9-17 * * 1-5"},
	{"once", "tomorrow at 9am"},
}

func BenchmarkParse(b *testing.B) {
	o := options(b, "Europe/Prague", monday)
	for _, c := range benchmarks {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := schedule.Parse(c.text, o); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkRestoreAndNext is the work done for each job that falls due.
func BenchmarkRestoreAndNext(b *testing.B) {
	o := options(b, "Europe/Prague", monday)
	for _, c := range benchmarks {
		canonical := parse(b, c.text, o).String()
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				loc, _ := schedule.ParseZone("Europe/Prague")
				s, err := schedule.Restore(canonical, loc, o.Now)
				if _, ok := s.Next(o.Now); !ok {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkElapsedAfterAYear(b *testing.B) {
	o := options(b, "Europe/Prague", monday)
	for name, text := range map[string]string{"interval": "every 5s", "cron": "* * * * *"} {
		s := parseWithin(b, text, "5-21", o)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s.Elapsed(o.Now, o.Now.AddDate(1, 0, 0))
			}
		})
	}
}
