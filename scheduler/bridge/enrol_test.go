package bridge

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/scheduler"
	"errand/storage"
)

func TestATokenEnrolsOneMachineOnce(t *testing.T) {
	f := newFixture(t)
	client := f.client(nil)
	stop, _ := f.run(client)
	file, err := os.Stat(filepath.Join(client.Folder, "credential.json"))
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, file.Mode())
	assert.ErrorContains(t, client.Run(t.Context()), "already running")

	second := client
	second.Folder = t.TempDir()
	assert.ErrorContains(t, second.Run(t.Context()), "wrong, used or expired")
	second.Token = ""
	assert.ErrorContains(t, second.Run(t.Context()), "not enrolled")
	second = f.client(nil)
	f.ahead.Add(int64(tokenLife))
	assert.ErrorContains(t, second.Run(t.Context()), "wrong, used or expired")

	stop()
	elsewhere := client
	elsewhere.URL, elsewhere.Token = f.site.URL+"/other", ""
	assert.ErrorContains(t, elsewhere.Run(t.Context()), "is enrolled with "+f.site.URL)

	client.Checks, client.URL = map[string]string{"new": "echo"}, f.site.URL+"/"
	f.run(client) // the same command, used token and all
	f.await(func(b storage.Bridge) bool { return len(b.Checks) == 1 })
}

func TestANewMachineTakesABridgesPlace(t *testing.T) {
	f := newFixture(t)
	_, ended := f.run(f.client(map[string]string{"where": "echo old"}))
	id := f.bridge().ID
	f.run(f.client(map[string]string{"where": "echo new"}))
	assert.ErrorContains(t, ended(), "another machine took its place")
	output, err := f.Check(t.Context(), "laptop", "where")
	require.NoError(t, err)
	assert.Equal(t, "new", output)
	assert.Equal(t, id, f.bridge().ID)
}

func TestABridgeIsItsOwnersAlone(t *testing.T) {
	f := newFixture(t)
	invitation, err := f.Invite(t.Context(), f.owner, " Laptop ")
	require.NoError(t, err)
	assert.Equal(t, "errand bridge https://errand.example --token "+invitation.Token, invitation.Command)
	assert.False(t, f.bridge().Online(f.Store.Now()))

	for _, who := range []struct {
		caller scheduler.Caller
		sees   int
		uses   bool
	}{{f.owner, 1, true}, {f.admin, 1, false}, {f.other, 0, false}} {
		listed, err := f.List(t.Context(), who.caller)
		require.NoError(t, err)
		assert.Len(t, listed, who.sees)
		assert.Equal(t, who.uses, f.bridge().UsableBy(who.caller.Person))
	}
	assert.Equal(t, f.Revoke(t.Context(), f.other, "nothing"), f.Revoke(t.Context(), f.other, "laptop"))
	_, err = f.Invite(t.Context(), f.admin, "laptop")
	assert.ErrorContains(t, err, "taken")
}

func TestInvitationsThatAreRefused(t *testing.T) {
	f := newFixture(t)
	refused := func(caller scheduler.Caller, name, reason string) {
		invitation, err := f.Invite(t.Context(), caller, name)
		assert.ErrorContains(t, err, reason)
		assert.Zero(t, invitation)
	}
	refused(f.owner, "", "Name the bridge")
	refused(f.owner, "a/b", "Name the bridge")
	refused(f.person(storage.Stranger), "laptop", "Only members")
	refused(scheduler.Caller{Person: f.owner.Person, Place: &scheduler.Place{Shared: true}}, "laptop", "direct chat")
	for n := range maxPerPerson {
		_, err := f.Invite(t.Context(), f.owner, fmt.Sprint("machine ", n))
		require.NoError(t, err)
	}
	refused(f.owner, "laptop", "limit of 10 bridges")
}

func TestPlainHTTPIsForThisMachineUnlessAllowed(t *testing.T) {
	for address, safe := range map[string]bool{
		"https://errand.example": true, "http://127.0.0.1:8321/": true, "HTTP://LocalHost:8321": true, "http://[::1]:8321": true,
		"http://errand.example": false, "http://192.0.2.1": false, "http://127.0.0.1.example": false, "http://localhost.example": false,
	} {
		_, err := newLink(address, false)
		assert.Equal(t, safe, err == nil, address)
		_, err = newLink(address, true)
		assert.NoError(t, err)
	}
	for _, address := range []string{"", "errand.example", "ftp://errand.example", "http://localhost@errand.example", "https://errand.example?x=1"} {
		_, err := newLink(address, true)
		assert.ErrorContains(t, err, "give the address", address)
	}
}
