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
	flags, err := b.writeInput("mixed", logTables)
	if err != nil {
		return err
	}
	path := filepath.Join(b.scratch, "postgresql.log")
	first, count, err := writeLog(path, megabytes<<20)
	if err != nil {
		return err
	}
	flags[len(flags)-1] = path
	ours, err := b.command("plan", flags)()
	if err != nil {
		return err
	}
	start := time.Now()
	for _, statement := range first {
		if _, err := pg.FingerprintToUInt64(statement); err != nil {
			return err
		}
	}
	scaled := time.Since(start) / time.Duration(len(first)) * time.Duration(count)
	name := fmt.Sprintf("%d MB log, %d statements", megabytes, count)
	b.report(name, ours, "pg_query.Fingerprint, one core", sample{time: scaled, cpu: scaled})
	return nil
}

// writeLog writes a stderr log with new values in each statement.
// It returns the first statements, and how many there are in all.
func writeLog(path string, size int) (first []string, count int, err error) {
	_, queries, err := generate("mixed", logTables)
	if err != nil {
		return nil, 0, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, 0, err
	}
	out := bufio.NewWriterSize(file, 1<<20)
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
			1000+random.IntN(50), random.ExpFloat64(), strings.ReplaceAll(statement, "\n", "\n\t"))
		if written += n; err != nil {
			break
		}
	}
	return first, count, errors.Join(out.Flush(), file.Close())
}
