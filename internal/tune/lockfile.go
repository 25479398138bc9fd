package tune

import (
	"cmp"
	"slices"

	"github.com/dustin/go-humanize"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
	"schemagen/internal/lock"
	"schemagen/internal/pipeline"
	indexes "schemagen/patterns/index"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// variantPattern is the pattern under which an index of tune's own is reported.
var variantPattern = indexes.Covering.ID

// newLock returns a lock with no choices yet, for the tables that matter or for all.
func (s *search) newLock(everyTable bool) *lock.Lock {
	l := &lock.Lock{
		Version: lock.Version, Basis: s.lab.Data.Basis(), Allow: s.cfg.Allow, Tables: map[string]string{},
		Counts: s.counts,
	}
	for _, table := range s.lab.Catalog.Tables() {
		if everyTable || s.concerns(table) {
			l.Tables[table.Name.String()] = lock.OfTable(table)
		}
	}
	return l
}

// concerns holds for a table that a statement names or that a candidate is for.
func (s *search) concerns(table *catalog.Table) bool {
	return slices.ContainsFunc(s.all, func(st *statement) bool {
		return table.PartitionOf == nil && slices.Contains(st.tables, table) ||
			slices.ContainsFunc(st.Accesses, func(use *access.Access) bool { return use.Table == table })
	})
}

// unjudged returns the untuned plan's indexes that could not be measured, or were not in time, as far as they fit.
func (s *search) unjudged() []*index {
	var kept []*index
	bytes := s.bytesOf(s.best.indexes)
	for _, x := range s.indexes {
		if x.planned && x.rejected == "" && !s.best.considered[x] && !slices.Contains(s.best.indexes, x) &&
			(!s.limited || !s.canMeasure(x)) && s.fits(bytes+x.bytes) {
			kept, bytes = append(kept, x), bytes+x.bytes
		}
	}
	return kept
}

// formOf returns the text that a statement is to have. With no measurement of it, the untuned plan's stands.
func (s *search) formOf(st *statement) *form {
	unjudged := s.unjudged()
	planned := lists.First(st.forms, func(f *form) bool {
		return f.planned && f.rejected == "" && among(f.needs, slices.Concat(s.best.indexes, unjudged)) &&
			(len(f.trials) == 0 || !s.settled)
	})
	if t := s.best.trials[st]; t != nil && (planned == nil || t.form.isRewrite()) {
		return t.form
	}
	return cmp.Or(planned, st.forms[0])
}

func (s *search) speedupOf(st *statement) float64 {
	if t := s.best.trials[st]; t != nil && t.form == s.formOf(st) {
		return pipeline.Roughly(st.baseline.work / t.work)
	}
	return 0
}

// usersOf returns the statements that read an index of the best set, or that their rewrite came with.
func (s *search) usersOf(x *index) []*statement {
	return filter(s.all, func(st *statement) bool {
		t := s.best.trials[st]
		return t != nil && (slices.Contains(t.uses, x) || slices.Contains(t.form.needs, x))
	})
}

func (s *search) lock() *lock.Lock {
	l := s.newLock(false)
	for _, st := range s.all {
		entry := lock.Query{
			Name: cmp.Or(st.Name, st.File), Fingerprint: lock.OfQuery(st.Runnable), Speedup: s.speedupOf(st),
			ReliesOn: s.reliedOn(st),
		}
		if f := s.formOf(st); f.isRewrite() {
			entry.Rewritten = lock.OfQuery(f.query.Runnable)
			entry.Rewrites = lists.Map(f.findings, func(finding pipeline.Finding) string { return finding.ID })
		}
		l.Queries = append(l.Queries, entry)
	}
	for _, x := range s.best.indexes {
		entry := lockEntry(x, s.usersOf(x))
		entry.Size = humanize.Bytes(uint64(x.bytes))
		for _, st := range s.usersOf(x) {
			entry.Speedup = max(entry.Speedup, s.speedupOf(st))
		}
		l.Indexes = append(l.Indexes, entry)
	}
	for _, x := range s.unjudged() {
		serves := lists.Map(x.serves, func(f *form) *statement { return f.statement })
		l.Indexes = append(l.Indexes, lockEntry(x, serves))
	}
	kept := filter(s.statistics, (*statistic).kept)
	for _, c := range kept {
		l.Findings = append(l.Findings, lock.Finding{ID: c.ID, Title: c.Title, Speedup: pipeline.Roughly(c.speedup)})
	}
	l.Counts = filter(l.Counts, func(count lock.Count) bool {
		return slices.ContainsFunc(kept, func(c *statistic) bool { return c.Table == count.Table })
	})
	l.Sort()
	return l
}

func (c *statistic) kept() bool { return c.speedup > 0 || c.planned && c.rejected == "" }

func lockEntry(x *index, serves []*statement) lock.Index {
	entry := lock.Index{
		Table: x.table.Name.String(), Method: x.spec.Method, Include: x.spec.Include, Where: x.spec.Predicate,
		Keys:    lists.Map(x.spec.Keys, func(key templates.IndexKey) lock.Key { return lock.Key(key) }),
		Pattern: variantPattern,
	}
	for _, st := range serves {
		entry.Serves = lists.With(entry.Serves, lock.OfQuery(st.Runnable))
	}
	// An index that came with a rewrite is built with that. If only the index is kept, it is an ordinary one.
	if x.offer == nil {
		return entry
	}
	if !slices.ContainsFunc(x.offer.Queries, func(query pipeline.Query) bool { return query.MakesRewrite }) {
		entry.Pattern = x.offer.Pattern
	}
	entry.Hazards = without(x.offer.Hazards, []pattern.Hazard{pattern.Marginal})
	for _, change := range x.offer.Changes {
		if extension, installs := change.(templates.Extension); installs {
			entry.Extensions = append(entry.Extensions, extension.Name)
		}
	}
	return entry
}

// reliedOn names the schema's indexes that a statement's plan reads, and that no other could stand in for.
func (s *search) reliedOn(st *statement) (names []string) {
	t := s.best.trials[st]
	for _, table := range st.tables {
		for _, existing := range table.Indexes {
			lead := existing.Keys[0].Column
			read := func(r run) bool { return slices.Contains(r.Indexes, existing.Name) }
			similar := func(other *catalog.Index) bool { return other != existing && other.Keys[0].Column == lead }
			added := func(x *index) bool { return x.table == table && x.spec.Keys[0].Column == lead }
			if t != nil && existing.Constraint == nil && slices.ContainsFunc(t.runs, read) &&
				!slices.ContainsFunc(table.Indexes, similar) && !slices.ContainsFunc(s.best.indexes, added) {
				names = append(names, existing.Name)
			}
		}
	}
	slices.Sort(names)
	return names
}
