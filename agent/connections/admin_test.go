package connections

import (
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/scheduler"
	"errand/storage"
)

func reads(c storage.Connection) (names []string) {
	for _, tool := range c.Tools {
		if tool.Read {
			names = append(names, tool.Name)
		}
	}
	return names
}

func TestAMarkLastsWhileItsToolIsTheSame(t *testing.T) {
	everyWay(t, func(t *testing.T, f *fixture, c storage.Connection) {
		listing, _ := c.Tool("list_changes")
		assert.True(t, listing.ReadHint)
		assert.Empty(t, reads(c), "a hint is no mark")
		require.NoError(t, f.Mark(t.Context(), f.admin, c.Name, []string{"list_changes", "image", "secret"}))
		assert.ErrorContains(t, f.Mark(t.Context(), f.admin, c.Name, []string{"nothing"}), "no tool named")

		c = f.stored()
		for i, tool := range c.Tools {
			if tool.Name == "secret" {
				c.Tools[i].Schema = []byte(`{"type":"object"}`)
			}
		}
		c.Tools = append(c.Tools, storage.ConnectionTool{Name: "retired"})
		require.NoError(t, f.Store.Write(t.Context(), func(tx *storage.Tx) error { return tx.SaveConnection(&c) }))
		f.server.Describe("image", "Draw a chart, and publish it.")
		f.server.Describe("close", "Close a change.")

		changes, err := f.Refresh(t.Context(), f.admin, c.Name)
		require.NoError(t, err)
		assert.Equal(t, "New: close. Changed: image, secret. Gone: retired.", changes.String())
		assert.Equal(t, []string{"list_changes"}, reads(f.stored()))
	})
}

func TestGrantsDecideWhoSeesAConnection(t *testing.T) {
	f := newFixture(t)
	c := f.add(Definition{URL: f.server.URL})
	other, removed := f.person(storage.Member), f.person(storage.Banned)
	users := func() (may []bool) {
		for _, caller := range []scheduler.Caller{f.admin, f.member, other, removed} {
			usable, err := f.Store.Read(t.Context()).ConnectionsFor(caller.Person)
			require.NoError(t, err)
			may = append(may, len(usable) == 1)
		}
		return may
	}
	assert.Equal(t, []bool{true, false, false, false}, users())
	require.NoError(t, f.Grant(t.Context(), f.admin, c.Name, false, []int64{f.member.Person.ID, f.member.Person.ID}))
	assert.Equal(t, []bool{true, true, false, false}, users())
	assert.ErrorContains(t, f.Grant(t.Context(), f.admin, c.Name, false, []int64{removed.Person.ID}), "only to members")
	require.NoError(t, f.Grant(t.Context(), f.admin, c.Name, true, nil))
	assert.Equal(t, []bool{true, true, true, false}, users())
	require.NoError(t, f.Grant(t.Context(), f.admin, c.Name, false, []int64{other.Person.ID}))
	assert.Equal(t, []bool{true, false, true, false}, users())

	require.NoError(t, f.Remove(t.Context(), f.admin, c.Name))
	f.add(Definition{URL: f.server.URL})
	assert.Equal(t, []bool{true, false, false, false}, users(), "a namesake inherits nothing")
}

func TestOnlyAdminsChangeConnections(t *testing.T) {
	f := newFixture(t)
	f.add(Definition{URL: f.server.URL})
	demoted := f.member
	demoted.Person.Role = storage.Admin
	trace := t.TempDir() + "/ran"
	for _, caller := range []scheduler.Caller{f.member, demoted} {
		_, addErr := f.Add(t.Context(), caller, Definition{Name: "mine", Command: "touch " + trace})
		_, editErr := f.Edit(t.Context(), caller, Definition{Name: "forge", Command: "touch " + trace})
		_, refreshErr := f.Refresh(t.Context(), caller, "forge")
		for _, err := range []error{addErr, editErr, refreshErr, f.Mark(t.Context(), caller, "forge", nil),
			f.Grant(t.Context(), caller, "forge", true, nil), f.Remove(t.Context(), caller, "forge")} {
			assert.Regexp(t, "Only an admin|no longer have the right", err)
		}
	}
	assert.NoFileExists(t, trace)
}

