package measure

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"schemagen/templates"
)

// Up applies steps in order, each with its timeout and its own transaction or none.
func Up(ctx context.Context, conn *pgx.Conn, steps []templates.Step) error {
	for i, step := range steps {
		if err := Apply(ctx, conn, step, step.Up, nil); err != nil {
			return fmt.Errorf("up step %d: %w", i+1, err)
		}
	}
	return nil
}

// Down undoes steps, last first.
func Down(ctx context.Context, conn *pgx.Conn, steps []templates.Step) error {
	for i, step := range slices.Backward(steps) {
		if err := Apply(ctx, conn, step, step.Down, nil); err != nil {
			return fmt.Errorf("down step %d: %w", i+1, err)
		}
	}
	return nil
}

// Apply runs one half of a step. A transaction calls beforeCommit, if set, while it still holds its locks.
func Apply(ctx context.Context, conn *pgx.Conn, step templates.Step, half string, beforeCommit func() error) error {
	if half == "" {
		return nil
	}
	if step.Transactional {
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, step.SetTimeout()+half)
			if err == nil && beforeCommit != nil {
				return beforeCommit()
			}
			return err
		})
	}
	for _, statement := range []string{step.SetTimeout(), half, step.ResetTimeout()} {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
