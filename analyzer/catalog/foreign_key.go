package catalog

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

var referentialActions = map[string]string{
	"a": "no action", "r": "restrict", "c": "cascade", "n": "set null", "d": "set default",
}

// waitingKey is a foreign key to a table that the files have not made yet. Hand-written
// files are often in no order, so it is tried again at the end.
type waitingKey struct {
	key       *Constraint
	target    Name
	path      []string
	statement sqltext.Statement
}

func (r *replay) addForeignKey(table *Table, d declared, mayBeInvalid bool) {
	table.requireFreeConstraintName(d.Conname)
	table.requireColumns(d.columns)
	key := &Constraint{
		Name: d.Conname, Kind: ForeignKey, Table: table, Columns: d.columns, ReferencedColumns: tree.Words(d.PkAttrs),
		OnDelete: referentialActions[d.FkDelAction], OnUpdate: referentialActions[d.FkUpdAction],
		MatchFull: d.FkMatchtype == "f", SetColumns: tree.Words(d.FkDelSetCols),
		Deferrable: d.deferrable, InitiallyDeferred: d.initiallyDeferred,
		NotValid:    d.SkipValidation && mayBeInvalid || r.clauses(d.Constraint).NotEnforced,
		NotEnforced: r.clauses(d.Constraint).NotEnforced, Temporal: r.isTemporal(d.Constraint),
	}
	if key.Name == "" {
		key.Name = chooseName(table.Name, key.Columns, "fkey", r.constraintExists)
	}
	target := relationName(d.Pktable)
	if key.References = lookUp(r, r.tables, target); key.References == nil || len(d.PkAttrs) == 0 && key.References.PrimaryKey() == nil {
		r.waiting = append(r.waiting, waitingKey{key, target, r.path, r.statement})
		return
	}
	r.completeForeignKey(key)
}

func (r *replay) completeForeignKey(key *Constraint) {
	if key.ReferencedColumns == nil {
		primary := key.References.PrimaryKey()
		if primary == nil {
			fail(undefinedObject, "referenced table %q has no primary key", key.References.Name.String())
		}
		key.ReferencedColumns = slices.Clone(primary.Columns)
		key.target = primary.Index
	} else {
		key.References.requireColumns(key.ReferencedColumns)
		key.target = first(key.References.Indexes, func(index *Index) bool { return index.identifies(key.ReferencedColumns) })
	}
	r.linkForeignKey(key)
	for _, partition := range key.Table.Partitions {
		r.passForeignKeyDown(key, partition)
	}
}

// identifies reports whether a foreign key to these columns can stand on the index.
func (i *Index) identifies(columns []string) bool {
	if !i.Unique || i.Invalid || i.Predicate != nil || len(i.Keys) != len(columns) || i.Constraint != nil && i.Constraint.Deferrable {
		return false
	}
	return !slices.ContainsFunc(i.Keys, func(key IndexKey) bool { return !slices.Contains(columns, key.Column) })
}

// Target returns the unique index that a foreign key stands on, if the files show one.
func (c *Constraint) Target() *Index { return c.target }

func (r *replay) linkForeignKey(key *Constraint) {
	r.enlist(key)
	useColumns(key, key.Table, key.Columns)
	useColumns(key, key.Table, key.SetColumns)
	useColumns(key, key.References, key.ReferencedColumns)
	key.References.usedBy(key, nil)
	if key.target != nil {
		key.target.usedBy(key, nil)
	}
}

// passForeignKeyDown adopts a partition's equal foreign key, or gives it a copy.
func (r *replay) passForeignKeyDown(key *Constraint, partition *Table) {
	if own := first(partition.Constraints, func(own *Constraint) bool { return own.Parent == nil && own.sameReference(key) }); own != nil {
		own.Parent = key
		return
	}
	copied := *key
	copied.linked, copied.Table, copied.Parent, copied.Comment = linked{}, partition, key, ""
	copied.Columns, copied.SetColumns = slices.Clone(key.Columns), slices.Clone(key.SetColumns)
	copied.ReferencedColumns = slices.Clone(key.ReferencedColumns)
	if partition.Constraint(key.Name) != nil {
		copied.Name = chooseName(partition.Name, key.Columns, "fkey", r.constraintExists)
	}
	r.linkForeignKey(&copied)
	for _, below := range partition.Partitions {
		r.passForeignKeyDown(&copied, below)
	}
}

func (c *Constraint) sameReference(other *Constraint) bool {
	return c.Kind == ForeignKey && c.References == other.References && !c.NotValid &&
		slices.Equal(c.Columns, other.Columns) && slices.Equal(c.ReferencedColumns, other.ReferencedColumns) &&
		c.OnDelete == other.OnDelete && c.OnUpdate == other.OnUpdate && c.MatchFull == other.MatchFull &&
		c.Deferrable == other.Deferrable && c.InitiallyDeferred == other.InitiallyDeferred
}

func (r *replay) forgetWaitingKey(table *Table, name string) bool {
	before := len(r.waiting)
	r.waiting = slices.DeleteFunc(r.waiting, func(w waitingKey) bool { return w.key.Table == table && w.key.Name == name })
	return len(r.waiting) < before
}

func (r *replay) resolveWaitingKeys() {
	for _, w := range r.waiting {
		if w.key.Table.dropped {
			continue
		}
		r.statement, r.path, r.subject = w.statement, w.path, w.key.Table
		problem := catch(func() {
			if w.key.References = lookUp(r, r.tables, w.target); w.key.References == nil {
				fail(undefinedTable, "foreign key %q points at %q, which the schema files do not create", w.key.Name, w.target.written())
			}
			w.key.Table.requireColumns(w.key.Columns)
			r.completeForeignKey(w.key)
		})
		if problem != nil {
			r.report(problem)
		}
	}
	r.waiting = nil
}

func (r *replay) addConstraints(table *Table, constraints []declared, only bool) {
	for _, d := range constraints {
		switch d.Contype {
		case pg.ConstrType_CONSTR_CHECK:
			r.addCheck(table, d, only)
		case pg.ConstrType_CONSTR_FOREIGN:
			r.addForeignKey(table, d, true)
		}
	}
}