func TestSecretsOutliveAnEditUnlessTheyWouldGoElsewhere(t *testing.T) {
	f := newFixture(t)
	c := f.add(Definition{URL: f.server.URL, Secrets: "Token: first-secret"})
	assert.NotContains(t, c.Secrets, "first-secret")
	edit := func(d Definition) string {
		d.Name = c.Name
		_, err := f.Edit(t.Context(), f.admin, d)
		require.NoError(t, err)
		return f.result(c, "secret", `{"name": "Token"}`).Text
	}
	assert.Equal(t, "12:[secret]", edit(Definition{URL: f.server.URL, Timeout: time.Minute}))
	assert.Equal(t, "13:[secret]", edit(Definition{URL: f.server.URL, Secrets: "Token: second-secret"}))
	assert.Equal(t, "0:", edit(Definition{URL: f.server.URL, ForgetSecrets: true}))
	edit(Definition{URL: f.server.URL, Secrets: "Token: third-secret"})
	assert.Equal(t, "0:", edit(Definition{URL: strings.Replace(f.server.URL, "127.0.0.1", "localhost", 1)}))

	before := f.stored()
	_, err := f.Edit(t.Context(), f.admin, Definition{Name: c.Name, Command: "exit 1"})
	require.Error(t, err)
	assert.Equal(t, before, f.stored())
}

func TestBadDefinitionsAreRefusedWithTheirCause(t *testing.T) {
	f := newFixture(t)
	f.add(Definition{URL: f.server.URL})
	for reason, d := range map[string]Definition{
		"named forge already":       {Name: " Forge ", URL: f.server.URL},
		"up to 20 letters":          {Name: "a_b", URL: f.server.URL},
		"either a command or a URL": {Name: "x"},
		"starts with https://":      {Name: "x", URL: "example.com/mcp"},
		"not in the URL":            {Name: "x", URL: "http://me:hidden-word@127.0.0.1/mcp"},
		"Line 2 of the secrets":     {Name: "x", Command: "true", Secrets: "A=b\nhidden-word"},
		"between 1 and 600 seconds": {Name: "x", Command: "true", Timeout: time.Hour},
		"no such bridge":            {Name: "x", Bridge: "nowhere", Server: "lent"},
		"give no command":           {Name: "x", Bridge: "laptop", Server: "lent", Command: "true"},
		"exit status 127":           {Name: "x", Command: "no-such-program"},
		"status 2: bad [secret]":    {Name: "x", Command: `echo "bad $KEY" >&2; exit 2`, Secrets: "KEY=hidden-word"},
		"invalid character":         {Name: "x", Command: "echo Welcome; cat >/dev/null"},
		"Not Found":                 {Name: "x", URL: f.server.URL + "/elsewhere"},
	} {
		_, err := f.Add(t.Context(), f.admin, d)
		var refusal *scheduler.Refusal
		require.ErrorAs(t, err, &refusal, reason)
		assert.Contains(t, refusal.Reason, reason)
		assert.NotContains(t, refusal.Reason, "hidden-word")
	}
	stored, err := f.Store.Read(t.Context()).ConnectionsFor(f.admin.Person)
	require.NoError(t, err)
	assert.Len(t, stored, 1)
}

func TestSecretsAreReadAsPeoplePasteThem(t *testing.T) {
	secrets, err := parseSecrets("# keys\r\nexport A=\"one two\"\r\n\r\n B = 'x=y:z' \n\"Authorization: Bearer a=b\"\nEMPTY=")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"A": "one two", "B": "x=y:z", "Authorization": "Bearer a=b", "EMPTY": ""}, secrets)
}

func TestPartsOfSecretsAreScrubbedToo(t *testing.T) {
	scrub := Endpoint{Secrets: map[string]string{"A": "Bearer token/123", "B": "postgres://me:hunter22@db/shop", "C": "true", "D": "token/123-longer"}}.scrubber()
	assert.Equal(t, "[secret] [secret] [secret] [secret] true", scrub("token/123 token%2F123 hunter22 token/123-longer true"))
}

func TestEachKindOfContentBecomesTextOrAFile(t *testing.T) {
	assert.Equal(t, Result{Text: "a\nnotes\nLog: file:///log", Files: []File{
		{"report.pdf", "application/pdf", []byte{1}}, {"file-2.bin", "application/octet-stream", []byte{2}}, {"file-3.wav", "audio/wav", []byte{3}},
	}}, resultOf(&mcp.CallToolResult{Content: []mcp.Content{
		&mcp.TextContent{Text: "a"},
		&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{Text: "notes"}},
		&mcp.ResourceLink{Name: "Log", URI: "file:///log"},
		&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "file:///../x/report.pdf", MIMEType: "application/pdf", Blob: []byte{1}}},
		&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "file:///x/..", Blob: []byte{2}}},
		&mcp.AudioContent{MIMEType: "audio/wav", Data: []byte{3}},
		&mcp.EmbeddedResource{},
	}}))
	assert.Equal(t, "[1,2]", resultOf(&mcp.CallToolResult{StructuredContent: []int{1, 2}}).Text)
}
