package web

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"errand/bot"
	"errand/bot/doctor"
	"errand/configs"
	"errand/scheduler/settings"
)

// panel is the form for one group of settings.
type panel struct {
	configs.Group
	Form
	Rows      []settingRow
	Seen      int64  // the version of the settings that the admin was shown
	AfterSave string // the page that a saved form leads to
	CanTest   bool
	CanSave   bool
	Findings  []doctor.Finding
	State     PlatformState

	version int64
}

// settingRow is an option's field and, for a stored secret, the switch that removes it.
type settingRow struct {
	configs.Option
	Field, Remove *Field
}

func (p *SettingsPages) panelOf(r *Request, group configs.Group) (*panel, error) {
	snapshot, err := p.Keeper.Show(r.Context(), r.Caller)
	if err != nil {
		return nil, err
	}
	made := &panel{Group: group, AfterSave: r.URL.Path, Seen: snapshot.Version, version: snapshot.Version, CanTest: p.Doctor.CanCheck(group.Key), State: p.Platform(group.Key)}
	for _, option := range group.Options {
		value := snapshot.Values[option.Variable]
		row := settingRow{Option: option, Field: fieldFor(option, value)}
		made.Fields = append(made.Fields, row.Field)
		if option.Secret && value.IsSet && !value.Locked {
			row.Remove = &Field{Name: "remove_" + option.Variable, Label: "Remove it", Kind: SwitchField}
			made.Fields = append(made.Fields, row.Remove)
		}
		made.Rows, made.CanSave = append(made.Rows, row), made.CanSave || !value.Locked
	}
	return made, nil
}

func fieldFor(option configs.Option, value settings.Value) *Field {
	field := &Field{Name: option.Variable, Label: option.Label, Hint: option.Help, Locked: value.Locked,
		Value: cmp.Or(option.Clean(value.Text), option.Default), Placeholder: option.Default}
	switch {
	case option.Secret:
		field.Kind = SecretField
		if value.IsSet {
			field.Placeholder = "Set, and never shown"
		}
	case option.Switch:
		field.Kind, field.Value = SwitchField, strings.TrimSuffix(field.Value, "false")
	case option.Choices != nil:
		field.Kind, field.Value = SelectField, strings.ToLower(field.Value)
		if option.Default == "" {
			field.Choices = []Choice{{"", "automatic"}}
		}
		for _, choice := range option.Choices {
			field.Choices = append(field.Choices, Choice{choice, choice})
		}
	}
	switch {
	case option.EnvironmentOnly:
		field.Placeholder = cmp.Or(field.Placeholder, "Not set")
		field.Hint += " Only the environment can set it."
	case value.Locked:
		field.Hint += " It is set in the environment, which wins."
	}
	if value.Fault != "" {
		field.Error = "This is not in force: it " + value.Fault + "."
	}
	return field
}

// read fills the form from a post, and returns the values to store. A secret that was left empty stays as it is.
func (p *panel) read(r *Request) configs.Values {
	p.Fill(r)
	p.Seen = r.Number("seen")
	values := configs.Values{}
	for _, row := range p.Rows {
		typed := strings.TrimSpace(row.Field.Value)
		row.Field.Error = ""
		switch {
		case row.Field.Locked:
		case row.Switch:
			values[row.Variable] = strconv.FormatBool(typed != "")
		case !row.Secret || typed != "" || row.Remove != nil && row.Remove.Value != "":
			values[row.Variable] = typed
		}
	}
	return values
}

// refuse puts each fault beside its field.
func (p *panel) refuse(faults configs.Faults) {
	p.Error = "Nothing was saved."
	for _, fault := range faults {
		if field := p.Field(fault.Variable); field != nil {
			field.Error = cmp.Or(field.Error, bot.Sentence(fault.Reason))
		} else {
			p.Error += " " + fault.Error() + "."
		}
	}
}

// RowsThatAre returns the advanced rows, or the others.
func (p *panel) RowsThatAre(advanced bool) []settingRow {
	return slices.DeleteFunc(slices.Clone(p.Rows), func(row settingRow) bool { return row.Advanced != advanced })
}

// AdvancedFault reports whether an error would be hidden among the advanced rows.
func (p *panel) AdvancedFault() bool {
	return slices.ContainsFunc(p.RowsThatAre(true), func(row settingRow) bool { return row.Field.Error != "" })
}
