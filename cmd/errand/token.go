package main

import (
	"errors"
	"fmt"
	"strings"

	"errand/scheduler"
	"errand/storage"
)

type tokenCommand struct {
	Job string `required:"" help:"The job whose webhook the token is for. Its earlier token stops working." placeholder:"ID"`
}

func (c *tokenCommand) Run(p *process) error {
	return withInstance(p, func(in *instance) error {
		var token string
		err := in.store.Write(p.ctx, func(tx *storage.Tx) error {
			job, err := tx.Job(strings.ToLower(c.Job))
			if errors.Is(err, storage.ErrNotFound) {
				return fmt.Errorf("there is no job %q; errand export lists the ids", c.Job)
			}
			if err == nil {
				token, err = scheduler.NewWebhookToken(tx, job)
			}
			return err
		})
		if err == nil {
			_, err = fmt.Fprintln(p.stdout, token)
		}
		return err
	})
}
