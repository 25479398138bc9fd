// Command regain checks index advice against the indexes that an application's authors chose.
// It removes their non-unique indexes, applies the plan, and counts the table scans that have
// an index condition again. With their indexes left in, it lists new ones that no plan uses.
//
//	go run ./bench/regain -schema PATH[,PATH] -workload PATH[,PATH] FOLDER
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
	"time"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/config"
	"schemagen/internal/pgserver"
	"schemagen/internal/pipeline"
)

func main() {
	schema := flag.String("schema", "", "schema paths, comma-separated")
	workload := flag.String("workload", "", "workload paths, comma-separated")
	flag.Parse()
	cfg := config.Config{
		Root: flag.Arg(0), Schema: strings.Split(*schema, ","), Workload: strings.Split(*workload, ","),
		Now:  time.Now(),
		Only: []string{"covering-index", "search-index", "foreign-key-index"},
	}
	if err := run(context.Background(), cfg); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, cfg config.Config) (err error) {
	in, err := pipeline.Load(cfg)
	if err != nil {
		return err
	}
	server, err := pgserver.Start(ctx, pgserver.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()

	kept, err := open(ctx, server, in.Schema)
	if err != nil {
		return err
	}
	plan, err := in.Plan(cfg)
	if err != nil {
		return err
	}
	original := kept.explainAll(ctx, plan.Queries)
	drops, err := kept.nonUniqueDrops(ctx)
	if err != nil {
		return err
	}
	if err := kept.apply(ctx, plan); err != nil {
		return err
	}
	printUnused(plan, kept.explainAll(ctx, plan.Queries))

	in.Schema = append(in.Schema, sqltext.Schema(sqltext.File{Path: "drops", Text: drops})...)
	stripped, err := open(ctx, server, in.Schema)
	if err != nil {
		return err
	}
	if plan, err = in.Plan(cfg); err != nil {
		return err
	}
	bare := stripped.explainAll(ctx, plan.Queries)
	if err := stripped.apply(ctx, plan); err != nil {
		return err
	}
	fmt.Printf("\nWith %d indexes removed, the plan builds %d.\n", strings.Count(drops, ";"), len(plan.Findings))
	printRegained(original, bare, stripped.explainAll(ctx, plan.Queries))
	return nil
}

func printUnused(plan *pipeline.Plan, after plans) {
	built, unused := 0, 0
	for _, finding := range plan.Findings {
		if !finding.Writable() {
			continue
		}
		built++
		if finding.Pattern != "foreign-key-index" && !after.used[strings.TrimPrefix(finding.Title, "add ")] {
			unused++
			fmt.Printf("in no generic plan: %s (%s)\n", finding.Message, finding.Queries[0].Name)
		}
	}
	fmt.Printf("With the indexes left in, the plan builds %d; %d are in no generic plan. %d of %d queries could be "+
		"explained.\n",
		built, unused, after.explained, len(plan.Queries))
}

func printRegained(original, bare, after plans) {
	had, kept, lost, regained := 0, 0, 0, 0
	for _, scan := range slices.Sorted(maps.Keys(original.conditions)) {
		before := original.conditions[scan]
		had, kept = had+before, kept+min(before, after.conditions[scan])
		missing := max(0, before-bare.conditions[scan])
		lost, regained = lost+missing, regained+max(0, missing-max(0, before-after.conditions[scan]))
		if after.conditions[scan] < before {
			fmt.Println("not regained:", scan)
		}
	}
	fmt.Printf("%d of the %d scans that had an index condition have one again (%.1f%%); of the %d that lost it, %d.\n",
		kept, had, 100*float64(kept)/float64(had), lost, regained)
}
