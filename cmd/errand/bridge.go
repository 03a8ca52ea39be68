package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"errand/agent/connections"
	"errand/scheduler/bridge"
)

type bridgeCommand struct {
	URL       string `arg:"" help:"The address of Errand's web page."`
	Token     string `help:"The one-time token that enrols this machine." placeholder:"TOKEN"`
	Dir       string `help:"The folder with bridge.json and the credential. The default is errand-bridge in your configuration folder." type:"path"`
	AllowHTTP bool   `help:"Allow plain http to another machine." name:"allow-http"`
}

// bridgeFile is all that a bridge offers.
type bridgeFile struct {
	Checks  map[string]string     `json:"checks"`
	Servers map[string]lentServer `json:"mcpServers"`
}

// lentServer has the shape in which MCP servers publish their set-up.
type lentServer struct {
	Type    string            `json:"type"` // follows from the other fields
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
}

func (c *bridgeCommand) Run(p *process) error {
	if c.Dir == "" {
		base, err := os.UserConfigDir()
		if err != nil {
			return fmt.Errorf("%w; name a folder with --dir", err)
		}
		c.Dir = filepath.Join(base, "errand-bridge")
	}
	path := filepath.Join(c.Dir, "bridge.json")
	file, err := readBridgeFile(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	client := bridge.Client{URL: c.URL, AllowHTTP: c.AllowHTTP, Folder: c.Dir, Token: c.Token,
		Checks: file.Checks, Servers: map[string]bridge.Server{}, Logger: slog.New(slog.NewTextHandler(p.stderr, nil))}
	pool := connections.NewPool()
	defer pool.Close()
	for name, server := range file.Servers {
		endpoint := server.endpoint()
		if err := endpoint.Vet(); err != nil {
			return fmt.Errorf("%s: the server %q: %w", path, name, err)
		}
		client.Servers[name] = pool.Lend(name, endpoint)
	}
	if len(file.Checks)+len(file.Servers) == 0 {
		client.Logger.Warn("this bridge offers nothing yet; list checks and servers in its file, then start it again", "file", path)
	}
	return client.Run(p.ctx)
}

// readBridgeFile leaves an empty file to fill in where there is none.
func readBridgeFile(path string) (file bridgeFile, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return file, err
		}
		return file, os.WriteFile(path, []byte("{\n  \"checks\": {},\n  \"mcpServers\": {}\n}\n"), 0o600)
	} else if err != nil {
		return file, err
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	} else if err == nil && decoder.More() {
		err = errors.New("there is text after the closing brace")
	}
	return file, err
}

// endpoint takes a command with args as a program and its exact arguments, and one without as a line for the shell.
func (s lentServer) endpoint() connections.Endpoint {
	endpoint := connections.Endpoint{Command: s.Command, URL: s.URL, Secrets: s.Env}
	if s.URL != "" {
		endpoint.Secrets = s.Headers
	}
	if s.Command != "" && s.Args != nil {
		endpoint.Command = "exec"
		for _, word := range append([]string{s.Command}, s.Args...) {
			endpoint.Command += " '" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return endpoint
}
