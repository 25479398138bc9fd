package verify

import (
	"context"
	"runtime"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

// mostSessions bounds the load on a server that may be someone's own.
const mostSessions = 4

type connector = func(context.Context) (*pgx.Conn, error)

// openSeveral opens a session for each core, for work that is not measured.
func openSeveral(ctx context.Context, connect connector) (sessions []*pgx.Conn, closeAll func(), err error) {
	closeAll = func() {
		for _, conn := range sessions {
			_ = conn.Close(ctx)
		}
	}
	for range min(runtime.GOMAXPROCS(0), mostSessions) {
		conn, err := connect(ctx)
		if err != nil {
			closeAll()
			return nil, nil, err
		}
		sessions = append(sessions, conn)
	}
	return sessions, closeAll, nil
}

// share does work on each item, in several sessions side by side.
func share[T any](ctx context.Context, connect connector, items []T, work func(*pgx.Conn, T) error) error {
	sessions, closeAll, err := openSeveral(ctx, connect)
	if err != nil {
		return err
	}
	defer closeAll()
	queue := make(chan T, len(items))
	for _, item := range items {
		queue <- item
	}
	close(queue)
	var group errgroup.Group
	for _, conn := range sessions {
		group.Go(func() error {
			for item := range queue {
				if err := work(conn, item); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
