package queue

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
)

// River takes jobs with the lowest number first.
const (
	rescuePriority = iota + 1
	usualPriority
)

// drainJob is the one kind of River job: find a worker for this lane.
type drainJob struct {
	Lane Lane `json:"lane"`
}

func (drainJob) Kind() string { return "drain" }

// Migrate brings River's own tables up to date.
func (q *Queue) Migrate(ctx context.Context) error {
	migrator, err := rivermigrate.New(q.driver.Driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

func (q *Queue) newClient() (*river.Client[*sql.Tx], error) {
	config := &river.Config{
		Logger:        slog.New(warningsOnly{q.Logger.Handler()}),
		FetchCooldown: time.Millisecond,
		// This process announces its own jobs. Polling finds those of other processes.
		FetchPollInterval:           time.Second,
		JobTimeout:                  -1,
		MaxAttempts:                 1,
		CompletedJobRetentionPeriod: time.Minute,
	}
	if !q.Postgres {
		config.FetchPollInterval = 5 * time.Second
	}
	if len(q.kinds) > 0 {
		config.Queues, config.Workers = map[string]river.QueueConfig{}, river.NewWorkers()
		river.AddWorker(config.Workers, river.WorkFunc(q.work))
	}
	for kind, capacity := range q.kinds {
		config.Queues[string(kind)] = river.QueueConfig{MaxWorkers: capacity.size}
	}
	return river.NewClient[*sql.Tx](q.driver, config)
}

func (q *Queue) enqueue(ctx context.Context, tx *sql.Tx, lanes []Lane, priority int) error {
	for batch := range slices.Chunk(lanes, 1000) {
		client, err := q.client()
		if err != nil {
			return err
		}
		jobs := make([]river.InsertManyParams, len(batch))
		for i, lane := range batch {
			jobs[i] = river.InsertManyParams{Args: drainJob{lane}, InsertOpts: &river.InsertOpts{Queue: string(lane.Kind), Priority: priority}}
		}
		if _, err := client.InsertManyFastTx(ctx, tx, jobs); err != nil {
			return err
		}
	}
	return nil
}

// localDriver gives River a listener that hears this process's own commits. The stock one polls
// SQLite twenty times a second, and on PostgreSQL misses an insert that follows another closely.
type localDriver struct {
	riverdriver.Driver[*sql.Tx]
	notifications chan *riverdriver.Notification
	backlog       chan struct{} // a lane waits for a worker
}

func newLocalDriver(options Options) *localDriver {
	driver := &localDriver{Driver: riversqlite.New(options.DB), notifications: make(chan *riverdriver.Notification, 256), backlog: make(chan struct{}, 1)}
	if options.Postgres {
		driver.Driver = riverdatabasesql.New(options.DB)
	}
	return driver
}

func (*localDriver) SupportsListener() bool     { return true }
func (*localDriver) SupportsListenNotify() bool { return false }

func (d *localDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
	return localListener(d.notifications)
}

// announce tells River which kinds have new jobs. The lanes come sorted by kind.
func (d *localDriver) announce(lanes []Lane) {
	for _, lane := range slices.CompactFunc(lanes, func(a, b Lane) bool { return a.Kind == b.Kind }) {
		select {
		case d.notifications <- &riverdriver.Notification{Topic: "river_insert", Payload: fmt.Sprintf(`{"queue":%q}`, lane.Kind)}:
		default: // River is behind, and will fetch anyway
		}
		select {
		case d.backlog <- struct{}{}:
		default:
		}
	}
}

type localListener <-chan *riverdriver.Notification

func (localListener) Close(context.Context) error            { return nil }
func (localListener) Connect(context.Context) error          { return nil }
func (localListener) Listen(context.Context, string) error   { return nil }
func (localListener) Unlisten(context.Context, string) error { return nil }
func (localListener) Ping(context.Context) error             { return nil }
func (localListener) Schema() string                         { return "" }
func (localListener) SetAfterConnectExec(string)             {}

func (l localListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case notification := <-l:
		return notification, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// warningsOnly keeps River's routine remarks out of the service's log.
type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
