package web

import (
	"errors"
	"slices"
	"strings"

	"errand/scheduler"
)

// Form is a list of fields with what was typed in them and what is wrong with that.
type Form struct {
	Fields []*Field
	Error  string // what concerns no one field; the template "form-error" draws it
}

// FieldKind says how a field is drawn. Any other type of HTML input, such as "number", works too.
type FieldKind string

// The kinds of field.
const (
	LineField   FieldKind = ""
	TextField   FieldKind = "textarea"
	SecretField FieldKind = "password" // its value is never drawn
	SwitchField FieldKind = "checkbox" // "true" or ""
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
		if !field.Locked {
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
		field.Error = sentence(refusal.Reason)
	} else {
		f.Error = sentence(refusal.Reason)
	}
	return true
}

// sentence starts a reason with a capital, unless it starts with something quoted or named.
func sentence(text string) string {
	if word, _, _ := strings.Cut(text, " "); word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "" {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}
