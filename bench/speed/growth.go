package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func (b *bench) command(words string, flags []string) subject {
	return process(b.schemagen, slices.Concat(strings.Fields(words), flags)...)
}

// sizes holds the smaller size of each shape. It is large enough that starting the program takes little of the time.
var sizes = map[string]int{
	"mixed": 500, "mixed-with-every-pattern": 400, "one-table": 300, "wide-tables": 8, "deep-views": 30,
	"many-joins": 20, "primary-key": 100, "range-partition": 50, "last-reading": 50, "parallel-bitmap": 30,
	"covering-index": 300, "search-index": 200, "foreign-key-index": 400, "redundant-index": 400, "fdw-options": 400,
	"planner-statistics": 400, "query-rewrite": 50,
}

// growth times each shape at two sizes, with every hazard allowed so that all steps are replayed.
func (b *bench) growth(only string, rounds int) error {
	for _, shape := range slices.Sorted(maps.Keys(sizes)) {
		if only != "" && only != shape {
			continue
		}
		var subjects []subject
		for _, size := range []int{10 * sizes[shape], sizes[shape]} {
			flags, err := b.writeInput(shape, size)
			if err != nil {
				return err
			}
			subjects = append(subjects, b.command("plan --allow all", flags))
		}
		times, err := medians(rounds, subjects...)
		if err != nil {
			return err
		}
		b.report(fmt.Sprint(shape, ", size ", 10*sizes[shape]), times[0], "a tenth of it", times[1])
	}
	return nil
}

// commands times the other commands and formats against plan's text report.
func (b *bench) commands() error {
	for _, size := range []int{20, 5000} {
		flags, err := b.writeInput("mixed", size)
		if err != nil {
			return err
		}
		dir := filepath.Join(b.scratch, "migrations")
		flags = append(flags, "--dir", dir, "--runner", "goose")
		commands := []string{
			"plan", "plan --format sql", "plan --format json", "plan --format diff", "plan --format markdown",
			"plan --format sarif", "plan --format github",
			"schema", "schema --format json", "schema --planned", "generate",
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
