package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"errand/scheduler"
	"errand/storage"
)

type tokenCommand struct {
	Job  string `help:"Print a token for this job's webhook instead. Its earlier token stops working." placeholder:"ID" xor:"kind"`
	Name string `help:"What the API token is called on the web page." xor:"kind"`
}

func (c *tokenCommand) Run(p *process) error {
	return withInstance(p, func(in *instance) error {
		issue := c.apiToken
		if c.Job != "" {
			issue = c.webhookToken
		}
		token, err := issue(in)
		if err == nil {
			_, err = fmt.Fprintln(p.stdout, token)
		}
		return err
	})
}

func (c *tokenCommand) apiToken(in *instance) (string, error) {
	owner, err := in.jobs.Enrol(in.ctx)
	if err != nil {
		return "", err
	}
	return in.jobs.NewAPIToken(in.ctx, scheduler.Caller{Person: owner}, cmp.Or(c.Name, "errand token"))
}

func (c *tokenCommand) webhookToken(in *instance) (token string, err error) {
	err = in.store.Write(in.ctx, func(tx *storage.Tx) error {
		job, err := tx.Job(strings.ToLower(c.Job))
		if errors.Is(err, storage.ErrNotFound) {
			return fmt.Errorf("there is no job %q; errand export lists the ids", c.Job)
		}
		if err == nil {
			token, err = scheduler.NewWebhookToken(tx, job, 0)
		}
		return err
	})
	return token, err
}
