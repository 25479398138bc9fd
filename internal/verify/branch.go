package verify

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/base"
	"schemagen/internal/config"
	"schemagen/internal/generate"
	"schemagen/internal/pipeline"
	"schemagen/internal/runner/pack"
)

// Branch is what a branch brings: the findings that it introduces, and those that generate has written on it.
type Branch struct {
	// Inputs lack the migrations that generate has written on the branch, so that their findings arise again.
	Inputs *pipeline.Inputs
	// Config allows those findings, and dismisses the others that the base already had.
	Config config.Config
	// written holds the statements of those migrations, by finding.
	written map[string][]sqltext.Statement
}

// OpenBranch compares the working tree with the commit where it left ref. With no ref, everything is new.
func OpenBranch(cfg config.Config, ref string) (*Branch, error) {
	in, err := pipeline.Load(cfg)
	if err != nil || ref == "" {
		return &Branch{Inputs: in, Config: cfg}, err
	}
	past, remove, err := base.Checkout(cfg, ref)
	if err != nil {
		return nil, err
	}
	defer remove()
	b := &Branch{Inputs: in, Config: cfg, written: map[string][]sqltext.Statement{}}

	// A base that cannot be read or planned had no schema or no queries yet.
	merged := map[string]bool{}
	before, err := pipeline.Load(past)
	if err != nil {
		b.takeWritten(merged)
		return b, nil //nolint:nilerr // As above, such a base counts as empty.
	}
	for _, statement := range before.Schema {
		merged[statement.File] = true
	}
	b.takeWritten(merged)
	_, err = base.Study(before, past).PlanRest(in, &b.Config, slices.Collect(maps.Keys(b.written)))
	return b, err
}

// takeWritten moves the statements of generated files that are not merged out of the inputs.
func (b *Branch) takeWritten(merged map[string]bool) {
	findings := map[string][]string{}
	b.Inputs.Schema = slices.DeleteFunc(b.Inputs.Schema, func(statement sqltext.Statement) bool {
		ids, read := findings[statement.File]
		if !read && !merged[statement.File] {
			path := statement.File
			if !filepath.IsAbs(path) {
				path = filepath.Join(b.Config.Root, path)
			}
			text, _ := os.ReadFile(path) // It has just been read once.
			ids = generate.Findings(string(text))
			findings[statement.File] = ids
		}
		if statement.Line >= len(ids) || ids[statement.Line] == "" {
			return false
		}
		b.written[ids[statement.Line]] = append(b.written[ids[statement.Line]], statement)
		return true
	})
	b.Config.Allow = slices.Concat(b.Config.Allow, slices.Sorted(maps.Keys(b.written)))
}

// Reconcile marks a finding as not checked if its migration file has been edited since generate wrote it.
func (b *Branch) Reconcile(report *Report) {
	for _, id := range slices.Sorted(maps.Keys(b.written)) {
		i := slices.IndexFunc(report.Findings, func(proof *Proof) bool { return proof.ID == id })
		if i < 0 {
			report.LeftOut = append(report.LeftOut, sqltext.Skipped{
				Position: b.written[id][0].Position,
				Reason:   "it was written for " + id + ", which the workload no longer calls for",
			})
			continue
		}
		proof := report.Findings[i]
		if edited := edited(b.written[id], proof.Finding); edited != nil && proof.Verdict == Proven {
			proof.Verdict = NotChecked
			proof.Why = edited.String() + " is not the SQL that was measured: " +
				"delete the file and run generate again"
		}
	}
}

// edited returns the place of the first written statement that is not among a finding's steps.
func edited(written []sqltext.Statement, finding pipeline.Finding) *sqltext.Position {
	var files []sqltext.File
	for _, step := range finding.Steps {
		files = append(files, sqltext.File{Text: step.Up})
	}
	planned := sqltext.Schema(files...)
	for _, statement := range written {
		same := func(other sqltext.Statement) bool { return pack.Carries(statement.Text, other.Text) }
		if !pack.Frames(statement) && !slices.ContainsFunc(planned, same) {
			return &statement.Position
		}
	}
	return nil
}
