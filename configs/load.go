package configs

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"
	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const envFile = ".env"

// Values are settings as text, by variable name.
type Values map[string]string

// Environment returns the process's variables, over those of a .env file in the working folder.
func Environment() (Values, error) {
	values := Values{}
	file, err := os.Open(envFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	default:
		defer file.Close()
		// The parser's own error quotes the rest of the file, secrets included.
		if values, err = godotenv.Parse(transform.NewReader(file, unicode.BOMOverride(transform.Nop))); err != nil {
			return nil, errors.New(".env has a line that is not NAME=value, or a quote that is not closed")
		}
	}
	return values.Under(env.ToMap(os.Environ())), nil
}

// Under returns these values with the non-empty ones of top in their place.
func (v Values) Under(top Values) Values {
	merged := Values{}
	maps.Copy(merged, v)
	for name, value := range top {
		if value = strings.TrimSpace(value); value != "" {
			merged[name] = value
		}
	}
	return merged
}

// Has reports whether a variable has a value.
func (v Values) Has(name string) bool { return strings.TrimSpace(v[name]) != "" }

// Parse fills in defaults and checks every setting. Its error is Faults.
func Parse(values Values) (*Settings, error) {
	var settings Settings
	err := env.ParseWithOptions(&settings, env.Options{
		Environment: Values{}.Under(values),
		FuncMap: map[reflect.Type]env.ParserFunc{
			reflect.TypeFor[bool]():          func(text string) (any, error) { return parseSwitch(text) },
			reflect.TypeFor[int]():           func(text string) (any, error) { return parseCount(text) },
			reflect.TypeFor[time.Duration](): func(text string) (any, error) { return parseDuration(text) },
		},
	})
	if err != nil {
		return nil, nameFaults(err, values)
	}
	if settings.DataDir == "" {
		settings.DataDir = defaultDataDir(values)
	}
	return &settings, settings.check()
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "on", "yes", "1":
		return true, nil
	case "false", "off", "no", "0":
		return false, nil
	}
	return false, errors.New("neither on nor off")
}

var (
	groupedDigits = regexp.MustCompile(`^\d{1,3}([,_ ]\d{3})+$`)
	wholeDays     = regexp.MustCompile(`^(\d{1,4})d$`)
)

// parseCount also takes 2,000,000.
func parseCount(text string) (int, error) {
	if groupedDigits.MatchString(text) {
		text = strings.NewReplacer(",", "", "_", "", " ", "").Replace(text)
	}
	return strconv.Atoi(text)
}

// parseDuration also takes "1H 30M" and "7d".
func parseDuration(text string) (time.Duration, error) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if days := wholeDays.FindStringSubmatch(text); days != nil {
		hours, err := time.ParseDuration(days[1] + "h")
		return 24 * hours, err
	}
	return time.ParseDuration(text)
}

// nameFaults rewrites the parser's errors, which name Go fields, to name variables.
func nameFaults(err error, values Values) error {
	all, ok := errors.AsType[env.AggregateError](err)
	if !ok {
		return err
	}
	var faults Faults
	for _, one := range all.Errors {
		wrong, _ := errors.AsType[env.ParseError](one)
		for name, field := range variables(reflect.TypeFor[Settings]()) {
			if field.Name == wrong.Name {
				faults = append(faults, &Fault{name, fmt.Sprintf("%q is not %s", values[name], expected(wrong.Type))})
			}
		}
	}
	return faults
}

// variables returns the fields of a section of Settings, and of those within it, by variable.
func variables(section reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range section.Fields() {
		if field.Type.Kind() == reflect.Struct {
			maps.Copy(fields, variables(field.Type))
		} else {
			fields[field.Tag.Get("env")] = field
		}
	}
	return fields
}

func expected(kind reflect.Type) string {
	switch kind.String() {
	case "bool":
		return "on or off"
	case "time.Duration":
		return "a duration such as 90s, 15m or 24h"
	case "float64":
		return "an amount such as 2.50"
	case "slog.Level":
		return "debug, info, warn or error"
	case "configs.Ranges":
		return "a list of address ranges such as 192.168.1.0/24,10.0.0.5"
	}
	return "a whole number"
}

func defaultDataDir(values Values) string {
	if base := values["XDG_DATA_HOME"]; base != "" {
		return filepath.Join(base, "errand")
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(home, ".local", "share", "errand")
}

// Ranges is a list of address ranges. A bare address is a range of one.
type Ranges []netip.Prefix

// UnmarshalText reads ranges that commas or spaces separate.
func (r *Ranges) UnmarshalText(text []byte) error {
	for _, item := range items(string(text)) {
		prefix, err := netip.ParsePrefix(item)
		if address, notBare := netip.ParseAddr(item); notBare == nil {
			prefix, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return err
		}
		*r = append(*r, prefix)
	}
	return nil
}

// Accounts is a list of accounts, such as telegram:100.
type Accounts []string

// UnmarshalText reads accounts that commas or spaces separate.
func (a *Accounts) UnmarshalText(text []byte) error {
	*a = items(string(text))
	return nil
}

func items(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(",; \t\r\n", r) })
}
