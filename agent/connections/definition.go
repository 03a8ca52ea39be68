package connections

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"

	"errand/scheduler"
	"errand/storage"
)

const (
	maxAddress = 4000
	maxSecrets = 16 << 10
)

var (
	connectionName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,19}$`)
	secretName     = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)
)

// Definition is a connection as an admin enters it. It has one of Command, URL and Bridge.
type Definition struct {
	Name           string
	Command, URL   string
	Bridge, Server string
	// Secrets has a NAME=value on each line for a command, or a "Header: value" for a URL. Left empty in
	// an edit, it keeps the stored ones, unless ForgetSecrets is set or they would go to another host.
	Secrets       string
	ForgetSecrets bool
	Timeout       time.Duration // DefaultTimeout if zero
}

// define returns a connection as it would be with a definition applied.
func (s *Service) define(ctx context.Context, before storage.Connection, d Definition) (c storage.Connection, err error) {
	c = before
	c.Command, c.URL = strings.TrimSpace(strings.ReplaceAll(d.Command, "\r\n", "\n")), strings.TrimSpace(d.URL)
	c.Bridge, c.Server, c.BridgeID = strings.ToLower(strings.TrimSpace(d.Bridge)), "", 0
	c.Timeout = cmp.Or(d.Timeout, DefaultTimeout)
	if c.Timeout < 0 || c.Timeout > MaxTimeout {
		return c, scheduler.Refuse("timeout", "The time limit of a call is between 1 and %g seconds.", MaxTimeout.Seconds())
	}
	if err := (Endpoint{Command: c.Command, URL: c.URL}).Vet(); c.Bridge == "" && err != nil {
		return c, err
	}
	if d.ForgetSecrets || recipient(c) != recipient(before) {
		c.Secrets = ""
	}
	if c.Bridge != "" {
		return s.onBridge(ctx, c, d)
	}
	secrets, err := parseSecrets(d.Secrets)
	if err != nil || len(secrets) == 0 {
		return c, err
	}
	text, err := json.Marshal(secrets)
	c.Secrets = s.Secrets.Seal(string(text))
	return c, err
}

// Vet refuses an endpoint that names no server, or two.
func (e Endpoint) Vet() error {
	switch u, err := url.Parse(e.URL); {
	case (e.Command == "") == (e.URL == ""):
		return scheduler.Refuse("", "Give either a command or a URL.")
	case len(e.Command+e.URL) > maxAddress:
		return scheduler.Refuse("", "A command or URL can have at most %d characters.", maxAddress)
	case e.URL == "":
		return nil
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return scheduler.Refuse("url", "The URL starts with https:// or http://, such as https://mcp.example.com/mcp.")
	case u.User != nil:
		return scheduler.Refuse("url", "Put the password in an Authorization header, not in the URL, so that it is kept secret.")
	}
	return nil
}

// recipient is who gets a connection's secrets: a host, a bridge, or a process of this machine.
func recipient(c storage.Connection) string {
	if u, err := url.Parse(c.URL); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host
	}
	return c.Bridge
}

func (s *Service) onBridge(ctx context.Context, c storage.Connection, d Definition) (storage.Connection, error) {
	c.Server = strings.TrimSpace(d.Server)
	switch {
	case c.Command+c.URL != "" || c.Server == "":
		return c, scheduler.Refuse("bridge", "With a bridge, name one of the servers that it offers, and give no command or URL.")
	case strings.TrimSpace(d.Secrets) != "":
		return c, scheduler.Refuse("secrets", "A bridge's server gets its secrets from the bridge's own configuration.")
	}
	bridge, err := s.Store.Read(ctx).Bridge(c.Bridge)
	if errors.Is(err, storage.ErrNotFound) {
		return c, scheduler.Refuse("bridge", "There is no such bridge.")
	}
	c.BridgeID = bridge.ID
	return c, err
}

// parseSecrets takes lines as they are copied from a shell, a .env file or a curl command. Its errors quote none.
func parseSecrets(text string) (map[string]string, error) {
	if len(text) > maxSecrets {
		return nil, scheduler.Refuse("secrets", "The secrets can have at most %d KB.", maxSecrets>>10)
	}
	secrets := map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		if line = unquote(strings.TrimPrefix(strings.TrimSpace(line), "export ")); line == "" || line[0] == '#' {
			continue
		}
		at := strings.IndexAny(line, "=:")
		name, value := strings.TrimSpace(line[:max(at, 0)]), unquote(strings.TrimSpace(line[at+1:]))
		if !secretName.MatchString(name) || strings.ContainsFunc(value, unicode.IsControl) {
			return nil, scheduler.Refuse("secrets", "Line %d of the secrets should read NAME=value, or Header: value.", i+1)
		}
		secrets[name] = value
	}
	return secrets, nil
}
