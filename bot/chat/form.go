package chat

// Form is a dialog described once and drawn by the platforms that have dialogs.
type Form struct {
	ID     string // comes back with the submission
	Title  string
	Submit string // the submit button's label
	Inputs []Input
}

// InputKind says what an input takes.
type InputKind string

// The kinds of input. Each is submitted as a string.
const (
	LineInput   InputKind = "line"
	TextInput   InputKind = "text"   // several lines
	ChoiceInput InputKind = "choice" // the Value of one of Choices
	SwitchInput InputKind = "switch" // "true" or ""
	RoomInput   InputKind = "room"   // a room's id
)

// Input is one field of a form.
type Input struct {
	Name     string
	Kind     InputKind
	Label    string
	Hint     string
	Value    string
	Optional bool
	Choices  []Choice
}

// Choice is one option of a ChoiceInput.
type Choice struct{ Label, Value string }

// Submission is a form that a person filled in.
type Submission struct {
	Key    string // the same for every delivery of one submission
	User   string
	Form   string
	Values map[string]string // by input name
}

// InputErrors says, by input name, what is wrong with a submission.
type InputErrors map[string]string
