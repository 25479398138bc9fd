// Command lastreading times the last-reading pattern against plain queries and the textbook trigger.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"text/tabwriter"
	"time"

	"schemagen/internal/pgserver"
)

func main() {
	var size scale
	flag.IntVar(&size.trucks, "trucks", 2000, "number of trucks")
	flag.IntVar(&size.readings, "readings", 1000, "readings of each truck")
	only := flag.String("layout", "", "plain or partitioned; the default is both")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, size, *only)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, size scale, only string) error {
	server, err := pgserver.Start(ctx, pgserver.Options{Settings: map[string]string{
		"shared_buffers": "1GB", "max_wal_size": "8GB", "checkpoint_timeout": "1h",
	}})
	if err != nil {
		return err
	}
	defer func() { _ = server.Stop() }()
	for _, layout := range []string{"plain", "partitioned"} {
		if only != "" && only != layout {
			continue
		}
		fmt.Printf("PostgreSQL %d, %s table, %d trucks of %d readings\n\n", server.Version, layout, size.trucks,
			size.readings)
		m, err := newModel(ctx, server, size, layout == "partitioned")
		if err != nil {
			return err
		}
		for _, section := range []func(context.Context, *tabwriter.Writer) error{m.reads, m.readsAfterIngest,
			m.ingest} {
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			if err := section(ctx, table); err != nil {
				return err
			}
			fmt.Fprintln(table)
			table.Flush()
		}
		m.close(ctx)
	}
	return nil
}

// race runs the contenders in turn, so that a slow spell hits all alike, and returns each one's median in milliseconds.
func race(rounds int, contenders ...func() error) ([]float64, error) {
	times := make([][]float64, len(contenders))
	for range rounds {
		for i, contender := range contenders {
			start := time.Now()
			if err := contender(); err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
		}
	}
	medians := make([]float64, len(times))
	for i := range times {
		medians[i] = median(times[i])
	}
	return medians, nil
}

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
