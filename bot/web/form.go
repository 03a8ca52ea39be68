package web

import (
	"errors"
	"slices"
	"strings"

	"errand/bot"
	"errand/scheduler"
)

// Form is a list of fields with what was typed in them and what is wrong with that.
type Form struct {
	Fields []*Field
	Error  string // what concerns no one field; the template "form-error" draws it
}

// FieldKind says how a field is drawn. Any other type of HTML input, such as "number", works too.
type FieldKind string

// The kinds of field. The empty kind is one line of text.
const (
	TextField   FieldKind = "textarea"
	SecretField FieldKind = "password" // its value is never drawn
	SwitchField FieldKind = "checkbox" // "true" or ""
	ChecksField FieldKind = "checks"   // any of its choices, one on each line of its value
	SelectField FieldKind = "select"
	RadioField  FieldKind = "radio"
)

// Field is what the template "field" draws.
type Field struct {
	Name, Label       string
	Kind              FieldKind
	Hint, Placeholder string
	Choices           []Choice // the options of a select or radio field, or suggestions for a line
	Group             string   // for Form.Group
	For               string   // the kinds of job for which it is shown, if not all
	Required          bool
	Locked            bool // shown, and never filled from a request
	Value, Error      string
}

// Values returns the lines of the field's value.
func (f Field) Values() []string {
	return strings.FieldsFunc(f.Value, func(r rune) bool { return r == '\n' })
}

// Has reports whether a choice is among Values.
func (f Field) Has(value string) bool { return slices.Contains(f.Values(), value) }

// Choice is one option of a field.
type Choice struct{ Value, Label string }

// Field returns the field with a name, or nil, which draws as nothing.
func (f *Form) Field(name string) *Field {
	if at := slices.IndexFunc(f.Fields, func(field *Field) bool { return field.Name == name }); at >= 0 {
		return f.Fields[at]
	}
	return nil
}

// Group returns the fields of one group.
func (f *Form) Group(name string) []*Field {
	return slices.DeleteFunc(slices.Clone(f.Fields), func(field *Field) bool { return field.Group != name })
}

// Fill gives the fields the values that were posted.
func (f *Form) Fill(r *Request) {
	for _, field := range f.Fields {
		switch {
		case field.Locked:
		case field.Kind == ChecksField:
			field.Value = strings.Join(r.PostForm[field.Name], "\n")
		default:
			field.Value = r.PostFormValue(field.Name)
		}
	}
}

// Refuse puts a scheduler.Refusal beside its field, or else above the form. It reports false for
// nil, and for errors that no typing mends.
func (f *Form) Refuse(err error) bool {
	refusal, refused := errors.AsType[*scheduler.Refusal](err)
	if !refused || refusal == scheduler.ErrNoSuchJob {
		return false
	}
	if field := f.Field(refusal.Field); field != nil {
		field.Error = bot.Sentence(refusal.Reason)
	} else {
		f.Error = bot.Sentence(refusal.Reason)
	}
	return true
}
