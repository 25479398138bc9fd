package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"schemagen/analyzer/access"
	"schemagen/internal/pipeline"
)

// noiseMS is the difference under which two times count as equal.
const noiseMS = 0.05

func printPlan(plan *pipeline.Plan) {
	for _, finding := range plan.Findings {
		for _, step := range finding.Steps {
			first, _, _ := strings.Cut(step.Up, "\n")
			fmt.Println(first)
		}
	}
	fmt.Println()
}

func printResults(queries []*access.Query, sets []*indexSet) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	row := func(title string, cell func(*indexSet) string) {
		fmt.Fprintf(table, "%-20s\t", title)
		for _, set := range sets {
			fmt.Fprint(table, cell(set), "\t")
		}
		fmt.Fprintln(table)
	}
	row(map[bool]string{false: "ms", true: "work/1000, for ms"}[*byWork], func(s *indexSet) string { return s.name })
	for i, query := range queries {
		row(title(query), func(s *indexSet) string { return fmt.Sprintf("%.3f", s.ms[i]) })
	}
	row("geomean_ms", func(s *indexSet) string { return fmt.Sprintf("%.3f", s.geomean()) })
	row("weighted_s", func(s *indexSet) string {
		return fmt.Sprintf("%.1f", s.weighted(queries, func(*access.Query) bool { return true }))
	})
	row("writes_s", func(s *indexSet) string { return fmt.Sprintf("%.1f", s.weighted(queries, writes)) })
	row("index_mb", func(s *indexSet) string { return fmt.Sprintf("%.0f", s.indexMB) })
	row("added_mb", func(s *indexSet) string { return fmt.Sprintf("%.0f", float64(s.addedBytes)/(1<<20)) })
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Println()
	untuned := slices.IndexFunc(sets, func(s *indexSet) bool { return s.name == ours })
	advisors := slices.DeleteFunc(slices.Clone(sets[1:untuned]), func(s *indexSet) bool { return s.name == reference })
	for _, mine := range sets[untuned:] {
		compare(queries, mine, sets[0])
		if mine != sets[untuned] {
			compare(queries, mine, sets[untuned])
		}
		if len(advisors) > 0 {
			compare(queries, mine, slices.MinFunc(advisors, func(a, b *indexSet) int {
				return cmp.Compare(a.geomean(), b.geomean())
			}))
		}
	}
	return nil
}

func compare(queries []*access.Query, mine, other *indexSet) {
	worst, worstRatio := "", 1.0
	for i, query := range queries {
		if ratio := mine.ms[i] / other.ms[i]; ratio > worstRatio && mine.ms[i]-other.ms[i] >= noiseMS &&
			!writes(query) {
			worst, worstRatio = title(query), ratio
		}
	}
	slower := "no read is slower"
	if worst != "" {
		slower = fmt.Sprintf("the worst read, %s, takes %.2fx the time", worst, worstRatio)
	}
	fmt.Printf("%s against %s: %.2fx faster in geometric mean, with %.2fx the index bytes; %s.\n",
		mine.name, other.name, other.geomean()/mine.geomean(), mine.indexMB/other.indexMB, slower)
}

func title(query *access.Query) string { return cmp.Or(query.Name, query.Position.String()) }

// writes holds for an insert or update, which an index can only slow.
func writes(query *access.Query) bool {
	return slices.ContainsFunc(query.Accesses, func(a *access.Access) bool {
		return a.Action == access.Insert || a.Action == access.Update
	})
}

func (s *indexSet) geomean() float64 {
	sum := 0.0
	for _, ms := range s.ms {
		sum += math.Log(ms)
	}
	return math.Exp(sum / float64(len(s.ms)))
}

func (s *indexSet) weighted(queries []*access.Query, counts func(*access.Query) bool) float64 {
	seconds := 0.0
	for i, query := range queries {
		if counts(query) {
			seconds += s.ms[i] * query.Calls / 1000
		}
	}
	return seconds
}
