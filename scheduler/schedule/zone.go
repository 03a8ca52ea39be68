package schedule

import (
	_ "embed" // for zoneNames
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines without zone files
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// The time package can load a zone but cannot list them, which finding one by its city needs.
//
//go:generate sh -c "unzip -Z1 $GOROOT/lib/time/zoneinfo.zip | grep -vx Factory | LC_ALL=C sort > zones.txt"
//go:embed zones.txt
var zoneNames string

// zoneAliases has a zone on each line, and then what else people call it.
//
//go:embed zone_aliases.txt
var zoneAliases string

const zoneExample = `try a city or an IANA name, such as "New York" or "Europe/Prague"`

var (
	// ambiguousZones are used for several zones with different clocks.
	ambiguousZones = strings.Fields("ist cst bst mst ast aest aedt acst gst sst cordoba sanjuan sanluis larioja samoa")
	// everydayWords are also the names of zones' places, but hardly ever meant so.
	everydayWords = strings.Fields("christmas easter wake center reunion midway troll davis casey palmer")
	zoneAreas     = strings.Fields("africa america antarctica arctic asia atlantic australia europe indian pacific")
)

type zoneLoader func() (*time.Location, error)

// zonesByKey finds a zone by the zoneKey of any of its names. Each zone is loaded once, when it is first asked for.
var zonesByKey = sync.OnceValue(func() map[string]zoneLoader {
	zones := map[string]zoneLoader{}
	for name := range strings.FieldsSeq(zoneNames) {
		load := sync.OnceValues(func() (*time.Location, error) { return time.LoadLocation(name) })
		zones[zoneKey(name)] = load
		area, _, _ := strings.Cut(strings.ToLower(name), "/")
		// Two zones with one city are links to each other.
		if city := zoneKey(path.Base(name)); slices.Contains(zoneAreas, area) && zones[city] == nil && area != city {
			zones[city] = load
		}
	}
	for line := range strings.Lines(zoneAliases) {
		name, aliases, _ := strings.Cut(line, ":")
		for alias := range strings.SplitSeq(aliases, ",") {
			zones[zoneKey(alias)] = zones[zoneKey(name)]
		}
	}
	for _, key := range slices.Concat(ambiguousZones, everydayWords) {
		delete(zones, key)
	}
	return zones
})

// zoneKey drops what varies between spellings of one name: case, accents, spaces and punctuation other than an offset's.
func zoneKey(name string) string {
	signed := strings.ContainsFunc(name, isDigit)
	return strings.Map(func(r rune) rune {
		r = plain(r)
		if unicode.IsLetter(r) || isDigit(r) || r == '/' || signed && strings.ContainsRune("+-:", r) {
			return r
		}
		return -1
	}, norm.NFD.String(name))
}

// ParseZone reads an IANA name in any case, a city, a common name such as "eastern time" or "ET", or a
// whole-hour offset such as "UTC+2". It reads the String of every zone that it returns, and is cheap to call.
func ParseZone(text string) (*time.Location, error) {
	if checkLength(text) != nil {
		return nil, fmt.Errorf("a time zone can have at most %d characters; %s", maxChars, zoneExample)
	}
	key := zoneKey(text)
	if load := findZone(key); load != nil {
		return load()
	}
	switch {
	case slices.Contains(ambiguousZones, strings.TrimSuffix(key, "time")):
		return nil, fmt.Errorf("%q is used for several time zones; %s", text, zoneExample)
	case strings.Contains(key, ":") && strings.ContainsAny(key, "+-"):
		return nil, fmt.Errorf(`%q is not an offset in whole hours; name the place, such as "Asia/Kolkata"`, text)
	}
	return nil, fmt.Errorf("%q is not a known time zone; %s", text, zoneExample)
}

func findZone(key string) zoneLoader {
	if name, ok := offsetZone(key); ok {
		key = name
	}
	for _, suffix := range [...]string{"", "time", "timezone", "standardtime", "daylighttime", "summertime"} {
		if name, ok := strings.CutSuffix(key, suffix); ok && zonesByKey()[name] != nil {
			return zonesByKey()[name]
		}
	}
	return nil
}

// offsetZone turns "utc+2" into the key of its IANA zone, Etc/GMT-2, whose sign is the other way round.
func offsetZone(key string) (string, bool) {
	offset := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(key, "utc"), "gmt"), ":00")
	if offset == "" || offset[0] != '+' && offset[0] != '-' {
		return "", false
	}
	n, ok := wholeNumber(offset[1:])
	if len(offset) == len("+0200") && n%100 == 0 {
		n /= 100
	}
	if n == 0 {
		return "utc", ok
	}
	if offset[0] == '+' {
		n = -n
	}
	return fmt.Sprintf("etc/gmt%+d", n), ok
}
