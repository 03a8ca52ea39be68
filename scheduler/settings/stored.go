package settings

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"errand/configs"
	"errand/storage"
)

// stored is the saved settings by variable, with their secrets unsealed.
type stored map[string]storage.Setting

func (k *Keeper) read(tx *storage.Tx) (stored, error) {
	rows, err := tx.Settings()
	all := stored{}
	for _, row := range rows {
		if option, known := configs.OptionNamed(row.Name); known && option.Secret {
			row.Value, _ = k.box.Unseal(row.Value) // empty under another key
		}
		all[row.Name] = row
	}
	return all, err
}

func (s stored) values() configs.Values {
	values := configs.Values{}
	for name, setting := range s {
		values[name] = setting.Value
	}
	return values
}

// resolve lays the environment over the stored settings. It leaves out those that cannot be used,
// as after a change of the environment, and says why: the page must come up for them to be mended.
// The settings are nil if the environment is wrong by itself.
func (s stored) resolve(environment configs.Values) (*configs.Settings, configs.Faults) {
	usable := s.values()
	var faults configs.Faults
	for _, option := range configs.Options() {
		name := option.Variable
		if usable[name] != "" && !environment.Has(name) && s[name].SentTo != addressOf(option, usable.Under(environment)) {
			delete(usable, name)
			faults = append(faults, &configs.Fault{Variable: name, Reason: "was entered for another address; enter it again"})
		}
	}
	for {
		settings, err := configs.Parse(usable.Under(environment))
		if err == nil {
			return settings, faults
		}
		wrong, had := configs.FaultsOf(err), len(usable)
		faults = append(faults, wrong...)
		// A whole group goes, or a key could be sent to the default of its faulty address.
		for _, group := range configs.Groups() {
			if slices.ContainsFunc(group.Options, func(option configs.Option) bool { return wrong.Of(option.Variable) != "" }) {
				for _, option := range group.Options {
					delete(usable, option.Variable)
				}
			}
		}
		if len(usable) == had {
			return nil, faults
		}
	}
}

// addressOf is where a secret is sent under these values. It is empty for other options.
func addressOf(option configs.Option, values configs.Values) string {
	if option.SentTo == "" {
		return ""
	}
	address, _ := configs.OptionNamed(option.SentTo)
	return strings.TrimRight(withoutPassword(cmp.Or(values[option.SentTo], address.Default)), "/")
}

// withoutPassword masks the password in a URL, and leaves other text as it is.
func withoutPassword(text string) string {
	if address, err := url.Parse(text); err == nil {
		if _, has := address.User.Password(); has {
			return address.Redacted()
		}
	}
	return text
}
