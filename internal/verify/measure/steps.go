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
		if err := apply(ctx, conn, step, step.Up); err != nil {
			return fmt.Errorf("up step %d: %w", i+1, err)
		}
	}
	return nil
}

// Down undoes steps, last first.
func Down(ctx context.Context, conn *pgx.Conn, steps []templates.Step) error {
	for i, step := range slices.Backward(steps) {
		if err := apply(ctx, conn, step, step.Down); err != nil {
			return fmt.Errorf("down step %d: %w", i+1, err)
		}
	}
	return nil
}

func apply(ctx context.Context, conn *pgx.Conn, step templates.Step, half string) error {
	if step.Transactional {
		nothing := func() error { return nil }
		return transact(ctx, conn, step, half, nothing, nothing)
	}
	for _, statement := range []string{step.SetTimeout(), half, step.ResetTimeout()} {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// transact runs one half of a step between two calls, all in one transaction.
func transact(ctx context.Context, conn *pgx.Conn, step templates.Step, half string, first, last func() error) error {
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if err := first(); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, step.SetTimeout()+half); err != nil {
			return err
		}
		return last()
	})
}
