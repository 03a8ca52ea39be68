package queue

import "context"

// Alone runs duty on one node at a time, until ctx ends or duty returns of its own accord.
// When that node dies, another that is waiting here takes over.
func (q *Queue) Alone(ctx context.Context, name string, duty func(context.Context) error) error {
	for {
		if self := q.serving(); self != nil && q.takeDuty(ctx, name, self) {
			dutyCtx, cancel := context.WithCancel(ctx)
			stop := context.AfterFunc(self.ctx, cancel)
			err := duty(dutyCtx)
			stop()
			cancel()
			if self.ctx.Err() == nil {
				// If this fails, the duty is freed with the node.
				_, _ = q.DB.ExecContext(self.ctx, `DELETE FROM duties WHERE name = $1 AND node = $2`, name, self.id)
				return err
			}
		}
		if !Sleep(ctx, upkeepInterval) {
			return nil
		}
	}
}

func (q *Queue) takeDuty(ctx context.Context, name string, self *node) bool {
	taken, err := touched(q.DB.ExecContext(ctx, `
		INSERT INTO duties (name, node) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET node = excluded.node WHERE duties.node = excluded.node`, name, self.id))
	return err == nil && taken
}
