package pack

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/internal/lists"
	"schemagen/templates"
)

// Fit says how a change fares in a transaction that it shares with others.
type Fit int

const (
	// Fits is for a change that is quick, once its indexes have been built.
	Fits Fit = iota
	// HoldsLocks is for a change of several transactions, which would keep the locks of each to the end.
	HoldsLocks
	// MustCommit is for a change with a step that the server refuses in a transaction.
	MustCommit
)

// quickTemplates make only steps that take a moment, apart from their concurrent builds.
var quickTemplates = []string{
	templates.BuildIndex{}.Template(), templates.DropIndex{}.Template(), templates.Extension{}.Template(),
}

// OnlyIndexes reports whether a change does nothing but build and drop indexes.
func (c Change) OnlyIndexes() bool {
	return lists.All(c.Steps, func(s templates.Step) bool { return slices.Contains(quickTemplates, s.Template) })
}

// FitOf judges the steps of one change.
func FitOf(steps []templates.Step) Fit {
	needsCommit := func(sql string) bool { return !concurrent.MatchString(sql) && !isRepeatable(sql) }
	transactions := 0
	for _, step := range steps {
		switch {
		case !step.Transactional && (needsCommit(step.Up) || needsCommit(step.Down)):
			return MustCommit
		case !slices.Contains(quickTemplates, step.Template) && !analyze.MatchString(step.Up):
			transactions++
		}
	}
	if transactions > 1 {
		return HoldsLocks
	}
	return Fits
}

// Script is a file for psql.
type Script struct {
	Name, Text string
}

// sharedLockTimeout is for steps that were to run outside a transaction, and now take a lock that stalls others.
const sharedLockTimeout = "2s"

// intoTransaction replaces each concurrent statement of a migration, and adds the script that runs the builds.
func (r Rules) intoTransaction(m *Migration) (err error) {
	if m.Script, err = r.script(*m); err != nil {
		return err
	}
	script := path.Join(r.Dir, m.Script.Name)
	if m.Script.Name != "" {
		m.Header = slices.Concat(m.Header, []string{
			"", "No index can be built concurrently in a transaction. On a database with many rows, first run:",
			templates.Comment("  psql -f " + script),
		})
	}
	for i := range m.Steps {
		step := &m.Steps[i]
		if step.Transactional && step.LockTimeout != "" {
			continue
		}
		step.Transactional, step.LockTimeout = true, sharedLockTimeout
		if step.Up, err = r.inTransaction(step.Up, script); err != nil {
			return err
		}
		if step.Down, err = r.inTransaction(step.Down, ""); err != nil {
			return err
		}
	}
	return nil
}

func (r Rules) inTransaction(sql, script string) (string, error) {
	index, table := built(sql)
	if index == (catalog.Name{}) {
		return blocking(sql), nil
	}
	return r.Templates.Text(templates.BuildInTransaction{
		Index: index, Table: table, Statement: blocking(sql), Script: quote.Line(script), AnySize: r.BlocksWrites,
		Yugabyte: r.Yugabyte,
	})
}

// script builds a migration's indexes concurrently. It can be run again after a failure.
func (r Rules) script(m Migration) (Script, error) {
	steps := slices.DeleteFunc(slices.Clone(m.Steps), func(s Step) bool {
		return !s.builds() && (!s.installs() || !s.assists())
	})
	first := slices.IndexFunc(steps, Step.builds)
	if first < 0 {
		return Script{}, nil
	}
	lines := []string{
		"-- Builds the indexes of the migration " + m.Name + " without blocking writes.",
		"-- Run it with psql -f before that migration. It can be run again if it fails.",
		`\set ON_ERROR_STOP on`, steps[first].SetTimeout(),
	}
	steps, err := r.skippingBuilt(steps)
	for _, step := range steps {
		lines = append(lines, step.Up)
	}
	text := strings.Join(lines, "\n") + "\n"
	return Script{Name: fmt.Sprintf("%s_%.4x.psql", m.Name, sha256.Sum256([]byte(text))), Text: text}, err
}
