package main

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
)

// upload sends the Files page's form, with names and contents in turn, and returns the page that follows.
func (v *visitor) upload(folder string, namesAndContents ...string) string {
	v.w.t.Helper()
	return v.postFiles("/files", []string{"folder", folder}, namesAndContents...)
}

// postFiles takes the form's other names and values in turn, too.
func (v *visitor) postFiles(path string, fields []string, namesAndContents ...string) string {
	t := v.w.t
	t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(fields); i += 2 {
		require.NoError(t, form.WriteField(fields[i], fields[i+1]))
	}
	for i := 0; i < len(namesAndContents); i += 2 {
		part, err := form.CreateFormFile("file", namesAndContents[i])
		require.NoError(t, err)
		_, err = io.WriteString(part, namesAndContents[i+1])
		require.NoError(t, err)
	}
	require.NoError(t, form.Close())
	response, err := v.client.Post(v.w.url(path), form.FormDataContentType(), &body)
	require.NoError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(page)
}

func TestFilesPageInABrowser(t *testing.T) {
	w := newWorld(t).start()
	b := w.member.browse().open("/files").shows("main", "No files yet")
	b.inspect("files-empty")
	choose := func(content string) *browser {
		path := filepath.Join(t.TempDir(), "tržby & co.csv")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return b.do(chromedp.SetUploadFiles("#f-file", []string{path}))
	}
	choose("one").fill("folder", "exports/2027").press("Upload").shows("main", "Kept tržby & co.csv.")
	assert.Equal(t, "2027", b.text("h1"))
	choose("two").click("Replace files of the same name").press("Upload").shows("main", "Kept tržby & co.csv.")
	choose("three").press("Upload").shows("main", "Kept tržby & co (2).csv.")
	assert.Equal(t, "two", w.member.visit().get("/files?folder=exports/2027").follow("tržby & co.csv").source)
	b.inspect("files-folder")

	b.eval(`window.confirm = (question) => { window.asked = question; return false }`)
	assert.Contains(t, b.click("Delete").eval("window.asked"), "Delete tržby & co.csv?")
	b.eval(`window.confirm = () => true`)
	b.press("Delete").shows("main", "Deleted exports/2027/tržby & co.csv.")
	assert.Equal(t, "1", b.eval(`document.querySelectorAll("tbody tr").length`))

	w.member.sendFile(strings.Repeat("a-very-long-name-", 6)+".txt", strings.Repeat("text ", 300_000), "")
	w.advance(26 * time.Hour)
	b.open("/files")
	w.member.sendFile("sales.csv", salesExport, "")
	b.shows("#files", "sales.csv").shows("#files", "exports 1 file").inspect("files-full")
}

func TestFilesOnThePageArePrivateAndNeverRun(t *testing.T) {
	const script = "<script>alert(1)</script>"
	w := newWorld(t).start()
	member := w.member.visit()
	page := member.upload("", "big.bin", strings.Repeat("x", largestFile+1), "<b>é.html", script)
	assert.Contains(t, page, "big.bin was not kept. A file can be at most 20 MB. Kept &lt;b&gt;é.html.")
	assert.Contains(t, member.upload("../up", "a.txt", "a"), "outside your files")

	download := member.get("/files").follow("<b>é.html")
	assert.Equal(t, script, download.source)
	assert.Equal(t, "application/octet-stream", download.header.Get("Content-Type"))
	assert.Equal(t, "attachment; filename*=utf-8''%3Cb%3E%C3%A9.html", download.header.Get("Content-Disposition"))
	assert.Contains(t, download.header.Get("Content-Security-Policy"), "sandbox")

	for _, outsider := range []*visitor{w.owner.visit(), w.other.visit()} {
		assert.Contains(t, outsider.get("/files").read("main"), "No files yet")
		assert.Equal(t, http.StatusNotFound, outsider.get(download.path).status)
		assert.Contains(t, outsider.post("/files/delete", "path", "<b>é.html").read("main"), "no such file")
	}
	assert.Equal(t, []string{"<b>é.html"}, member.get("/files").all(".name"))

	var many []string
	for i := range 60 {
		many = append(many, fmt.Sprint(i, ".txt"), "")
	}
	member.upload("many", many...)
	first := member.get("/files").follow("many")
	assert.Len(t, first.all(".name"), 50)
	assert.Len(t, first.follow("Next").all(".name"), 10)
}

