package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5" //nolint:depguard // The bare parser is the yardstick.
)

func (b *bench) command(words string, flags []string) subject {
	return process(b.schemagen, slices.Concat(strings.Fields(words), flags)...)
}

// forEach times one of the parser's functions on each statement.
func forEach[Result any](statements []string, parse func(string) (Result, error)) subject {
	return onOneCore(func() error {
		for _, statement := range statements {
			if _, err := parse(statement); err != nil {
				return err
			}
		}
		return nil
	})
}

func (b *bench) large(tables int) error {
	tenth, _, err := b.writeInput(tables / 10)
	if err != nil {
		return err
	}
	whole, statements, err := b.writeInput(tables)
	if err != nil {
		return err
	}
	times, err := medians(7, b.command("plan", whole), forEach(statements, pg.Parse), b.command("plan", tenth))
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%d tables, %d queries", tables, 4*tables)
	b.report(name, times[0], "pg_query.Parse, one core", times[1])
	b.report(name, times[0], "a tenth of the input", times[2])
	return nil
}

// commands times the other commands and formats against plan's text report.
func (b *bench) commands(tables int) error {
	for _, size := range []int{20, tables} {
		flags, _, err := b.writeInput(size)
		if err != nil {
			return err
		}
		dir := filepath.Join(b.scratch, "migrations")
		flags = append(flags, "--dir", dir, "--runner", "goose")
		commands := []string{
			"plan", "plan --format sql", "plan --format json", "plan --format diff", "plan --format markdown", "plan --format sarif",
			"plan --format github", "schema", "schema --format json", "schema --planned", "generate",
		}
		var plan sample
		for _, words := range commands {
			s, err := b.command(words, flags)()
			if err != nil {
				return err
			}
			if words == "plan" {
				plan = s
			}
			b.report(fmt.Sprintf("%s, %d tables", words, size), s, "plan", plan)
		}
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	return nil
}
