package models

import (
	"context"
	"errors"
	"math"
	"sort"
	"time"

	"errand/agent/llm"
	"errand/scheduler"
	"errand/storage"
	"errand/storage/queue"
)

const (
	// settleGrace is how long after its timeout an open request still counts as in flight.
	settleGrace = 30 * time.Second
	// lookAgain is how often some request that waits for room looks for what other nodes have freed, however many wait.
	lookAgain = 50 * time.Millisecond
)

var errNoRoom = errors.New("a day's budget has no room")

// meter reserves for each attempt at one request, and records how it ended.
type meter struct {
	models *Models
	choice choice
	payer  Payer
	input  int // an estimate on the high side
	wanted int // the answer's cap, if the budgets allow

	prices   storage.ListedModel
	open     storage.Request // the latest attempt
	tightest *Budget         // the one that lowered its cap, if any did
}

// Admit implements llm.Meter. Where a budget is nearly spent, it waits for the requests in flight
// to settle, and only then lowers the answer's cap or refuses.
func (r *meter) Admit(ctx context.Context) (answer int, err error) {
	r.payer.Tab.Settle()
	if r.prices, err = r.models.Store.Read(ctx).ListedModel(r.choice.provider, r.choice.name); err != nil {
		return 0, err
	}
	own, err := r.ownBudget(ctx)
	if err != nil {
		return 0, err
	}
	for budgets := []Budget{own}; ; {
		answer, wait, err := r.plan(ctx, budgets)
		if err == nil && wait {
			err = r.models.awaitRoom(ctx)
		} else if err == nil {
			err = r.reserve(ctx, answer)
		}
		if !errors.Is(err, errNoRoom) {
			r.models.offerRoom() // the next in line may fit too, or be refused too
			return answer, err
		}
		if budgets, err = r.models.BudgetsToday(ctx, r.payer.PersonID); err != nil {
			return 0, err
		}
		budgets = append(budgets, own)
	}
}

// plan returns the longest answer that the budgets have room for, or says that it is worth waiting for more.
func (r *meter) plan(ctx context.Context, budgets []Budget) (answer int, wait bool, err error) {
	answer, r.tightest = r.wanted, nil
	for _, budget := range budgets {
		if !budget.atBest().fits(r.most(min(leastAnswer, r.wanted)).Amount()) {
			return 0, false, r.refuse(ctx, budget)
		}
		if room := sort.Search(answer, func(n int) bool { return !budget.atBest().fits(r.most(n + 1).Amount()) }); room < answer {
			answer, r.tightest = room, &budget
		}
	}
	for _, budget := range budgets {
		wait = wait || !budget.fits(r.most(answer).Amount())
	}
	return answer, wait, nil
}

// reserve fails with errNoRoom, and changes nothing, if the request would take a day past its budget.
func (r *meter) reserve(ctx context.Context, answer int) error {
	m, now := r.models, r.models.Store.Now()
	r.open = storage.Request{Day: storage.DayOf(now, m.zone()), PersonID: r.payer.PersonID, JobID: r.payer.JobID, RunID: r.payer.RunID, TurnID: r.payer.TurnID,
		Model: FullName(r.choice.provider, r.choice.name), Charge: r.most(answer), LostAt: new(now.Add(m.Settings.Get().Model.Timeout + settleGrace))}
	return m.reserving.Write(ctx, &r.open)
}

// reserveAll is reserve for requests that came at once.
func (m *Models) reserveAll(tx *storage.Tx, requests []*storage.Request) error {
	totals, err := tx.Reserve(requests)
	for _, total := range totals {
		var need storage.Amount
		for _, request := range requests {
			if total.PersonID == storage.Everyone || total.PersonID == request.PersonID {
				need = need.Plus(request.Amount())
			}
		}
		if total.Reserved = total.Reserved.Minus(need); !m.dayBudget(storage.Standing{Total: total}).fits(need) {
			return errNoRoom
		}
	}
	return err
}

func settleAll(tx *storage.Tx, settlements []storage.Settlement) error {
	_, err := tx.Settle(settlements...)
	return err
}

