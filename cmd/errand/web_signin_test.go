package main

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/storage"
)

func TestWebLinkSurvivesAPreviewAndWorksOnce(t *testing.T) {
	w := newWorld(t).start()
	link := w.member.signInPath()
	preview := w.anonymous().get(link)
	assert.Empty(t, preview.header.Values("Set-Cookie"))
	assert.Equal(t, "strict-origin", preview.header.Get("Referrer-Policy"))

	assert.Equal(t, "/jobs", w.anonymous().get(link).press("Sign in").path)
	assert.Contains(t, w.anonymous().post(link).read("h1"), "no longer works")
	assert.NotContains(t, w.log.String(), strings.TrimPrefix(link, "/signin/"))

	old := w.member.signInPath()
	w.jump(time.Hour)
	assert.Equal(t, http.StatusForbidden, w.anonymous().post(old).status)
}

func TestWebSessionCookieIsGuarded(t *testing.T) {
	w := newWorld(t)
	w.env["ERRAND_PUBLIC_URL"] = "https://errand.example"
	v := w.start().anonymous()
	v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	cookie, err := http.ParseSetCookie(v.post(w.member.signInPath()).header.Get("Set-Cookie"))
	require.NoError(t, err)
	assert.True(t, cookie.HttpOnly && cookie.Secure && cookie.SameSite == http.SameSiteLaxMode, cookie.Raw)
}

func TestWebSessionFollowsTheRoleAndEnds(t *testing.T) {
	w := newWorld(t).start()
	v, elsewhere, third := w.member.visit(), w.member.visit(), w.member.visit()
	status := func(v *visitor, path string) int { return v.get(path).status }
	w.owner.say("/role 200 admin")
	assert.Equal(t, http.StatusOK, status(v, "/people"))
	w.owner.say("/role 200 member")
	assert.Equal(t, http.StatusForbidden, status(v, "/people"))

	w.restart()
	v.get("/me").press("Sign out")
	assert.Equal(t, []int{401, 200}, []int{status(v, "/jobs"), status(elsewhere, "/jobs")})
	elsewhere.get("/me").press("Sign out of every browser")
	assert.Equal(t, http.StatusUnauthorized, status(third, "/jobs"))

	v, other := w.member.visit(), w.other.visit()
	w.owner.say("/role 200 removed")
	assert.Equal(t, http.StatusUnauthorized, status(v, "/jobs"))
	w.jump(30 * day)
	assert.Equal(t, http.StatusUnauthorized, status(other, "/jobs"))
}

func TestWebWrongLinksLockNobodyOut(t *testing.T) {
	w := newWorld(t).start()
	stranger := w.anonymous()
	for range 30 {
		require.Equal(t, http.StatusForbidden, stranger.post("/signin/MISTYPED").status)
	}
	assert.Equal(t, "/jobs", w.anonymous().get(w.member.signInPath()).press("Sign in").path)
}

func TestWebAnswersBadInputWithoutFailing(t *testing.T) {
	w := newWorld(t).start()
	id := w.member.has(storage.Spec{Schedule: "daily 09:00", Message: "Pay"})
	v := w.member.visit()
	assert.Equal(t, http.StatusRequestEntityTooLarge, v.post("/jobs/new", "message", strings.Repeat("a", 300<<10)).status)
	for _, odd := range []string{"%00", "%FF", "-1", "99999999999999999999", "1.2.3.4", "9223372036854775807-%00", "%25_%5C"} {
		for path := range strings.FieldsSeq(`/jobs/X /jobs?q=X /jobs?after=X /jobs?kind=X&show=X&whose=X /jobs/new?from=X /runs/X /runs?job=X /runs?before=X&show=X
			/calendar?from=X&day=X /calendar/feed/X /conversations/X /conversations/job:X /conversations?after=X /conversations/job:ID?before=X /inbox?before=X /me?jobs=X /static/X`) {
			path = strings.NewReplacer("X", odd, "ID", id).Replace(path)
			assert.Contains(t, []int{200, 404}, v.get(path).status, path)
		}
		assert.Less(t, v.post("/jobs/"+id+"/edit", "revision", odd, "times", odd, "kind", odd).status, 500)
		assert.Less(t, v.post("/jobs/"+id+"/revert", "revision", odd).status, 500)
	}
}
