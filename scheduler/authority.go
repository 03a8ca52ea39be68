package scheduler

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"errand/storage"
)

// mostGrants bounds a job's connections, and its grants.
const mostGrants = 20

// grant lets an operating job use one write tool unasked, with some arguments fixed. It is written
// as the tool and its pins: tracker/open_draft repository=acme/site label="needs review".
type grant struct {
	tool string // "connection/tool"
	pins map[string]string
}

var (
	grantForm = regexp.MustCompile(`^([^\s/]+/\S+)((?:\s+[^\s=]+=(?:"[^"]*"|[^\s"]+))*)$`)
	pinForm   = regexp.MustCompile(`([^\s=]+)=(?:"([^"]*)"|([^\s"]+))`)
)

func parseGrant(text string) (grant, error) {
	parts := grantForm.FindStringSubmatch(text)
	if parts == nil || len(text) > MaxText {
		return grant{}, Refuse("grants", "Write a grant as a tool and the arguments to pin, as in tracker/open_draft repository=acme/site.")
	}
	g := grant{tool: parts[1], pins: map[string]string{}}
	for _, pin := range pinForm.FindAllStringSubmatch(parts[2], -1) {
		g.pins[pin[1]] = pin[2] + pin[3]
	}
	return g, nil
}

// covers reports whether a call is within the grant. A pinned argument must be there, with that very
// value, and with no twin in another case that a server might read instead.
func (g grant) covers(tool string, arguments map[string]json.RawMessage) bool {
	for name, want := range g.pins {
		var text string
		if json.Unmarshal(arguments[name], &text) != nil {
			text = string(arguments[name]) // a number or a truth value
		}
		if _, given := arguments[name]; !given || text != want {
			return false
		}
		for other := range arguments {
			if other != name && strings.EqualFold(other, name) {
				return false
			}
		}
	}
	return g.tool == tool
}

// checkMode gives a spec's mode, connections and grants their one spelling.
func checkMode(spec *storage.Spec) error {
	switch mode := storage.Mode(strings.ToLower(strings.TrimSpace(string(spec.Mode)))); mode {
	case "", "observe":
		spec.Mode = ""
	case storage.Propose, storage.Operate:
		spec.Mode = mode
	default:
		return Refuse("mode", "The mode is observe, propose or operate.")
	}
	spec.Assistant, spec.Bridge = strings.TrimPrefix(strings.ToLower(spec.Assistant), "@"), strings.ToLower(spec.Bridge)
	if spec.Assistant == DefaultAssistant {
		spec.Assistant = ""
	}
	spec.Connections, spec.Grants = tidy(spec.Connections, strings.ToLower), tidy(spec.Grants, strings.TrimSpace)
	switch needsPrompt := len(spec.Connections) > 0 || spec.Mode != "" || spec.Criteria != "" || spec.Assistant != ""; {
	case len(spec.Connections) > mostGrants || len(spec.Grants) > mostGrants:
		return Refuse("connections", "The limit is %d connections and %[1]d grants.", mostGrants)
	case needsPrompt && spec.Prompt == "":
		return Refuse("prompt", "Only a job with a prompt can have an assistant, connections, a mode or success criteria.")
	case len(spec.Grants) > 0 && spec.Mode != storage.Operate:
		return Refuse("grants", "Grants need the mode operate.")
	case spec.Bridge != "" && spec.Check == "":
		return Refuse("bridge", "A bridge goes with the name of one of its checks. Its tools are used as connections.")
	}
	for _, text := range spec.Grants {
		if _, err := parseGrant(text); err != nil {
			return err
		}
	}
	return nil
}

// tidy sorts a list, and drops blanks and repeats.
func tidy(list []string, spell func(string) string) []string {
	set := map[string]bool{}
	for _, item := range list {
		if item = spell(strings.TrimSpace(item)); item != "" {
			set[item] = true
		}
	}
	return slices.Sorted(maps.Keys(set))
}

// means is what a job may use, by its owner's rights as they are now.
type means struct {
	assistant   storage.Assistant
	connections []storage.Connection
	bridges     []storage.Bridge // all must be online for it to run
}