// ownBudget returns the run's or turn's budget, over all its attempts. It asks one thing at a time,
// so a request of its own that is still open was cut off by a crash, and becomes a hold here.
func (r *meter) ownBudget(ctx context.Context) (budget Budget, err error) {
	switch {
	case r.payer.RunID != 0:
		budget.Scope = OfRun
	case r.payer.TurnID != 0:
		budget.Scope = OfTurn
	default:
		return Budget{}, nil
	}
	budget.Limit = r.models.limit(budget.Scope)
	tx := r.models.Store.Read(ctx)
	requests, err := tx.RequestsOf(r.payer.RunID, r.payer.TurnID)
	var orphans []int64
	for _, request := range requests {
		switch {
		case request.LostAt == nil:
			budget.Spent = budget.Spent.Plus(request.Amount())
		case request.Day == r.models.Today():
			budget.Held = budget.Held.Plus(request.Amount())
			if request.LostAt.After(tx.Now) {
				orphans = append(orphans, request.ID)
			}
		}
	}
	if len(orphans) > 0 {
		err = r.models.Store.Write(ctx, func(tx *storage.Tx) error { return tx.Lose(orphans...) })
	}
	return budget, err
}

// refuse returns the failure of a request that a budget has no room for.
func (r *meter) refuse(ctx context.Context, budget Budget) error {
	need := r.most(min(leastAnswer, r.wanted)).Amount()
	if budget.atBest().fits(need) { // it was admitted, and the answer did not fit
		need = r.most(r.wanted).Amount()
	}
	if budget.daily() {
		err := r.models.Store.Write(ctx, func(tx *storage.Tx) error { return tx.NoteRefusal(r.models.Today(), r.payer.PersonID, need) })
		if err != nil {
			return err
		}
	} else if budget.Held.Tokens > 0 && (Budget{Limit: budget.Limit, Spent: budget.Spent}).fits(need) {
		// The fault is not the job's: it would have had room, had its requests been answered.
		return &scheduler.Failure{Shared: true, Reason: "The model provider is not answering, and the budget is held for the requests that it left open."}
	}
	return budget.refusal(need)
}

// Settle implements llm.Meter.
func (r *meter) Settle(ctx context.Context, usage llm.Usage, lost bool) {
	if tab := r.payer.Tab; tab != nil && usage.Total() > 0 { // a refused request frees its room at once
		tab.open = func() { r.record(ctx, usage, lost) }
		return
	}
	r.record(ctx, usage, lost)
}

// record stores how the latest attempt ended. If it cannot, the reservation becomes a hold by itself.
func (r *meter) record(ctx context.Context, usage llm.Usage, lost bool) {
	// The money is spent even if the work was taken from this node, so the write is not tied to its lane.
	err := queue.Insist(ctx, r.models.Logger, func() error {
		if lost {
			return r.models.Store.Write(context.Background(), func(tx *storage.Tx) error { return tx.Lose(r.open.ID) })
		}
		return r.models.settling.Write(context.Background(), storage.Settlement{Request: r.open, Charge: r.charge(usage)})
	})
	if err != nil {
		r.models.Logger.Warn("a model request could not be recorded, and keeps its reservation", "request", r.open.ID, "error", err)
	}
	r.models.offerRoom()
}

// most is the charge if the answer takes that many tokens and nothing is cached.
func (r *meter) most(answer int) storage.Charge {
	return r.charge(llm.Usage{Input: r.input, Output: answer})
}

func (r *meter) charge(usage llm.Usage) storage.Charge {
	perMillion := float64(usage.Input-usage.Cached)*r.prices.InputPrice + float64(usage.Cached)*r.prices.CachedPrice + float64(usage.Output)*r.prices.OutputPrice
	return storage.Charge{Input: int64(usage.Input), Cached: int64(usage.Cached), Output: int64(usage.Output),
		Cost: storage.Money(math.Round(perMillion * float64(storage.MoneyUnit) / 1e6))}
}

// awaitRoom returns errNoRoom when the budgets are worth another look.
func (m *Models) awaitRoom(ctx context.Context) error {
	waiting := m.waiting.Add(1)
	defer m.waiting.Add(-1)
	select {
	case <-m.freed:
	case <-time.After(time.Duration(waiting) * lookAgain):
	case <-ctx.Done():
		return ctx.Err()
	}
	return errNoRoom
}

func (m *Models) offerRoom() {
	select {
	case m.freed <- struct{}{}:
	default:
	}
}
