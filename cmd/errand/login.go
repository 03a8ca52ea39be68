package main

import (
	"context"
	"fmt"
	"time"

	"errand/bot"
	"errand/scheduler"
	"errand/storage"
)

const (
	signInLinkLife = time.Hour
	claimCodeLife  = 24 * time.Hour
)

type loginCommand struct{}

func (loginCommand) Run(p *process) error {
	return withInstance(p, func(in *instance) error {
		link, err := in.ownerLink(p.ctx)
		if err == nil {
			_, err = fmt.Fprintln(p.stdout, link)
		}
		return err
	})
}

func (in *instance) ownerLink(ctx context.Context) (link string, err error) {
	owner, err := in.jobs.Enrol(ctx)
	if err != nil {
		return "", err
	}
	err = in.store.Write(ctx, func(tx *storage.Tx) error {
		link, err = bot.SignInLink(tx, in.settings.Get(), owner.ID, signInLinkLife)
		return err
	})
	return link, err
}

// offerSignIn prints a link at each start, until the owner has signed in once.
func (s *service) offerSignIn(ctx context.Context) error {
	installation, err := s.store.Read(ctx).Installation()
	if err != nil || installation.OwnerSignedIn {
		return err
	}
	link, err := s.ownerLink(ctx)
	if err == nil {
		_, err = fmt.Fprintf(s.stdout, "\nOpen this link to set Errand up. It works once, within an hour; errand login prints another.\n\n    %s\n\n", link)
	}
	return err
}

// offerClaim prints a one-time code while a platform is connected and no chat account is the owner's.
func (s *service) offerClaim(ctx context.Context, owner storage.Person) error {
	accounts, err := s.store.Read(ctx).Accounts(owner.ID)
	if err != nil || len(scheduler.ChatAccounts(accounts)) > 0 {
		return err
	}
	var code string
	for _, l := range s.fronts.lines {
		if err == nil && l.adapter != nil && code == "" {
			err = s.store.Write(ctx, func(tx *storage.Tx) (err error) {
				code, err = scheduler.NewLinkCode(tx, owner.ID, claimCodeLife)
				return err
			})
		}
		if err == nil && l.adapter != nil {
			_, err = fmt.Fprintf(s.stdout, "To become this bot's owner, send it this in %s: %s %s\n", scheduler.PlatformName(l.name), l.adapter.Spell("claim"), code)
		}
	}
	return err
}
