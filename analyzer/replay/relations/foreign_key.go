package relations

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

var referentialActions = map[string]string{
	"a": "no action", "r": "restrict", "c": "cascade", "n": "set null", "d": "set default",
}

func addForeignKey(s *session.Session, table *catalog.Table, d declared, mayBeInvalid bool) {
	requireFreeConstraintName(table, d.Conname)
	requireColumns(table, d.columns)
	key := &catalog.Constraint{
		Name: d.Conname, Kind: catalog.ForeignKey, Table: table, Columns: d.columns,
		ReferencedColumns: tree.Words(d.PkAttrs),
		OnDelete:          referentialActions[d.FkDelAction], OnUpdate: referentialActions[d.FkUpdAction],
		MatchFull: d.FkMatchtype == "f", SetColumns: tree.Words(d.FkDelSetCols),
		Deferrable: d.deferrable, InitiallyDeferred: d.initiallyDeferred,
		NotValid:    d.SkipValidation && mayBeInvalid || liftedClauses(s, d.Constraint).NotEnforced,
		NotEnforced: liftedClauses(s, d.Constraint).NotEnforced, Temporal: isTemporal(s, d.Constraint),
	}
	if key.Name == "" {
		key.Name = ChooseName(table.Name, key.Columns, "fkey", s.ConstraintExists)
	}
	target := catalog.RelationName(d.Pktable)
	key.References = s.Lookup().Table(target)
	if key.References == nil || len(d.PkAttrs) == 0 && key.References.PrimaryKey() == nil {
		s.Waiting = append(s.Waiting,
			session.WaitingKey{Key: key, Target: target, Path: s.Path, Statement: s.Statement})
		return
	}
	completeForeignKey(s, key)
}

func completeForeignKey(s *session.Session, key *catalog.Constraint) {
	if key.ReferencedColumns == nil {
		primary := key.References.PrimaryKey()
		if primary == nil {
			session.Fail(session.UndefinedObject, "referenced table %q has no primary key", key.References.Name)
		}
		key.ReferencedColumns = slices.Clone(primary.Columns)
		key.Target = primary.Index
	} else {
		requireColumns(key.References, key.ReferencedColumns)
		key.Target = lists.First(key.References.Indexes,
			func(index *catalog.Index) bool { return index.CanBeReferenced(key.ReferencedColumns) })
	}
	linkForeignKey(s, key)
	for _, partition := range key.Table.Partitions {
		giveForeignKeyTo(s, key, partition)
	}
}

func linkForeignKey(s *session.Session, key *catalog.Constraint) {
	s.Add(key)
	catalog.UseColumns(key, key.Table, key.Columns)
	catalog.UseColumns(key, key.Table, key.SetColumns)
	catalog.UseColumns(key, key.References, key.ReferencedColumns)
	key.References.UsedBy(key, nil)
	if key.Target != nil {
		key.Target.UsedBy(key, nil)
	}
}

// giveForeignKeyTo attaches a partition's matching foreign key to the parent's, or creates a copy.
func giveForeignKeyTo(s *session.Session, key *catalog.Constraint, partition *catalog.Table) {
	if own := lists.First(partition.Constraints,
		func(own *catalog.Constraint) bool { return own.Parent == nil && sameReference(own, key) }); own != nil {
		own.Parent = key
		return
	}
	copied := key.CopyFor(partition)
	if partition.Constraint(key.Name) != nil {
		copied.Name = ChooseName(partition.Name, key.Columns, "fkey", s.ConstraintExists)
	}
	linkForeignKey(s, copied)
	for _, below := range partition.Partitions {
		giveForeignKeyTo(s, copied, below)
	}
}

func sameReference(c *catalog.Constraint, other *catalog.Constraint) bool {
	return c.Kind == catalog.ForeignKey && c.References == other.References && !c.NotValid &&
		slices.Equal(c.Columns, other.Columns) && slices.Equal(c.ReferencedColumns, other.ReferencedColumns) &&
		c.OnDelete == other.OnDelete && c.OnUpdate == other.OnUpdate && c.MatchFull == other.MatchFull &&
		c.Deferrable == other.Deferrable && c.InitiallyDeferred == other.InitiallyDeferred
}

func forgetWaitingKey(s *session.Session, table *catalog.Table, name string) bool {
	before := len(s.Waiting)
	s.Waiting = slices.DeleteFunc(s.Waiting,
		func(w session.WaitingKey) bool { return w.Key.Table == table && w.Key.Name == name })
	return len(s.Waiting) < before
}

// ResolveWaitingKeys adds the foreign keys that were declared before the table that they reference.
func ResolveWaitingKeys(s *session.Session) {
	for _, w := range s.Waiting {
		if w.Key.Table.Dropped {
			continue
		}
		s.Statement, s.Path, s.Subject = w.Statement, w.Path, w.Key.Table
		problem := session.Catch(func() {
			if w.Key.References = s.Lookup().Table(w.Target); w.Key.References == nil {
				session.Fail(session.UndefinedTable,
					"foreign key %q points at %q, which the schema files do not create", w.Key.Name, w.Target.Written())
			}
			requireColumns(w.Key.Table, w.Key.Columns)
			completeForeignKey(s, w.Key)
		})
		if problem != nil {
			s.Report(problem)
		}
	}
	s.Waiting = nil
}

func addConstraints(s *session.Session, table *catalog.Table, constraints []declared, only bool) {
	for _, d := range constraints {
		switch d.Contype {
		case pg.ConstrType_CONSTR_CHECK:
			addCheck(s, table, d, only)
		case pg.ConstrType_CONSTR_FOREIGN:
			addForeignKey(s, table, d, true)
		}
	}
}
