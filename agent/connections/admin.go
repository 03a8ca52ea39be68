package connections

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"errand/scheduler"
	"errand/storage"
)

// ErrNoSuchConnection refuses a name that no connection has.
var ErrNoSuchConnection = &scheduler.Refusal{Reason: "There is no such connection."}

// Changes names the tools that differ since a server was last asked. New and changed ones are writes.
type Changes struct{ New, Changed, Gone []string }

func (c Changes) String() string {
	var parts []string
	for _, part := range []struct {
		label string
		tools []string
	}{{"New", c.New}, {"Changed", c.Changed}, {"Gone", c.Gone}} {
		if len(part.tools) > 0 {
			parts = append(parts, fmt.Sprintf("%s: %s.", part.label, strings.Join(part.tools, ", ")))
		}
	}
	return strings.Join(parts, " ")
}

// Get returns a connection to an admin.
func (s *Service) Get(ctx context.Context, caller scheduler.Caller, name string) (storage.Connection, error) {
	if !caller.Admin() {
		return storage.Connection{}, scheduler.ErrAdminsOnly
	}
	return found(s.Store.Read(ctx).Connection(name))
}

func found(c storage.Connection, err error) (storage.Connection, error) {
	if errors.Is(err, storage.ErrNotFound) {
		return c, ErrNoSuchConnection
	}
	return c, err
}

// Add stores a connection once its server has listed its tools. They are all writes, and only admins may use it.
func (s *Service) Add(ctx context.Context, caller scheduler.Caller, d Definition) (storage.Connection, error) {
	c := storage.Connection{Name: strings.ToLower(strings.Join(strings.Fields(d.Name), "-"))}
	taken := scheduler.Refuse("name", "There is a connection named %s already.", c.Name)
	switch _, err := s.Get(ctx, caller, c.Name); {
	case err == nil:
		return c, taken
	case !errors.Is(err, ErrNoSuchConnection):
		return c, err
	case !connectionName.MatchString(c.Name):
		return c, scheduler.Refuse("name", "Name the connection with up to 20 letters a to z, digits and hyphens, such as github.")
	}
	c, err := s.define(ctx, c, d)
	if err == nil {
		c.Tools, err = s.listTools(ctx, caller, c)
	}
	if err != nil {
		return c, err
	}
	err = s.write(ctx, caller, "added", func(tx *storage.Tx) (string, error) {
		c.ID, c.ListedAt = 0, tx.Now
		added, err := tx.AddConnection(&c)
		if err == nil && !added {
			err = taken
		}
		return c.Name, err
	})
	return c, err
}

// Edit changes how the connection of that name is reached, if its server answers that way, and refreshes its tools.
func (s *Service) Edit(ctx context.Context, caller scheduler.Caller, d Definition) (Changes, error) {
	before, err := s.Get(ctx, caller, d.Name)
	if err != nil {
		return Changes{}, err
	}
	after, err := s.define(ctx, before, d)
	if err != nil {
		return Changes{}, err
	}
	return s.relist(ctx, caller, "edited", before, after)
}

// Refresh asks the server for its tools again. Marks are kept, but a tool whose description or schema has changed is a write again.
func (s *Service) Refresh(ctx context.Context, caller scheduler.Caller, name string) (Changes, error) {
	c, err := s.Get(ctx, caller, name)
	if err != nil {
		return Changes{}, err
	}
	return s.relist(ctx, caller, "refreshed", c, c)
}

func (s *Service) relist(ctx context.Context, caller scheduler.Caller, action string, before, after storage.Connection) (changes Changes, err error) {
	tools, err := s.listTools(ctx, caller, after)
	if err != nil {
		return changes, err
	}
	err = s.change(ctx, caller, before.Name, action, func(tx *storage.Tx, c *storage.Connection) (string, error) {
		if c.ID != before.ID || !c.ListedAt.Equal(before.ListedAt) {
			return "", scheduler.Refuse("", "This connection was changed meanwhile. Look at it again, then repeat your change.")
		}
		after.Tools, changes = keepMarks(*c, tools)
		after.Everyone, after.ListedAt = c.Everyone, tx.Now
		*c = after
		return changes.String(), nil
	})
	return changes, err
}