// meansOf refuses a job whose owner may not use what it names. It is asked at each save and each run.
func meansOf(tx *storage.Tx, spec storage.Spec, owner storage.Person) (m means, err error) {
	if spec.Check != "" && spec.Bridge == "" && !owner.Role.AtLeast(storage.Admin) {
		return m, Refuse("check", "Only an admin's job can run a check command.")
	}
	if spec.Prompt != "" {
		if m.assistant, err = assistantOf(tx, spec.Assistant, owner); err != nil {
			return m, err
		}
	}
	if spec.Bridge != "" {
		bridge, err := tx.Bridge(spec.Bridge)
		switch {
		case errors.Is(err, storage.ErrNotFound) || err == nil && !bridge.UsableBy(owner):
			return m, Refuse("bridge", "You have no bridge named %s.", spec.Bridge)
		case err != nil:
			return m, err
		case !slices.Contains(bridge.Checks, spec.Check):
			return m, Refuse("check", "The bridge %s has no check of that name. It offers: %s.", bridge.Name, listOrNone(bridge.Checks))
		}
		m.bridges = append(m.bridges, bridge)
	}
	if len(spec.Connections) > 0 {
		err = m.connect(tx, spec.Connections, owner)
	}
	return m, err
}

func (m *means) connect(tx *storage.Tx, names []string, owner storage.Person) error {
	usable, err := tx.ConnectionsFor(owner)
	if err != nil {
		return err
	}
	usableNames := make([]string, len(usable))
	for i, connection := range usable {
		usableNames[i] = connection.Name
	}
	for _, name := range names {
		at := slices.Index(usableNames, name)
		if at < 0 {
			return Refuse("connections", "There is no connection %s that you may use. You may use: %s.", Shorten(name, MaxName), listOrNone(usableNames))
		}
		m.connections = append(m.connections, usable[at])
		if usable[at].Bridge == "" {
			continue
		}
		bridge, err := tx.Bridge(usable[at].Bridge)
		if errors.Is(err, storage.ErrNotFound) || err == nil && bridge.ID != usable[at].BridgeID {
			return Refuse("connections", "The bridge that offered %s has been revoked.", name)
		} else if err != nil {
			return err
		}
		m.bridges = append(m.bridges, bridge)
	}
	return nil
}

// checkGrants refuses a grant that names no write tool of the job's connections, or pins an argument that the tool lacks.
func (m means) checkGrants(spec storage.Spec) error {
	if spec.Mode == storage.Operate && len(m.connections) == 0 {
		return Refuse("mode", "The mode operate needs a connection.")
	}
	tools := map[string]storage.ConnectionTool{}
	for _, connection := range m.connections {
		for _, tool := range connection.Tools {
			if !tool.Read {
				tools[ToolAddress(connection, tool)] = tool
			}
		}
	}
	for _, text := range spec.Grants {
		g, err := parseGrant(text)
		if err != nil {
			return err
		}
		tool, known := tools[g.tool]
		if !known {
			return Refuse("grants", "%s is not a write tool of this job's connections. They have: %s.", g.tool, listOrNone(slices.Sorted(maps.Keys(tools))))
		}
		var schema struct{ Properties map[string]json.RawMessage }
		_ = json.Unmarshal(tool.Schema, &schema) // a schema that cannot be read has no argument to pin
		for name := range g.pins {
			if schema.Properties[name] == nil {
				return Refuse("grants", "%s has no argument %s. It has: %s.", g.tool, name, listOrNone(slices.Sorted(maps.Keys(schema.Properties))))
			}
		}
	}
	return nil
}

// ToolAddress names a connection's tool, as grants and approvals do.
func ToolAddress(connection storage.Connection, tool storage.ConnectionTool) string {
	return connection.Name + "/" + tool.Name
}

func listOrNone(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}

// widensAuthority says how a spec may do more through connections than the one before it; "" if it may not.
// A new job that only reads needs no press.
func widensAuthority(old, spec storage.Spec) string {
	adds := func(before, after []string) bool {
		return slices.ContainsFunc(after, func(item string) bool { return !slices.Contains(before, item) })
	}
	switch isNew := old.Schedule == ""; {
	case adds(old.Grants, spec.Grants):
		return "It may write through a connection without asking, with the tools listed."
	case spec.Mode != old.Mode && (old.Mode == "" || spec.Mode == storage.Operate):
		return "It may ask to write through a connection."
	case !isNew && adds(old.Connections, spec.Connections):
		return "It uses another connection."
	}
	return ""
}
