package bot

import (
	"context"

	"errand/bot/chat"
	"errand/scheduler"
)

// showHome draws a person's home tab, on the platforms that have one: their inbox, then their jobs.
func (t *turn) showHome(ctx context.Context) error {
	keeper, ok := t.platform.(chat.HomeKeeper)
	if !ok {
		return nil
	}
	inbox, ids, err := t.inboxCards(ctx, inboxLength)
	if err != nil {
		return err
	}
	jobs, _, err := t.Jobs.List(ctx, t.privateCaller())
	if err != nil {
		return err
	}
	top := chat.Card{Buttons: []chat.Button{newJobButton}}
	top.Add(chat.Heading, "Errand")
	top.Add(chat.Plain, "You have "+scheduler.Plural(len(jobs), "job")+". Write to me in your own words, or use the buttons.")
	cards := []chat.Card{top}
	if len(inbox) > 0 {
		cards = append(cards, heading("Inbox"))
	}
	for i, card := range inbox {
		card.Buttons = append(card.Buttons, button("Dismiss", dismissAction, ids[i]))
		cards = append(cards, card)
	}
	if len(inbox) > 0 && len(jobs) > 0 {
		cards = append(cards, heading("Jobs"))
	}
	for _, job := range jobs {
		card := heading(job.Title())
		card.AddField("When", job.Words)
		card.AddField("State", standing(job))
		card.AddField("Owner", job.Owner)
		card.Buttons = jobButtons(job)
		cards = append(cards, card)
	}
	if err := keeper.ShowHome(ctx, t.in.User, cards); err != nil {
		t.Logger.Warn("a home tab could not be shown", "account", t.caller.Account, "error", err)
	}
	return nil
}

func heading(text string) (card chat.Card) {
	card.Add(chat.Heading, text)
	return card
}
