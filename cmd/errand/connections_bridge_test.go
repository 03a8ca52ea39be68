package main

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/connections"
	"errand/agent/connections/mcptest"
	"errand/storage"
	"errand/storage/storagetest"
)

// laptop is the member's own machine, on which errand bridge runs as a real process.
type laptop struct {
	w                  *world
	url, folder, token string
	process            *exec.Cmd
	log                lockedBuffer
}

// newLaptop gets its token in chat.
func (w *world) newLaptop(configuration string) *laptop {
	w.t.Helper()
	invitation := w.one(w.member.say("/bridge laptop"), "errand bridge", "--token")
	return w.laptopWith(regexp.MustCompile(`--token (\w+)`).FindStringSubmatch(invitation.Text)[1], configuration)
}

func (w *world) laptopWith(token, configuration string) *laptop {
	l := &laptop{w: w, url: w.url(""), folder: w.t.TempDir(), token: token}
	require.NoError(w.t, os.WriteFile(filepath.Join(l.folder, "bridge.json"), []byte(configuration), 0o600))
	return l
}

func (l *laptop) start() *laptop {
	l.w.t.Helper()
	binary, err := os.Executable()
	require.NoError(l.w.t, err)
	l.process = exec.Command(binary, "bridge", l.url, "--dir", l.folder, "--token", l.token)
	l.process.Dir, l.process.Env, l.process.Stderr = l.folder, []string{asErrand + "=1", "PATH=" + os.Getenv("PATH")}, &l.log
	require.NoError(l.w.t, l.process.Start())
	l.w.t.Cleanup(l.kill)
	l.w.until("the bridge to be online", func() bool {
		bridge, err := l.w.service.store.Read(l.w.t.Context()).Bridge("laptop")
		return err == nil && bridge.Online(l.w.now())
	})
	return l
}

func (l *laptop) kill() {
	_ = l.process.Process.Kill()
	_ = l.process.Wait()
}

const diskCheck = `{"checks": {"disk": "echo 93% full"}}`

// watchDisk has the member make a job on the bridge, due at 09:00.
func (w *world) watchDisk() {
	w.t.Helper()
	proposal := w.one(w.member.ask("Watch my disk", calls("CronAdd",
		`{"name": "Disk", "schedule": "daily 09:00", "bridge": "laptop", "check": "disk"}`)), "Proposed: Disk")
	w.one(w.member.press(proposal, "Activate"), "Saved: Disk")
}

func TestJobWaitsForItsBridgeAndRunsWhenItReturns(t *testing.T) {
	w := newWorld(t).start()
	machine := w.newLaptop(diskCheck).start()
	w.watchDisk()
	machine.kill()

	w.none(w.advance(time.Hour + 10*time.Second))
	assert.Contains(t, w.member.history("Disk"), "waits for the bridge laptop")

	machine.start()
	w.one(w.advance(5*time.Second), "93% full")
	assert.NotContains(t, w.log.String()+machine.log.String(), machine.token)
}

func TestJobOnAnOfflineBridgeExpiresAtItsDeadline(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_WAIT_TIMEOUT"] = "1m"
	machine := w.start().newLaptop(diskCheck).start()
	w.watchDisk()
	machine.kill()

	w.none(w.advance(time.Hour + 50*time.Second))
	w.one(w.advance(20*time.Second), "expired", "laptop")
	machine.start()
	w.none(w.advance(time.Minute))
	assert.Contains(t, w.member.history("Disk"), "expired")
	assert.NotContains(t, machine.log.String(), "running a check")
}

func TestBridgesChecksAreItsOwnersAndByNameOnly(t *testing.T) {
	w := newWorld(t).start()
	w.newLaptop(diskCheck).start()
	job := `{"name": "x", "schedule": "daily 09:00", "bridge": "laptop", "check": %q}`
	w.one(w.member.ask("Look", calls("CronAdd", job, "echo hello")), "Nothing was saved", "It offers: disk")
	w.one(w.owner.ask("Look", calls("CronAdd", job, "disk")), "Nothing was saved")
	assert.Empty(t, w.jobs())
}