func TestWebChatTakesFiles(t *testing.T) {
	w := newWorld(t).start()
	v := w.member.visit()
	chat := v.get("/conversations").follow("New chat").path

	v.postFiles(chat, nil, "sales.csv", "one")
	w.settle()
	assert.Contains(t, v.get(chat).read("#lines"), "I have kept sales.csv")
	assert.Contains(t, v.get("/conversations").read("main"), "sales.csv")
	assert.Zero(t, w.modelCalls())

	w.modelAlways(llmtest.Say("I will look."))
	for range 2 {
		v.postFiles(chat, []string{"nonce", "n1", "text", "Compare\r\nthese"}, "sales.csv", "two")
		w.settle()
	}
	assert.Equal(t, 1, w.modelCalls(), "a form that is sent twice is one message")
	assert.Contains(t, w.modelRead(), "Compare\nthese\n(Of the files sent with this message, these were kept: [\"sales (2).csv\"])")
	assert.Equal(t, "two", v.get("/files").follow("sales (2).csv").source)

	refused := v.postFiles(chat, []string{"text", "And these?"}, "big.bin", strings.Repeat("x", largestFile+1), "small.txt", "a")
	assert.Contains(t, refused, "big.bin was not kept. A file can be at most 20 MB. Kept small.txt. Your message was not sent.")
	assert.Contains(t, refused, "And these?</textarea>")
	assert.Contains(t, v.postFiles(chat, []string{"text", strings.Repeat("a", 300<<10)}), "more than this form takes")
	assert.Equal(t, http.StatusRequestEntityTooLarge, v.post(chat, "text", strings.Repeat("a", 300<<10)).status)

	outsider := w.other.visit()
	assert.Contains(t, outsider.postFiles(chat, nil, "planted.txt", "a"), "Not found")
	assert.Empty(t, outsider.get("/files").all(".name"))
	w.settle()
	assert.Equal(t, 1, w.modelCalls())
}

func TestWebChatTakesAFileInABrowser(t *testing.T) {
	w := newWorld(t).start()
	path := filepath.Join(t.TempDir(), "sales.csv")
	require.NoError(t, os.WriteFile(path, []byte(salesExport), 0o600))
	b := w.member.browse().open("/conversations").press("New chat")
	b.fill("text", "/files").press("Send").shows("#lines", "You have no files")
	b.do(chromedp.SetUploadFiles(".composer [type=file]", []string{path})).press("Send").shows("#lines", "I have kept sales.csv").inspect("chat-file")
}

func TestAPIKeepsFiles(t *testing.T) {
	w := newWorld(t).start()
	api, admin := w.member.apiClient(), w.owner.apiClient()
	assert.JSONEq(t, `{"files": []}`, api.call(200, "GET /files").Raw)
	assert.JSONEq(t, `["in/a b.csv", "text/csv", 3, "2027-03-01T08:00:00Z"]`, api.call(200, "PUT /files/in/a%20b.csv", "one").Get("[path,mediaType,size,addedAt]").Raw)
	api.call(200, "PUT /files/in%2Fa%20b.csv", "two")
	assert.Equal(t, "in/a b (2).csv", api.call(200, "PUT /files/in/a%20b.csv?keepBoth=true", "three").Get("path").Str)
	api.call(200, "PUT /files/top.txt")

	first := api.call(200, "GET /files?folder=in&limit=1")
	assert.Equal(t, `["in/a b (2).csv"]`, first.Get("files.#.path").Raw)
	assert.Equal(t, `[["in/a b.csv"]]`, api.call(200, "GET /files?folder=in&limit=1&after="+first.Get("next").Str).Get("[files.#.path,next]").Raw)

	api.call(413, "PUT /files/in/a%20b.csv", strings.Repeat("x", largestFile+1))
	api.call(422, "PUT /files/%2E%2E%2Fa", "x")
	api.call(422, "GET /files?folder=..")
	api.call(400, "GET /files?after=x")
	admin.call(404, "GET /files/in/a%20b.csv")
	admin.call(404, "DELETE /files/in/a%20b.csv")
	_, content := api.send("GET /api/v1/files/in/a%20b.csv", "")
	assert.Equal(t, "two", content)
	api.call(204, "DELETE /files/in/a%20b.csv")
	api.call(404, "GET /files/in/a%20b.csv")
}
