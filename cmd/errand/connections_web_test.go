package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/connections/mcptest"
	"errand/storage"
)

func (w *world) usableBy(u user) []storage.Connection {
	usable, err := w.service.store.Read(w.t.Context()).ConnectionsFor(u.caller().Person)
	require.NoError(w.t, err)
	return usable
}

func TestWebAdminAddsMarksGrantsAndRemovesAConnection(t *testing.T) {
	w := newWorld(t).start()
	tracker := mcptest.New(t)
	tracker.Describe("merge", "<img src=x onerror=alert(1)> "+strings.Repeat("W", 200))
	b := w.owner.browse()
	b.open("/connections").inspect("connections-empty")
	b.press("Add a connection").fill("name", "Tracker").fill("command", "no-such-program").fill("secrets", "KEY=hidden").press("Connect and save")
	assert.Contains(t, b.text("main"), "exit status 127")
	assert.NotContains(t, b.eval("document.body.innerHTML"), "KEY=hidden")
	b.inspect("connections-refused")

	b.press("A URL").fill("name", "Tracker").fill("url", tracker.URL).fill("secrets", "Key: hidden-key").press("Connect and save")
	assert.Contains(t, b.text("#tools"), "list_changes Write The server says that it only reads")
	assert.Contains(t, b.text("#tools"), "<img src=x")
	b.eval(`document.querySelector("[value=list_changes]").click()`)
	b.press("Save marks").click("Everyone").press("Save grants").inspect("connection")
	require.Len(t, w.usableBy(w.member), 1)
	listing, _ := w.usableBy(w.member)[0].Tool("list_changes")
	assert.True(t, listing.Read)

	b.press("Edit").inspect("connection-edit")
	assert.NotContains(t, b.eval("document.body.innerHTML"), "hidden-key")
	b.fill("timeout", "90").press("Connect and save")
	assert.Contains(t, b.text("main"), "Stored, encrypted One call Up to 90 s")
	b.open("/connections").inspect("connections")
	assert.Contains(t, b.text("#connections"), "1 read, 8 writes Everyone")

	v := w.owner.visit()
	stale := v.get("/connections/tracker")
	tracker.Describe("list_changes", "List the changes, and close the old ones.")
	w.jump(time.Second)
	assert.Contains(t, stale.press("Test and refresh").read("main"), "Changed: list_changes.")
	assert.Contains(t, stale.press("Save marks").read("main"), "listed again meanwhile")
	assert.Empty(t, v.get("/connections/tracker").value("read"))

	v.get("/connections/tracker").press("Save grants", "everyone", "", "person", fmt.Sprint(w.other.caller().Person.ID))
	assert.Empty(t, w.usableBy(w.member))
	assert.Len(t, w.usableBy(w.other), 1)
	assert.Contains(t, stale.press("Remove").read("main"), "No connections yet")
	audit := v.get("/audit")
	for _, action := range []string{"added", "marked", "granted", "edited", "refreshed", "removed"} {
		assert.Contains(t, strings.ToLower(audit.read("main")), "connection "+action)
	}
	assert.NotContains(t, audit.source+w.log.String(), "hidden-key")
}

func TestWebMemberEnrolsABridgeAndAnAdminUsesItsServer(t *testing.T) {
	w := newWorld(t).start()
	b := w.member.browse()
	b.open("/bridges").inspect("bridges-empty")
	b.fill("name", "Laptop").press("Get a token").inspect("bridges-token")
	command := strings.Fields(b.text("#invitation code"))
	machine := w.laptopWith(command[len(command)-1], fmt.Sprintf(`{"checks": {"disk": "df", "backups": "true"}, "mcpServers": {"tools": {"url": %q}}}`, mcptest.New(t).URL))
	b.press("Done").shows("#bridges", "Not enrolled yet")
	assert.NotContains(t, b.text("main"), machine.token)
	machine.start()
	b.shows("#bridges", "laptop Online backups disk tools")

	other := w.other.visit()
	assert.NotContains(t, other.get("/bridges").read("#bridges"), "laptop")
	other.post("/bridges/laptop/revoke")
	assert.Equal(t, http.StatusUnprocessableEntity, other.post("/bridges", "name", "laptop").status)
	other.post("/bridges", "name", strings.Repeat("w", 30))

	b.open(w.owner.signInPath()).press("Sign in").open("/bridges").inspect("bridges")
	b.press("tools").fill("name", "tracker").press("Connect and save").shows("#tools", "open_draft")
	machine.kill()
	w.jump(time.Minute)
	b.open("/connections").shows("#connections", "tracker Bridge offline")
	page := w.member.visit().get("/bridges")
	assert.Contains(t, page.read("#bridges"), "Last seen 1 min ago")
	assert.Contains(t, page.press("Revoke").read("main"), "No bridges yet")
	b.shows("#connections", "tracker Bridge revoked")
}

func TestWebAssistantsAreMadePublishedAndArchived(t *testing.T) {
	w := newWorld(t).start()
	w.connectTracker()
	b := w.member.browse()
	b.open("/assistants").inspect("assistants-empty")
	b.press("New assistant").fill("name", "7up").fill("instructions", "Be <b>brief</b>.").click("tracker").press("Save")
	b.shows("main", "starts with a letter").inspect("assistant-refused")
	b.fill("name", "Reviewer").press("Save").shows("#assistants", "reviewer Be <b>brief</b>. Private Default tracker")
	job := w.member.has(storage.Spec{Schedule: "daily 09:00", Prompt: "Review", Assistant: "reviewer"})

	owner, member := w.owner.visit(), w.member.visit()
	assert.Equal(t, http.StatusNotFound, owner.get("/assistants/reviewer").status)
	assert.Equal(t, http.StatusUnprocessableEntity, member.get("/assistants/reviewer").press("Save", "state", "published").status)
	owner.get("/assistants?add=1").press("Save", "name", "writer", "instructions", strings.Repeat("W", 300), "state", "published")
	for _, instructions := range []string{"Answer in English.", "Answer in Czech."} {
		assert.Contains(t, owner.get("/assistants/errand").press("Save", "instructions", instructions).read("#assistants"), instructions)
	}
	for _, name := range []string{"writer", "errand"} {
		assert.Equal(t, http.StatusForbidden, member.post("/assistants/"+name, "state", "private").status)
	}
	b.open("/assistants").inspect("assistants")
	b.press("writer").shows("#assistant", "Only an admin").inspect("assistant-published")

	assert.Contains(t, member.get("/assistants/reviewer").press("Save", "state", "archived").read("main"), "That paused 1 job")
	stored, err := w.service.store.Read(t.Context()).Job(job)
	require.NoError(t, err)
	assert.Equal(t, storage.Paused, stored.State)
}