func TestBridgeEndsForGoodWhenItsOwnerIsRemoved(t *testing.T) {
	w := newWorld(t).start()
	machine := w.newLaptop(diskCheck).start()
	member := w.member.caller().Person.ID
	for _, role := range []storage.Role{storage.Banned, storage.Member} {
		_, err := w.service.jobs.SetRole(t.Context(), w.owner.caller(), member, "", role)
		require.NoError(t, err)
	}
	assert.ErrorContains(t, machine.process.Wait(), "exit status 1")
	assert.Contains(t, machine.log.String(), "revoked")
}

// lendTracker has a job use an MCP server that the bridge offers, through the node at url.
func lendTracker(t *testing.T, w *world, url string) {
	tracker := mcptest.New(t)
	command, err := json.Marshal(tracker.Command)
	require.NoError(t, err)
	machine := w.newLaptop(fmt.Sprintf(`{"mcpServers": {"tools": {"command": "sh", "args": ["-c", %s]}}}`, command))
	machine.url = url
	machine.start()
	_, err = w.service.connections.Add(t.Context(), w.owner.caller(), connections.Definition{Name: "tracker", Bridge: "laptop", Server: "tools"})
	require.NoError(t, err)
	require.NoError(t, w.service.connections.Grant(t.Context(), w.owner.caller(), "tracker", true, nil))
	w.addWriter(grantedDrafts)
	machine.kill()

	asked := w.modelCalls()
	w.model.Script(opensDraft("acme/site"), reports("Opened a draft."))
	w.none(w.advance(time.Hour))
	assert.Equal(t, asked, w.modelCalls(), "waiting costs nothing")
	machine.start()
	w.one(w.advance(5*time.Second), "Opened a draft.")
	assert.Contains(t, w.modelRead(), "Opened the draft")
	assert.Len(t, tracker.Calls("open_draft"), 1)
}

func TestJobWritesThroughABridgesServer(t *testing.T) {
	w := newWorld(t).start()
	lendTracker(t, w, w.url(""))
}

func TestBridgeWorksThroughANodeThatRunsNoJobs(t *testing.T) {
	storagetest.NeedsPostgres(t)
	w := newWorld(t).start()
	other, err := openInstance(w.process())
	require.NoError(t, err)
	front := httptest.NewServer(other.bridges)
	t.Cleanup(func() {
		other.bridges.Close()
		front.Close()
		assert.NoError(t, other.store.Close())
	})
	lendTracker(t, w, front.URL)
}

func TestBridgeFileFaultsNameTheirCause(t *testing.T) {
	t.Parallel()
	start := func(folder string) error {
		return run(&process{ctx: t.Context(), stdout: t.Output(), stderr: t.Output()}, []string{"bridge", "http://127.0.0.1:1", "--dir", folder})
	}
	for configuration, reason := range map[string]string{
		"{\n\"checks\": {\n\"a\": \"b\",\n}}":    "bridge.json: line 4",
		`{"check": {}}`:                          `unknown field "check"`,
		`{} {}`:                                  "after the closing brace",
		`{"checks": {"my disk": "df"}}`:          `"my disk" cannot name a check`,
		`{"mcpServers": {"notes": {"env": {}}}}`: `the server "notes": Give either a command or a URL`,
		"\uFEFF" + diskCheck + "\r\n":            "not enrolled",
	} {
		folder := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(folder, "bridge.json"), []byte(configuration), 0o600))
		assert.ErrorContains(t, start(folder), reason)
	}
	fresh := filepath.Join(t.TempDir(), "new")
	assert.ErrorContains(t, start(fresh), "not enrolled")
	assert.FileExists(t, filepath.Join(fresh, "bridge.json"))
}

func TestBridgeFileArgumentsStayAsWritten(t *testing.T) {
	endpoint := lentServer{Command: "printf", Args: []string{"%s|", "it's", "$HOME; true", ""}}.endpoint()
	output, err := exec.Command("sh", "-c", endpoint.Command).Output()
	require.NoError(t, err)
	assert.Equal(t, "it's|$HOME; true||", string(output))
}
