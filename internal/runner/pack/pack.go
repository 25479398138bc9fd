// Package pack shares the steps of findings out among as few migrations as a runner can retry safely.
package pack

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
	"schemagen/templates"
)

// Signature precedes a finding's id in the comments of a migration.
const Signature = "Written by schemagen for finding "

// Change is a finding as the writers see it.
type Change struct {
	// Title names the files.
	ID, Title string
	// Header explains the change. Each line is the text of a comment, made safe by templates.Comment.
	Header []string
	Table  catalog.Name
	Steps  []templates.Step
	// Indexes and Tables are those that the steps create. Indexes of the new tables are left out.
	Indexes []*catalog.Index
	Tables  []*catalog.Table
}

// Migration is one transaction, or statements that run outside one.
type Migration struct {
	// Name is the file's name without its version.
	Name   string
	Header []string
	Steps  []Step
	// Indexes are those of the changes that the migration completes.
	Indexes []*catalog.Index
	// Shared is set when the migration is fit to run inside a transaction that other migrations share.
	Shared bool
	// Script builds the migration's indexes ahead of it. Only a shared migration may have one.
	Script Script
}

// Transactional reports whether the steps run in a transaction.
func (m Migration) Transactional() bool { return m.Steps[0].Transactional }

// Rules say what a runner can do.
type Rules struct {
	// Splits is set when the server gets a file one statement at a time.
	Splits bool
	// Resumes is set when a retry starts at the statement that failed.
	Resumes bool
	// Repeats is set when the failure of a later migration can make one that succeeded run again.
	Repeats bool
	// OneTransaction is set when all migrations run in the same transaction.
	OneTransaction bool
	// MayCommit lets a change that cannot share that transaction end it.
	MayCommit bool
	// BlocksWrites allows a plain index build on a table of any size.
	BlocksWrites bool
	// Owner names the part of a project that a table's migrations belong to, where there are several.
	Owner func(catalog.Name) string
	// Dir is the folder of the migrations, as messages should show it.
	Dir       string
	Yugabyte  bool
	Templates *templates.Set
}

// Pack returns the migrations in an order in which any prefix is safe to apply.
func (r Rules) Pack(changes []Change) ([]Migration, error) {
	var migrations []Migration
	for len(changes) > 0 {
		count := slices.IndexFunc(changes, func(c Change) bool { return !r.combines(c) })
		if count < 0 {
			count = len(changes)
		}
		if count == 0 {
			migrations, changes = append(migrations, r.parts(changes[0])...), changes[1:]
			continue
		}
		for _, together := range r.byOwner(changes[:count]) {
			migrations = append(migrations, r.combine(together))
		}
		changes = changes[count:]
	}
	for i := range migrations {
		finish := r.makeRepeatable
		if migrations[i].Shared {
			finish = r.intoTransaction
		}
		if err := finish(&migrations[i]); err != nil {
			return nil, err
		}
	}
	return migrations, nil
}

// combines reports whether all of a change can go into one migration with others.
func (r Rules) combines(c Change) bool {
	if r.OneTransaction {
		return !r.MayCommit || FitOf(c.Steps) == Fits
	}
	steps := c.Parsed()
	return r.Splits && slices.ContainsFunc(steps, Step.builds) &&
		lists.All(steps, func(s Step) bool { return s.builds() && isRepeatable(s.Down) || s.assists() })
}

// byOwner sorts index builds by the owners of their tables. Other changes keep their order.
func (r Rules) byOwner(changes []Change) [][]Change {
	if r.Owner == nil {
		return [][]Change{changes}
	}
	// The first change that needs an extension installs it, so the later ones must stay behind that one.
	movable := !r.OneTransaction
	var groups [][]Change
	for _, c := range changes {
		i := slices.IndexFunc(groups, func(g []Change) bool { return r.Owner(g[0].Table) == r.Owner(c.Table) })
		if last := len(groups) - 1; last >= 0 && r.Owner(groups[last][0].Table) == r.Owner(c.Table) {
			i = last
		} else if !movable {
			i = -1
		}
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], c)
		movable = movable && !slices.ContainsFunc(c.Parsed(), Step.installs)
	}
	return groups
}

