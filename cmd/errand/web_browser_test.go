package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// browser is headless Chromium on a world's web page. A script's error or a breach of the content
// security policy fails the test.
type browser struct {
	w   *world
	tab context.Context
}

func (w *world) browser() *browser {
	t := w.t
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("install chromium to run this test")
	}
	require.NoError(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.WindowSize(1280, 800), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(2*patience))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	tab, closeTab := chromedp.NewContext(allocator)
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		release()
		listening.Wait()
	})
	require.NoError(t, chromedp.Do(tab))
	console := chromedp.Console(tab)
	listening.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			// A refused form has a status of its own, and a test may focus a field before the browser does.
			if !strings.HasPrefix(message.Text, "Failed to load resource") && !strings.HasPrefix(message.Text, "Autofocus processing") {
				t.Errorf("the browser's console says: %s", message.Text)
			}
		}
	})
	return &browser{w, tab}
}

func (u user) browse() *browser {
	u.w.t.Helper()
	return u.w.browser().open(u.signInPath()).press("Sign in")
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) *browser {
	b.w.t.Helper()
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	require.NoError(b.w.t, chromedp.Do(ctx, steps...))
	return b
}

// eval returns a script's value as text. Its %s are filled with JSON strings.
func (b *browser) eval(script string, texts ...string) string {
	b.w.t.Helper()
	quoted := make([]any, len(texts))
	for i, text := range texts {
		quoted[i], _ = json.Marshal(text)
	}
	value, err := chromedp.Run(b.tab, chromedp.Evaluate[string]("String("+fmt.Sprintf(script, quoted...)+")"))
	require.NoError(b.w.t, err, script)
	return value
}

func (b *browser) open(path string) *browser {
	b.w.t.Helper()
	return b.do(chromedp.Navigate(b.w.url(path)))
}

// click clicks what stays on the page.
func (b *browser) click(label string) *browser {
	b.w.t.Helper()
	return b.do(b.aimAt(label))
}

// press clicks what leads to another page, and waits for that.
func (b *browser) press(label string) *browser {
	b.w.t.Helper()
	return b.navigate(b.aimAt(label))
}

func (b *browser) navigate(step chromedp.Action[chromedp.Void]) *browser {
	b.w.t.Helper()
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	_, err := chromedp.RunResponse(ctx, step)
	require.NoError(b.w.t, err)
	return b
}

// aimAt returns a click on the last visible button, link or label with a text, which nothing may cover.
// The click is the page's own, since one by the mouse can miss while a busy browser is still drawing.
func (b *browser) aimAt(label string) chromedp.Action[chromedp.Void] {
	b.w.t.Helper()
	reachable := b.eval(`(() => {
		window.aimedAt = [...document.querySelectorAll("button, a, label, summary")].findLast((e) => e.checkVisibility() && e.textContent.trim() === %s);
		aimedAt?.scrollIntoView({block: "center", behavior: "instant"});
		const box = aimedAt?.getClientRects()[0];
		return box && aimedAt.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
	})()`, label)
	require.Equal(b.w.t, "true", reachable, "no %q to click in: %s", label, b.text("body"))
	return chromedp.Evaluate[chromedp.Void](`aimedAt.focus(); aimedAt.click()`)
}

// fill types over a field.
func (b *browser) fill(name, text string) *browser {
	b.w.t.Helper()
	require.Equal(b.w.t, name, b.eval(`((field) => (field.focus(), field.select(), document.activeElement.name))(document.getElementsByName(%s)[0])`, name))
	return b.do(chromedp.KeyEvent(text))
}

func (b *browser) text(selector string) string {
	b.w.t.Helper()
	return strings.Join(strings.Fields(b.eval(`document.querySelector(%s)?.innerText`, selector)), " ")
}

// shows waits until a part of the page has a text, without loading the page again.
func (b *browser) shows(selector, text string) *browser {
	b.w.t.Helper()
	b.w.until(fmt.Sprintf("%q in %s", text, selector), func() bool {
		shown, err := chromedp.Run(b.tab, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q)?.innerText ?? ""`, selector)))
		return err == nil && strings.Contains(strings.Join(strings.Fields(shown), " "), text)
	})
	return b
}

// inspect checks a page at the width of a desktop and of a phone. If ERRAND_TEST_SCREENSHOTS names
// a folder, it also leaves pictures there, light and dark.
func (b *browser) inspect(name string) {
	t := b.w.t
	t.Helper()
	assert.Empty(t, b.eval(`[...document.querySelectorAll("input:not([type=hidden]), select, textarea")].filter((e) => !e.labels.length && !e.ariaLabel).map((e) => e.name)`),
		"%s has fields with no label", name)
	for _, screen := range []struct{ width, height int64 }{{375, 740}, {1000, 800}, {1280, 800}} {
		b.do(chromedp.EmulateViewport(screen.width, screen.height))
		assert.Equal(t, "0", b.eval(`document.documentElement.scrollWidth - document.documentElement.clientWidth`), "%s is wider than %d pixels", name, screen.width)
		if folder := os.Getenv("ERRAND_TEST_SCREENSHOTS"); folder != "" {
			b.photograph(filepath.Join(folder, fmt.Sprint(name, "-", screen.width)))
		}
	}
}

func (b *browser) photograph(path string) {
	for _, theme := range []string{"dark", "light"} {
		_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}})
		require.NoError(b.w.t, err)
		picture, err := chromedp.Run(b.tab, chromedp.FullScreenshot(100))
		require.NoError(b.w.t, err)
		require.NoError(b.w.t, os.WriteFile(path+"-"+theme+".png", picture, 0o600))
	}
}
