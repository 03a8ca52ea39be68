package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"errand/bot/chat"
	"errand/configs"
	"errand/scheduler"
	"errand/storage"
)

// meet returns the person behind a user, with what the platform's directory says of them now.
func (b *Bot) meet(ctx context.Context, platform chat.Platform, user, name string) (storage.Person, error) {
	who := scheduler.Acquaintance{Account: scheduler.Address(platform.Name(), user), Name: name}
	directory, ok := platform.(chat.Directory)
	if !ok {
		return b.Jobs.Meet(ctx, who)
	}
	profile, err := directory.Profile(ctx, user)
	if err != nil {
		// Someone known is who they were. Someone new waits, rather than be taken for a stranger.
		b.Logger.Warn("a profile could not be read", "account", who.Account, "error", err)
		person, err := b.Store.Read(ctx).PersonWith(who.Account)
		if errors.Is(err, storage.ErrNotFound) {
			err = errPlatformAway
		}
		return person, err
	}
	who.Name, who.Timezone = cmp.Or(profile.Name, name), profile.Timezone
	who.Member, who.Deactivated = profile.Member && !profile.Deactivated, profile.Deactivated
	who.Guest = !profile.Member && profile != chat.Profile{}
	return b.Jobs.Meet(ctx, who)
}

// introduce names someone who is known only by an id, as from a job file, as their first message is stored.
// Their turn then starts with no write, which would wait for that message to reach the disk.
func (h host) introduce(tx *storage.Tx, a arrival) error {
	if _, hasProfiles := h.platform.(chat.Directory); hasProfiles || a.person.ID == 0 || a.person.Name != "" {
		return nil
	}
	return tx.NameIfNameless(a.person.ID, scheduler.Shorten(a.in.UserName, scheduler.MaxName))
}

// CheckDirectory finds those who left a platform's team while the service was not listening.
func (b *Bot) CheckDirectory(ctx context.Context, platform chat.Platform) error {
	if _, ok := platform.(chat.Directory); !ok {
		return nil
	}
	accounts, err := b.Store.Read(ctx).MemberAccountsOn(platform.Name())
	pace := time.NewTicker(2 * time.Second) // leaves most of the rate limit to people who are waiting
	defer pace.Stop()
	for _, account := range accounts {
		select {
		case <-ctx.Done():
			return nil
		case <-pace.C:
		}
		_, user := scheduler.SplitAddress(account)
		if _, err := b.meet(ctx, platform, user, ""); err != nil {
			return err
		}
	}
	return err
}

// turnAway gives a stranger one short answer, unless they bring a code.
func (t *turn) turnAway(ctx context.Context) error {
	switch {
	case t.in.Overheard || t.in.Kind == chat.HomeOpened:
		return nil
	case t.in.Kind == chat.Pressed:
		t.answerPress(ctx, "This is a private bot.")
		return nil
	case t.in.Text != "" && (t.in.Command == "start" || t.in.Command == "claim" || t.in.Command == "link"):
		return t.redeem(ctx, t.in.Text)
	}
	t.atEnd = append(t.atEnd, func(tx *storage.Tx) error {
		first, err := scheduler.Knock(tx, t.caller.Person, t.caller.Account)
		if err != nil || !first {
			return err
		}
		text := fmt.Sprintf("This is a private bot. I have asked its admins to let you in. If you have a code, send %s CODE.", t.platform.Spell("link"))
		if t.caller.Person.Role == storage.Banned {
			text = "You no longer have access to this bot."
		}
		return tx.Send(t.caller.Route(outgoing(chat.Text(text), storage.CardForm)))
	})
	return nil
}

// link gives a member a code for their other account, or takes one.
func (t *turn) link(ctx context.Context, code string) error {
	if code != "" {
		return t.redeem(ctx, code)
	}
	t.showSecret(func(tx *storage.Tx) (chat.Card, error) {
		code, err := scheduler.NewLinkCode(tx, t.caller.Person.ID, scheduler.LinkCodeLife)
		card := chat.Text("Send me this from your other account within 15 minutes. In Slack, write /errand link in place of /link.")
		card.Add(chat.Code, "/link "+code)
		card.Add(chat.Note, "Whoever enters this code becomes you, with all your jobs. Give it to nobody.")
		return card, err
	})
	return nil
}

func (t *turn) redeem(ctx context.Context, code string) error {
	receipt, err := t.Jobs.Link(ctx, t.caller, code)
	if err != nil {
		return err
	}
	t.row.PersonID, t.caller.Person.ID = receipt.PersonID, receipt.PersonID
	card := chat.Text("Linked. You can manage the same jobs from each of your accounts.")
	if receipt.Count == 1 {
		card = t.helpCard(fmt.Sprintf("Welcome. You are this bot's %s.", receipt.Text))
	}
	t.show(card)
	return nil
}

// mostPeopleListed keeps the list to a few messages.
const mostPeopleListed = 100

func (t *turn) people(ctx context.Context, _ string) error {
	if !t.caller.Admin() {
		return scheduler.ErrAdminsOnly
	}
	tx := t.Store.Read(ctx)
	people, err := tx.PeopleIn(storage.Owner, storage.Admin, storage.Member, storage.Stranger, storage.Banned)
	if err != nil {
		return err
	}
	var card chat.Card
	card.Add(chat.Heading, "People")
	for _, person := range people[:min(len(people), mostPeopleListed)] {
		accounts, err := tx.Accounts(person.ID)
		if err != nil {
			return err
		}
		card.AddField(cmp.Or(person.Name, "Unnamed"), strings.Join(append([]string{string(person.Role)}, accounts...), " · "))
	}
	if more := len(people) - mostPeopleListed; more > 0 {
		card.Add(chat.Plain, "And "+strconv.Itoa(more)+" more.")
	}
	card.Add(chat.Note, t.platform.Spell("role")+" ACCOUNT admin, member or removed changes a role.")
	t.showPrivately(card)
	return nil
}

func (t *turn) role(ctx context.Context, text string) error {
	if !t.caller.Admin() {
		return scheduler.ErrAdminsOnly
	}
	words := strings.Fields(text)
	if len(words) < 2 {
		return errUsage
	}
	role := words[len(words)-1]
	account, err := t.accountIn(words[len(words)-2])
	if err != nil {
		return err
	}
	person, err := t.Jobs.Meet(ctx, scheduler.Acquaintance{Account: account})
	if err == nil {
		_, err = t.Jobs.SetRole(ctx, t.caller, person.ID, "", storage.Role(strings.ToLower(role)))
	}
	return err
}

// accountIn reads the last word as an account, since Slack writes a mention as "@name (slack:U2)".
// A bare id is one on the caller's platform.
func (t *turn) accountIn(text string) (string, error) {
	typed := strings.Trim(text[strings.LastIndexByte(text, ' ')+1:], "<@>()")
	if !strings.Contains(typed, ":") {
		typed = scheduler.Address(t.in.Platform, typed)
	}
	account, err := configs.ParseAccount(typed)
	if err != nil {
		return "", &scheduler.Refusal{Reason: err.Error()}
	}
	return account, nil
}
