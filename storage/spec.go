package storage

// Spec is what a person asked for: the part of a job that a revision keeps. Its JSON names are public.
type Spec struct {
	Name     string `json:"name"`
	Schedule string `json:"schedule"`
	Timezone string `json:"timezone,omitempty"`
	Hours    string `json:"hours,omitempty"`
	Until    string `json:"until,omitempty"`
	Times    int    `json:"times,omitempty"`
	StopWhen string `json:"stopWhen,omitempty"`
	CatchUp  *bool  `json:"catchUp,omitempty"` // nil means true

	Message         string `json:"message,omitempty"`
	RepeatUntilDone bool   `json:"repeatUntilDone,omitempty"`
	RepeatEvery     string `json:"repeatEvery,omitempty"`

	Prompt string `json:"prompt,omitempty"`
	Quiet  bool   `json:"quiet,omitempty"`
	Model  string `json:"model,omitempty"`

	Assistant   string   `json:"assistant,omitempty"`
	Connections []string `json:"connections,omitempty"`
	Mode        Mode     `json:"mode,omitempty"`
	Grants      []string `json:"grants,omitempty"` // each a write tool, and the arguments that are pinned
	Criteria    string   `json:"criteria,omitempty"`

	Watch  string `json:"watch,omitempty"`
	Select string `json:"select,omitempty"`
	Check  string `json:"check,omitempty"` // a shell command or, with Bridge, the name of one of its checks
	Bridge string `json:"bridge,omitempty"`

	Room         string     `json:"notifyChannelId,omitempty"` // a shared place; empty for the owner's direct chat
	Thread       string     `json:"thread,omitempty"`          // a fixed topic or thread there
	Plain        bool       `json:"plain,omitempty"`
	Inbox        bool       `json:"inbox,omitempty"` // its reports also wait in the inbox
	Conversation string     `json:"conversationSessionId,omitempty"`
	Scope        Scope      `json:"scope,omitempty"`
	Visibility   Visibility `json:"visibility,omitempty"`
}

// Mode says how far a job may go through its connections. The empty mode is observe: it only reads.
type Mode string

// The modes beyond observe.
const (
	Propose Mode = "propose" // it may ask to write
	Operate Mode = "operate" // it may also use its grants unasked
)

// Scope says whose a job is. The empty scope is personal.
type Scope string

// Instance jobs belong to the admins, and everyone can see them.
const Instance Scope = "instance"

// Visibility says who else may read a job's name, text and results. The empty one is private.
type Visibility string

// The visibilities beyond private.
const (
	ToAdmins   Visibility = "admins"
	ToEveryone Visibility = "everyone"
)

// Kind is what a job does when it is due.
type Kind string

// The kinds of job.
const (
	Reminder Kind = "reminder"
	Task     Kind = "task"
	Watch    Kind = "watch"
)

// Kind follows from what the spec holds.
func (s Spec) Kind() Kind {
	switch {
	case s.Watch != "" || s.Check != "":
		return Watch
	case s.Message != "":
		return Reminder
	}
	return Task
}

// Audience is who may read the job, by its visibility and its scope.
func (s Spec) Audience() Visibility {
	if s.Scope == Instance {
		return ToEveryone
	}
	return s.Visibility
}
