package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"errand/configs"
	"errand/scheduler"
	"errand/storage"
)

// longestValue is in characters, and has room for a long list of members.
const longestValue = 10_000

// Edit is a change of settings as someone typed it.
type Edit struct {
	Values configs.Values // an empty value goes back to the default
	Seen   int64          // the Snapshot's version; what others have changed since is not overwritten
}

// Save stores an edit and puts it in force. Wrong values come back as configs.Faults, and nothing is stored.
func (k *Keeper) Save(ctx context.Context, caller scheduler.Caller, edit Edit) error {
	var former, next *configs.Settings
	err := k.jobs.Administer(ctx, caller, func(tx *storage.Tx) error {
		version, err := tx.NextSettingsVersion()
		if err != nil {
			return err
		}
		before, err := k.read(tx)
		if err != nil {
			return err
		}
		var after stored
		if after, next, err = k.revise(caller, before, edit); err != nil {
			return err
		}
		former, _ = before.resolve(k.environment)
		for _, option := range configs.Options() {
			if setting := after[option.Variable]; setting != before[option.Variable] {
				setting.Version = version
				if err := k.write(tx, caller, option, setting); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	// What follows from the change is done even if the admin has stopped waiting.
	ctx = context.WithoutCancel(ctx)
	if err := k.refresh(ctx); err != nil {
		return err
	}
	if fmt.Sprint(former.Owner, former.Members) != fmt.Sprint(next.Owner, next.Members) {
		_, err = k.jobs.Enrol(ctx)
	}
	return errors.Join(err, k.OfferZone(ctx))
}

// OfferZone offers people to move their jobs, once, if the instance's zone is not the one that it last had.
func (k *Keeper) OfferZone(ctx context.Context) error {
	var former string
	zone := k.jobs.Settings.Get().Timezone
	if zone == "" {
		return nil
	}
	err := k.jobs.Store.Write(ctx, func(tx *storage.Tx) (err error) {
		former, err = tx.SwapZone(zone)
		return err
	})
	if err != nil || former == "" || former == zone {
		return err
	}
	return k.jobs.OfferInstanceZone(ctx, former, zone)
}

// Set saves one value, whatever it was before. Its errors for people are Refusals.
func (k *Keeper) Set(ctx context.Context, caller scheduler.Caller, variable, value string) error {
	err := k.Save(ctx, caller, Edit{Values: configs.Values{variable: value}, Seen: math.MaxInt64})
	if faults := configs.FaultsOf(err); faults != nil {
		return &scheduler.Refusal{Reason: faults.Error() + "."}
	}
	return err
}

// Try returns the settings that Save would put in force, and stores nothing.
func (k *Keeper) Try(ctx context.Context, caller scheduler.Caller, values configs.Values) (*configs.Settings, error) {
	if !caller.Admin() {
		return nil, scheduler.ErrAdminsOnly
	}
	before, err := k.read(k.jobs.Store.Read(ctx))
	if err != nil {
		return nil, err
	}
	_, settings, err := k.revise(caller, before, Edit{Values: values, Seen: math.MaxInt64})
	return settings, err
}

// revise returns the stored settings as an edit leaves them, and what would then be in force.
func (k *Keeper) revise(caller scheduler.Caller, before stored, edit Edit) (stored, *configs.Settings, error) {
	after := maps.Clone(before)
	var faults configs.Faults
	for name, typed := range edit.Values {
		option, known := configs.OptionNamed(name)
		if !known {
			return nil, nil, configs.Faults{{Variable: name, Reason: "is not a setting"}}
		}
		setting := before[name]
		setting.Name, setting.Value = name, option.Clean(typed)
		if reason := k.whyRefuse(caller, option, before[name], setting.Value, edit.Seen); reason != "" {
			faults = append(faults, &configs.Fault{Variable: name, Reason: reason})
		} else if setting.Value != "" || before[name].Value != "" {
			after[name] = setting
		}
	}
	faults = append(faults, k.bindSecrets(before, after, edit)...)
	settings, unusable := after.resolve(k.environment)
	// A fault that was there before, in another group, does not stand in this edit's way.
	_, old := before.resolve(k.environment)
	for _, fault := range unusable {
		if _, edited := edit.Values[fault.Variable]; edited || old.Of(fault.Variable) == "" {
			faults = append(faults, fault)
		}
	}
	if faults != nil {
		return nil, nil, faults
	}
	return after, settings, nil
}

func (k *Keeper) whyRefuse(caller scheduler.Caller, option configs.Option, was storage.Setting, value string, seen int64) string {
	switch {
	case option.EnvironmentOnly:
		return "can be set only in the environment"
	case k.environment.Has(option.Variable):
		return "is set in the environment, which wins; change it there"
	case value == was.Value:
		return ""
	case option.OwnerOnly && caller.Person.Role != storage.Owner:
		return "can be changed only by the owner"
	case utf8.RuneCountInString(value) > longestValue:
		return fmt.Sprintf("can have at most %d characters", longestValue)
	case !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl):
		return "must be one line of text"
	case !option.Secret && withoutPassword(value) != value:
		return "must not hold a password, which would be stored and shown as it is"
	case was.Version > seen && option.Secret:
		return "was changed by another admin meanwhile; enter it again to replace theirs"
	case was.Version > seen:
		return fmt.Sprintf("was changed by another admin meanwhile, to %s; save again to replace that", cmp.Or(was.Value, "its default"))
	}
	return ""
}

// bindSecrets ties each entered secret to its address, and refuses to move an address away from under any other.
func (k *Keeper) bindSecrets(before, after stored, edit Edit) (faults configs.Faults) {
	was, is := before.values().Under(k.environment), after.values().Under(k.environment)
	for _, option := range configs.Options() {
		name, address := option.Variable, addressOf(option, is)
		_, entered := edit.Values[name]
		switch setting := after[name]; {
		case option.SentTo == "" || is[name] == "":
		case entered && !k.environment.Has(name):
			setting.SentTo = address
			after[name] = setting
		case address == addressOf(option, was):
		case k.environment.Has(name):
			faults = append(faults, &configs.Fault{Variable: option.SentTo, Reason: "gets the " + name + " of the environment, so it must be changed there too"})
		case address != setting.SentTo:
			faults = append(faults, &configs.Fault{Variable: name, Reason: "is not sent to a new address unasked; enter it again, or remove it"})
		}
	}
	return faults
}

func (k *Keeper) write(tx *storage.Tx, caller scheduler.Caller, option configs.Option, setting storage.Setting) error {
	entry := storage.AuditEntry{PersonID: caller.Person.ID, Action: "setting changed", Detail: option.Variable}
	switch {
	case setting.Value == "":
		entry.Action = "setting cleared"
	case option.Secret:
		setting.Value = k.box.Seal(setting.Value)
	default:
		entry.Detail += " = " + scheduler.Shorten(setting.Value, 200)
	}
	return errors.Join(tx.SaveSetting(setting), tx.Audit(entry))
}
