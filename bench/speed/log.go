package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v5" //nolint:depguard // The bare parser is the yardstick.
)

const (
	logTables = 250
	// fingerprinted is how many of the log's statements are timed; the time is scaled up to all.
	fingerprinted = 200_000
)

func (b *bench) log(megabytes int) error {
	flags, _, err := b.writeInput(logTables)
	if err != nil {
		return err
	}
	path := filepath.Join(b.scratch, "postgresql.log")
	first, count, err := writeLog(path, megabytes<<20)
	if err != nil {
		return err
	}
	flags[len(flags)-1] = path
	times, err := medians(1, b.command("plan", flags), forEach(first, pg.FingerprintToUInt64))
	if err != nil {
		return err
	}
	times[1].time = times[1].time / time.Duration(len(first)) * time.Duration(count)
	b.report(fmt.Sprintf("%d MB log, %d statements", megabytes, count), times[0], "pg_query.Fingerprint, one core", times[1])
	return nil
}

// writeLog writes a stderr log with other values in each statement. It returns the first statements, and the number of all.
func writeLog(path string, size int) (first []string, count int, err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, 0, err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	_, queries := generate(logTables)
	random := rand.New(rand.NewPCG(3, 4))
	for written := 0; written < size; count++ {
		statement := queries[random.IntN(len(queries))]
		for _, parameter := range []string{"$1", "$2", "$3", "$4"} {
			statement = strings.Replace(statement, parameter, fmt.Sprintf("'%d'", random.Int32()), 1)
		}
		if count < fingerprinted {
			first = append(first, statement)
		}
		n, err := fmt.Fprintf(out, "2030-01-01 10:00:00.000 UTC [%d] app@shop LOG:  duration: %.3f ms  statement: %s\n",
			1000+random.IntN(50), random.ExpFloat64(), strings.ReplaceAll(statement, " WHERE", "\n\tWHERE"))
		if written += n; err != nil {
			break
		}
	}
	return first, count, errors.Join(out.Flush(), file.Close())
}
