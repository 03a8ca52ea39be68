package models_test

import (
	"errors"
	"log/slog"
	"maps"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"errand/agent/llm"
	"errand/agent/llm/llmtest"
	"errand/agent/models"
	"errand/configs"
	"errand/scheduler"
	"errand/storage"
	"errand/storage/secrets"
	"errand/storage/storagetest"
)

// fixture is Models on an empty database, with a stand-in as the default provider. Its clock stands at 1 March 2027, 08:00 UTC.
type fixture struct {
	*models.Models
	t        testing.TB
	server   *llmtest.Server
	env      configs.Values
	database storage.Options
	clock    atomic.Int64
}

func newFixture(t testing.TB, env configs.Values) *fixture {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	f := &fixture{t: t, server: llmtest.New(t), database: storagetest.Options(t)}
	f.clock.Store(time.Date(2027, 3, 1, 8, 0, 0, 0, time.UTC).UnixMilli())
	f.database.Now = func() time.Time { return time.UnixMilli(f.clock.Load()) }
	f.env = configs.Values{"ERRAND_DATA_DIR": f.database.DataDir, "ERRAND_MODEL": "stand-in", "OPENAI_BASE_URL": f.server.URL, "OPENAI_API_KEY": "default-key"}
	f.Models = f.node(configs.NewLive(f.settingsWith(env)))
	return f
}

// node is another process on the same database.
func (f *fixture) node(settings *configs.Live) *models.Models {
	box, err := secrets.Open(f.database.DataDir, "")
	require.NoError(f.t, err)
	return models.New(models.Options{Store: storagetest.Open(f.t, f.database), Settings: settings, Secrets: box, Logger: slog.New(slog.DiscardHandler)})
}

func (f *fixture) settingsWith(env configs.Values) *configs.Settings {
	maps.Copy(f.env, env)
	settings, err := configs.Parse(f.env)
	require.NoError(f.t, err)
	return settings
}

func (f *fixture) set(name, value string) {
	f.Settings.Set(f.settingsWith(configs.Values{name: value}))
}

func (f *fixture) pass(d time.Duration) { f.clock.Add(d.Milliseconds()) }

func (f *fixture) read() *storage.Tx { return f.Store.Read(f.t.Context()) }

func (f *fixture) write(change func(*storage.Tx) error) {
	f.t.Helper()
	require.NoError(f.t, f.Store.Write(f.t.Context(), change))
}

func (f *fixture) always(answer llmtest.Answer) {
	f.server.Answer(func(llmtest.Request) llmtest.Answer { return answer })
}

func (f *fixture) price(model storage.ListedModel) {
	f.write(func(tx *storage.Tx) error { return models.ListModel(tx, 1, model) })
}

func question() llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "Is it raining?"}}}
}

// run is the payer of one of person 1's runs.
func run(id int64) models.Payer { return models.Payer{PersonID: 1, JobID: "job", RunID: id} }

func (f *fixture) askOn(node *models.Models, payer models.Payer, name string) (llm.Response, error) {
	model, err := node.ForRun(f.t.Context(), payer, name)
	if err != nil {
		return llm.Response{}, err
	}
	return model.Complete(f.t.Context(), question())
}

func (f *fixture) ask(payer models.Payer) error {
	_, err := f.askOn(f.Models, payer, "")
	return err
}

func (f *fixture) failure(err error) *scheduler.Failure {
	f.t.Helper()
	failure, ok := errors.AsType[*scheduler.Failure](models.Explain(err, false))
	require.True(f.t, ok, "not a failure: %v", err)
	return failure
}

func (f *fixture) budget(personID int64) models.Budget {
	f.t.Helper()
	budgets, err := f.BudgetsToday(f.t.Context(), personID)
	require.NoError(f.t, err)
	return budgets[0]
}

func (f *fixture) spent(personID int64) bool {
	f.t.Helper()
	spent, err := f.BudgetSpent(f.t.Context(), personID)
	require.NoError(f.t, err)
	return spent
}

func (f *fixture) holds() []storage.Request {
	f.t.Helper()
	holds, err := f.read().Holds(f.Today(), storage.Everyone, 100)
	require.NoError(f.t, err)
	return holds
}

// spendDay uses up person 1's budget.
func (f *fixture) spendDay() *scheduler.Failure {
	f.t.Helper()
	f.always(llmtest.Answer{Text: "No.", Thinks: 200})
	for range 100 {
		if err := f.ask(models.Payer{PersonID: 1}); err != nil {
			return f.failure(err)
		}
	}
	require.FailNow(f.t, "the budget never ran out")
	return nil
}