// combine makes one migration of whole changes. Where there are several, each is explained above its own steps.
func (r Rules) combine(changes []Change) Migration {
	m := Migration{Name: slug(changes[0].Title), Header: changes[0].Header, Shared: r.OneTransaction}
	for _, c := range changes {
		steps := c.Parsed()
		if len(changes) > 1 {
			steps[0].Comment = c.Header
		}
		m.Steps, m.Indexes = append(m.Steps, steps...), append(m.Indexes, c.Indexes...)
	}
	if len(changes) > 1 {
		m.Name = fmt.Sprintf("%s_and_%d_more", m.Name, len(changes)-1)
		m.Header = []string{fmt.Sprintf("%d changes, each explained above its SQL.", len(changes))}
	}
	if !m.Shared {
		build := m.Steps[slices.IndexFunc(m.Steps, Step.builds)]
		for i := range m.Steps {
			if step := &m.Steps[i]; step.Transactional {
				step.Transactional, step.LockTimeout = false, build.LockTimeout
			}
		}
	}
	return m
}

// parts lays out a change that may need several migrations. The first explains it.
func (r Rules) parts(c Change) []Migration {
	groups := r.group(c.Parsed())
	migrations := make([]Migration, len(groups))
	for i, steps := range groups {
		m := Migration{Name: slug(c.Title), Header: c.Header, Steps: steps}
		if len(groups) > 1 {
			m.Name += fmt.Sprintf("_%d_of_%d", i+1, len(groups))
			part := fmt.Sprintf("This is part %d of %d.", i+1, len(groups))
			m.Header = slices.Concat(c.Header, []string{"", part + " Apply the parts in order."})
			if i > 0 {
				m.Header = []string{Signature + c.ID + ". " + part + " Part 1 explains it."}
			}
		}
		migrations[i] = m
	}
	migrations[len(groups)-1].Indexes = c.Indexes
	return migrations
}

// group packs steps into migrations. A transaction is a migration of its own, so that its locks
// are held no longer than planned. A runner retries a failed migration from its start, so other
// steps share one only when all that runs before the last statement is repeatable, in both directions.
func (r Rules) group(steps []Step) [][]Step {
	mayPrecede := func(first, then string, builds bool) bool {
		return first == "" || then == "" || r.Splits && (builds || isRepeatable(first))
	}
	var groups [][]Step
	for _, step := range steps {
		conflicts := func(earlier Step) bool {
			return earlier.Transactional || !mayPrecede(earlier.Up, step.Up, earlier.builds()) ||
				!mayPrecede(step.Down, earlier.Down, false)
		}
		if last := len(groups) - 1; last >= 0 && !step.Transactional && !slices.ContainsFunc(groups[last], conflicts) {
			groups[last] = append(groups[last], step)
		} else {
			groups = append(groups, []Step{step})
		}
	}
	return groups
}

// makeRepeatable has a migration skip the indexes that an earlier attempt built, and stop at one that it left invalid.
func (r Rules) makeRepeatable(m *Migration) (err error) {
	last := len(m.Steps) - 1
	followed := slices.ContainsFunc(m.Steps[:last], Step.builds)
	if !r.Resumes && (followed || r.Repeats && m.Steps[last].builds()) {
		m.Steps, err = r.skippingBuilt(m.Steps)
	}
	return err
}

func (r Rules) skippingBuilt(steps []Step) ([]Step, error) {
	steps = slices.Clone(steps)
	var check templates.InvalidIndexCheck
	for i := range steps {
		if step := &steps[i]; step.builds() {
			step.Up, step.IfMissing = ifMissing(step.Up), true
			check.Indexes = append(check.Indexes, step.Builds)
		}
	}
	sql, err := r.Templates.Text(check)
	first := Step{Step: templates.Step{Up: sql, LockTimeout: steps[0].LockTimeout}, Table: steps[0].Table}
	return slices.Insert(steps, 0, first), err
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

// slug gives a file name that every runner and file system takes.
func slug(title string) string {
	const maxLength = 70
	name := notInSlug.ReplaceAllString(strings.ToLower(title), "_")
	return cmp.Or(strings.Trim(name[:min(len(name), maxLength)], "_"), "change")
}
