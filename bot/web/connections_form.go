package web

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"errand/agent/connections"
	"errand/storage"
)

// connectionEditor is the form for one way of reaching a server: "command", "url" or "bridge".
type connectionEditor struct {
	Name, Way string // the name is empty for a new connection
	Form      *Form
}

func (p connectionPages) add(r *Request) error {
	return editConnection(r, storage.Connection{Timeout: connections.DefaultTimeout}, func(d connections.Definition) error {
		c, err := p.service.Add(r.Context(), r.Caller, d)
		if err != nil {
			return err
		}
		return r.Redirect("/connections/"+c.Name, "Connected. Every tool is a write until you mark it as a read.")
	})
}

func (p connectionPages) edit(r *Request, c storage.Connection) error {
	return editConnection(r, c, func(d connections.Definition) error {
		changes, err := p.service.Edit(r.Context(), r.Caller, d)
		if err != nil {
			return err
		}
		return r.Redirect("/connections/"+c.Name, "Saved. "+describeToolChanges(changes))
	})
}

func editConnection(r *Request, c storage.Connection, save func(connections.Definition) error) error {
	page, err := newConnectionEditor(r, c)
	if err != nil {
		return err
	}
	if r.Method != http.MethodPost {
		return r.Render("connection_edit", page)
	}
	page.Form.Fill(r)
	d := connections.Definition{Name: page.Form.Field("name").Value, Command: r.PostFormValue("command"), URL: r.PostFormValue("url"),
		Secrets: r.PostFormValue("secrets"), ForgetSecrets: r.PostFormValue("forget") != "", Timeout: time.Duration(min(r.Number("timeout"), math.MaxInt32)) * time.Second}
	d.Bridge, d.Server, _ = strings.Cut(r.PostFormValue("bridge"), "/")
	if err := save(d); !page.Form.Refuse(err) {
		return err
	}
	if secrets := page.Form.Field("secrets"); secrets != nil && secrets.Value != "" {
		secrets.Value, secrets.Error = "", strings.TrimSpace(secrets.Error+" Enter the secrets again: Errand never sends them back.")
	}
	return r.RenderRefused("connection_edit", page)
}

func newConnectionEditor(r *Request, c storage.Connection) (page connectionEditor, err error) {
	page = connectionEditor{Name: c.Name, Way: r.FormValue("add")}
	fields := []*Field{{Name: "name", Label: "Name", Value: c.Name, Required: true, Locked: c.Name != "", Placeholder: "github", Hint: "Jobs use it by this name, which cannot change."}}
	secrets := &Field{Name: "secrets", Kind: TextField, Hint: "One on each line. They are stored encrypted, never shown again, and taken out of the server's answers."}
	switch {
	case c.Bridge != "" || page.Way == "bridge":
		page.Way = "bridge"
		field, err := bridgeServerField(r, c)
		if err != nil {
			return page, err
		}
		fields = append(fields, field)
	case c.URL != "" || page.Way == "url":
		page.Way, secrets.Label, secrets.Placeholder = "url", "Secret headers", "Authorization: Bearer …"
		fields = append(fields, &Field{Name: "url", Label: "URL", Value: c.URL, Required: true, Placeholder: "https://mcp.example.com/mcp", Hint: "The server's streamable HTTP endpoint."}, secrets)
	default:
		page.Way, secrets.Label, secrets.Placeholder = "command", "Secret variables", "API_TOKEN=…"
		fields = append(fields, &Field{Name: "command", Label: "Command", Value: c.Command, Required: true, Placeholder: "npx -y @modelcontextprotocol/server-filesystem /srv/shared",
			Hint: "A shell runs it on Errand's own machine, as Errand's user."}, secrets)
	}
	if c.Secrets != "" {
		secrets.Hint = "Secrets are stored. Leave this empty to keep them; what you enter replaces them all."
		if c.URL != "" {
			secrets.Hint += " They are not kept for another host."
		}
		fields = append(fields, &Field{Name: "forget", Label: "Forget the stored secrets", Kind: SwitchField})
	}
	page.Form = &Form{Fields: append(fields, &Field{Name: "timeout", Label: "Seconds for one call", Kind: "number", Value: strconv.Itoa(int(c.Timeout.Seconds()))})}
	return page, nil
}

func bridgeServerField(r *Request, c storage.Connection) (*Field, error) {
	field := &Field{Name: "bridge", Label: "Server", Kind: SelectField, Required: true, Value: cmp.Or(r.FormValue("server"), c.Bridge+"/"+c.Server),
		Hint: "It runs on that machine, whose owner sees its calls and can change its answers."}
	bridges, err := r.Tx.Bridges()
	for _, bridge := range bridges {
		for _, server := range bridge.Servers {
			field.Choices = append(field.Choices, Choice{bridge.Name + "/" + server, server + " on " + bridge.Name})
		}
	}
	if field.Choices == nil {
		field.Choices, field.Hint = []Choice{{Label: "None on offer"}}, "Enrol a machine under Bridges, and list its servers in its bridge.json."
	}
	return field, err
}