// listTools may start a command, so it does not rely on the role that the caller had when they asked.
func (s *Service) listTools(ctx context.Context, caller scheduler.Caller, c storage.Connection) ([]storage.ConnectionTool, error) {
	if err := scheduler.Administer(ctx, s.Store, caller, func(*storage.Tx) error { return nil }); err != nil {
		return nil, err
	}
	got := s.ask(ctx, c, request{Timeout: c.Timeout})
	if got.Error != nil {
		return nil, scheduler.Refuse("", "Nothing was changed, since the server did not list its tools (%s).", got.Error.Reason)
	}
	if err := vetTools(got.Tools); err != nil {
		return nil, scheduler.Refuse("", "Nothing was changed: %s.", err)
	}
	// A bridge's word sets no mark, and one name must mean one tool.
	for i := range got.Tools {
		got.Tools[i].Read = false
	}
	slices.SortStableFunc(got.Tools, func(a, b storage.ConnectionTool) int { return strings.Compare(a.Name, b.Name) })
	tools := slices.CompactFunc(got.Tools, func(a, b storage.ConnectionTool) bool { return a.Name == b.Name })
	return slices.DeleteFunc(tools, func(tool storage.ConnectionTool) bool { return tool.Name == "" }), nil
}

func keepMarks(before storage.Connection, listed []storage.ConnectionTool) (tools []storage.ConnectionTool, changes Changes) {
	for _, tool := range listed {
		switch old, known := before.Tool(tool.Name); {
		case !known:
			changes.New = append(changes.New, tool.Name)
		case old.Description != tool.Description || !bytes.Equal(old.Schema, tool.Schema):
			changes.Changed = append(changes.Changed, tool.Name)
		default:
			tool.Read = old.Read
		}
		tools = append(tools, tool)
	}
	for _, old := range before.Tools {
		if _, kept := (storage.Connection{Tools: tools}).Tool(old.Name); !kept {
			changes.Gone = append(changes.Gone, old.Name)
		}
	}
	return tools, changes
}

// Mark makes the named tools reads, and all others writes.
func (s *Service) Mark(ctx context.Context, caller scheduler.Caller, name string, reads []string) error {
	return s.change(ctx, caller, name, "marked", func(_ *storage.Tx, c *storage.Connection) (string, error) {
		for _, read := range reads {
			if _, known := c.Tool(read); !known {
				return "", scheduler.Refuse("reads", "The connection has no tool named %.80q.", read)
			}
		}
		for i, tool := range c.Tools {
			c.Tools[i].Read = slices.Contains(reads, tool.Name)
		}
		return fmt.Sprint("reads ", reads), nil
	})
}

// Grant says who besides the admins may use a connection: everyone, or the listed people.
func (s *Service) Grant(ctx context.Context, caller scheduler.Caller, name string, everyone bool, people []int64) error {
	return s.change(ctx, caller, name, "granted", func(tx *storage.Tx, c *storage.Connection) (string, error) {
		to := []string{"admins"}
		for _, id := range people {
			person, err := tx.Person(id)
			if errors.Is(err, storage.ErrNotFound) || err == nil && !person.Role.AtLeast(storage.Member) {
				return "", scheduler.Refuse("people", "A connection can be granted only to members.")
			} else if err != nil {
				return "", err
			}
			to = append(to, cmp.Or(person.Name, fmt.Sprint("person ", id)))
		}
		if c.Everyone = everyone; everyone {
			to = []string{"everyone"}
		}
		return "to " + strings.Join(to, ", "), tx.SetGrantees(c.ID, people)
	})
}

// Remove deletes a connection with its secrets and grants.
func (s *Service) Remove(ctx context.Context, caller scheduler.Caller, name string) error {
	err := s.write(ctx, caller, "removed", func(tx *storage.Tx) (string, error) {
		c, err := found(tx.LockConnection(name))
		if err != nil {
			return "", err
		}
		return name, tx.RemoveConnection(c.ID)
	})
	if err == nil {
		s.pool.retire(func(s *session) bool { return s.name == name })
	}
	return err
}

// change is write for an edit of one connection.
func (s *Service) change(ctx context.Context, caller scheduler.Caller, name, action string, edit func(*storage.Tx, *storage.Connection) (detail string, err error)) error {
	return s.write(ctx, caller, action, func(tx *storage.Tx) (string, error) {
		c, err := found(tx.LockConnection(name))
		if err != nil {
			return "", err
		}
		detail, err := edit(tx, &c)
		if err != nil {
			return "", err
		}
		return strings.TrimSuffix(name+": "+detail, ": "), tx.SaveConnection(&c)
	})
}

// write makes an admin's change, and audits it.
func (s *Service) write(ctx context.Context, caller scheduler.Caller, action string, change func(*storage.Tx) (detail string, err error)) error {
	return scheduler.Administer(ctx, s.Store, caller, func(tx *storage.Tx) error {
		detail, err := change(tx)
		if err != nil {
			return err
		}
		return tx.Audit(storage.AuditEntry{PersonID: caller.Person.ID, Action: "connection " + action, Detail: scheduler.Shorten(detail, maxReason)})
	})
}
