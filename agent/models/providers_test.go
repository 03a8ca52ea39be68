package models_test

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"errand/agent/llm/llmtest"
	"errand/agent/models"
	"errand/scheduler"
	"errand/storage"
)

func (f *fixture) save(draft models.ProviderDraft) error {
	return f.Store.Write(f.t.Context(), func(tx *storage.Tx) error { return f.SaveProvider(tx, 1, draft) })
}

func refusedField(t *testing.T, err error) string {
	t.Helper()
	refusal, ok := errors.AsType[*scheduler.Refusal](err)
	require.True(t, ok, "not a refusal: %v", err)
	return refusal.Field
}

func TestNameChoosesTheProviderOnEveryNode(t *testing.T) {
	f := newFixture(t, nil)
	second, other := llmtest.New(t), f.node(f.Settings)
	require.NoError(t, f.save(models.ProviderDraft{New: true, Name: " Local ", URL: second.URL + "/chat/completions/", Key: " local-key\n"}))
	f.price(storage.ListedModel{Provider: "local", Name: "org/small", ContextSize: 8192, OutputPrice: 1})

	for _, name := range []string{"local/org/small", "org/large"} {
		_, err := f.askOn(other, run(1), name)
		require.NoError(t, err)
	}
	for server, want := range map[*llmtest.Server][2]string{second: {"org/small", "Bearer local-key"}, f.server: {"org/large", "Bearer default-key"}} {
		require.Len(t, server.Requests(), 1)
		assert.Equal(t, want, [2]string{server.Requests()[0].Model, server.Requests()[0].Header.Get("Authorization")})
	}
	model, err := other.ForTurn(t.Context(), models.Payer{}, "local/org/small")
	require.NoError(t, err)
	assert.Equal(t, 8192, model.ContextSize())
	assert.Positive(t, f.budget(1).Spent.Cost)
	stored, err := f.read().Provider("local")
	require.NoError(t, err)
	assert.NotContains(t, stored.Key, "local-key")

	f.write(func(tx *storage.Tx) error { return models.RemoveProvider(tx, 1, "local") })
	assert.ErrorContains(t, other.Probe(t.Context(), "local/org/small"), "was removed")
	assert.Len(t, f.server.Requests(), 1, "its prompts do not fall to the default provider")
	assert.NoError(t, f.save(models.ProviderDraft{New: true, Name: "local", URL: second.URL}))
}

func TestStoredKeyNeverFollowsAChangedURL(t *testing.T) {
	f := newFixture(t, nil)
	first, second := llmtest.New(t), llmtest.New(t)
	keySentTo := func(server *llmtest.Server) string {
		require.NoError(t, f.Probe(t.Context(), "local/small"))
		return server.Requests()[0].Header.Get("Authorization")
	}
	require.NoError(t, f.save(models.ProviderDraft{Name: "local", URL: first.URL, Key: "local-key"}))
	require.NoError(t, f.save(models.ProviderDraft{Name: "local", URL: first.URL + "/", Reasoning: "low"}))
	assert.Equal(t, "key", refusedField(t, f.save(models.ProviderDraft{Name: "local", URL: second.URL})))
	assert.Equal(t, "Bearer local-key", keySentTo(first))

	require.NoError(t, f.save(models.ProviderDraft{Name: "local", URL: second.URL, DropKey: true}))
	assert.Empty(t, keySentTo(second))
}

func TestBadProvidersAndModelsAreRefusedByField(t *testing.T) {
	f := newFixture(t, nil)
	url := f.server.URL
	require.NoError(t, f.save(models.ProviderDraft{Name: "taken", URL: url}))
	for draft, field := range map[models.ProviderDraft]string{
		{Name: "a/b", URL: url}: "name", {Name: "Taken", URL: url, New: true}: "name",
		{Name: "a", URL: "localhost:11434"}: "url", {Name: "a", URL: "http://me:secret@127.0.0.1"}: "url",
		{Name: "a", URL: url, API: "soap"}: "api", {Name: "a", URL: url, Key: "two\nlines"}: "key",
	} {
		assert.Equal(t, field, refusedField(t, f.save(draft)), draft)
	}
	for model, field := range map[storage.ListedModel]string{
		{}: "name", {Name: "a", ContextSize: 128}: "context", {Name: "a", InputPrice: math.NaN()}: "input",
		{Name: "a", OutputPrice: -1}: "output", {Name: "a", CachedPrice: 1}: "cached",
	} {
		assert.Equal(t, field, refusedField(t, f.Store.Write(t.Context(), func(tx *storage.Tx) error { return models.ListModel(tx, 1, model) })), model)
	}
}

func TestVoiceNoteIsTranscribedAndRecorded(t *testing.T) {
	f := newFixture(t, nil)
	f.server.Script(llmtest.Answer{Status: 503}, llmtest.Say(" Remind me at five. "))
	payer, audio := models.Payer{PersonID: 1, TurnID: 1}, make([]byte, 40_000)
	text, err := f.Transcribe(t.Context(), payer, "voice/Private name.OGA", audio)
	require.NoError(t, err)
	assert.Equal(t, "Remind me at five.", text)
	request := f.server.Requests()[1]
	assert.Equal(t, []string{"whisper-1", "audio: audio.ogg"}, []string{request.Model, request.Last().Text})
	assert.Greater(t, len(request.Body), len(audio))
	assert.InDelta(t, 200, f.budget(1).Spent.Tokens, 20)

	_, err = f.Transcribe(t.Context(), payer, "notes.txt", audio)
	assert.Contains(t, f.failure(err).Reason, "not supported")
	f.set("ERRAND_PERSON_DAY_TOKENS", "300")
	_, err = f.Transcribe(t.Context(), payer, "voice.oga", audio)
	assert.Contains(t, f.failure(err).Reason, "daily budget")
}
