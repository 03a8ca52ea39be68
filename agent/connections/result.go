package connections

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Result is what a tool answered.
type Result struct {
	Text   string
	Failed bool // the tool said that it failed
	Files  []File
}

// File is an image or other binary content in a result.
type File struct {
	Name, MediaType string
	Data            []byte
}

func resultOf(answer *mcp.CallToolResult) Result {
	result := Result{Failed: answer.IsError}
	var texts []string
	attach := func(name, mediaType string, data []byte) {
		if name == "" {
			name = fmt.Sprintf("file-%d.%s", len(result.Files)+1, extension(mediaType))
		}
		result.Files = append(result.Files, File{Name: name, MediaType: cmp.Or(mediaType, "application/octet-stream"), Data: data})
	}
	for _, content := range answer.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, content.Text)
		case *mcp.ImageContent:
			attach("", content.MIMEType, content.Data)
		case *mcp.AudioContent:
			attach("", content.MIMEType, content.Data)
		case *mcp.ResourceLink:
			texts = append(texts, content.Name+": "+content.URI)
		case *mcp.EmbeddedResource:
			if resource := content.Resource; resource != nil && resource.Blob != nil {
				attach(fileName(resource.URI), resource.MIMEType, resource.Blob)
			} else if resource != nil {
				texts = append(texts, resource.Text)
			}
		}
	}
	// Servers repeat structured content as text or, beside a file, repeat the file in it.
	if len(answer.Content) == 0 && answer.StructuredContent != nil {
		structured, _ := json.Marshal(answer.StructuredContent) // it was decoded from JSON
		texts = append(texts, string(structured))
	}
	result.Text = strings.Join(texts, "\n")
	return result
}

// extension is the first word of a subtype: png for image/png, svg for image/svg+xml.
func extension(mediaType string) string {
	if words := strings.FieldsFunc(mediaType, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }); len(words) > 1 {
		return words[1]
	}
	return "bin"
}

// fileName is the last part of an address, if that looks like the name of a file.
func fileName(address string) string {
	u, err := url.Parse(address)
	if err != nil || len(path.Ext(u.Path)) < 2 {
		return ""
	}
	return path.Base(u.Path)
}

func (r reply) bounded() reply {
	if len(r.Result.Text) > maxText {
		return reply{Error: &Error{Reason: fmt.Sprintf("the server answered with more than the limit of %d MB of text", maxText>>20), Sent: true}}
	}
	return r
}

// scrubbed passes all that a server wrote through scrub.
func (r reply) scrubbed(scrub func(string) string) reply {
	text := func(texts ...*string) {
		for _, text := range texts {
			*text = scrub(strings.ReplaceAll(*text, "\x00", ""))
		}
	}
	text(&r.Result.Text)
	for i := range r.Result.Files {
		file := &r.Result.Files[i]
		text(&file.Name, &file.MediaType)
		file.Data = []byte(scrub(string(file.Data)))
	}
	for i := range r.Tools {
		tool := &r.Tools[i]
		text(&tool.Description)
		if tool.Schema = json.RawMessage(scrub(string(tool.Schema))); !json.Valid(tool.Schema) || tool.Schema[0] != '{' {
			tool.Schema = json.RawMessage(`{"type":"object"}`)
		}
	}
	if r.Error != nil {
		text(&r.Error.Reason)
	}
	return r
}

// shortestSecret keeps a value such as "true" from blanking ordinary words.
const shortestSecret = 6

// scrubber hides an endpoint's secrets, also in part ("Bearer" aside, or the password in a URL) and as JSON and URLs spell them.
func (e Endpoint) scrubber() func(string) string {
	var secrets []string
	if u, err := url.Parse(e.URL); err == nil && u.RawQuery != "" {
		secrets = append(secrets, u.RawQuery)
	}
	for _, value := range e.Secrets {
		_, token, _ := strings.Cut(value, " ")
		secrets = append(secrets, value, token)
		if u, err := url.Parse(value); err == nil {
			password, _ := u.User.Password()
			secrets = append(secrets, password)
		}
	}
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < shortestSecret })
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may start with another
	var pairs []string
	for _, secret := range secrets {
		htmlSafe, _ := json.Marshal(secret)
		for _, spelling := range []string{secret, url.QueryEscape(secret), unquote(fmt.Sprintf("%q", secret)), unquote(string(htmlSafe))} {
			pairs = append(pairs, spelling, "[secret]")
		}
	}
	return strings.NewReplacer(pairs...).Replace
}

// unquote drops one pair of quotation marks around a text.
func unquote(text string) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		return text[1:last]
	}
	return text
}
