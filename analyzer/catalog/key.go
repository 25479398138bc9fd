package catalog

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

var keyKinds = map[pg.ConstrType]ConstraintKind{
	pg.ConstrType_CONSTR_PRIMARY: PrimaryKey, pg.ConstrType_CONSTR_UNIQUE: Unique, pg.ConstrType_CONSTR_EXCLUSION: Exclusion,
}

// addKeys adds the primary key, unique and exclusion constraints among some that were declared
// together. As on the server, the primary key goes first and one that repeats another is left out.
func (r *replay) addKeys(table *Table, constraints []declared, only bool) {
	var indexes []*Index
	keys := ofKind(constraints, pg.ConstrType_CONSTR_PRIMARY)
	for _, d := range append(keys, ofKind(constraints, pg.ConstrType_CONSTR_UNIQUE, pg.ConstrType_CONSTR_EXCLUSION)...) {
		if d.Indexname != "" {
			r.adoptIndex(table, d)
			continue
		}
		index := r.keyIndex(table, d)
		twin := first(indexes, func(other *Index) bool {
			return other.sameAs(index) && other.Constraint.Deferrable == d.deferrable && other.Constraint.InitiallyDeferred == d.initiallyDeferred
		})
		if twin == nil || index.Constraint.Kind == PrimaryKey {
			indexes = append(indexes, index)
		} else {
			twin.Name = cmp.Or(twin.Name, index.Name)
		}
	}
	for _, index := range indexes {
		r.addIndex(index)
		if index.Constraint.Kind == PrimaryKey {
			setNotNull(table, index.Constraint.Columns, only)
			table.fitSplit(index)
		}
		r.settleIndex(index, only)
	}
}

func setNotNull(table *Table, columns []string, only bool) {
	for _, member := range table.familyUnless(only) {
		for _, name := range columns {
			if column := member.Column(name); column != nil {
				column.NotNull = true
			}
		}
	}
}

// keyIndex describes the index behind a constraint.
func (r *replay) keyIndex(table *Table, d declared) *Index {
	index := &Index{
		Name: d.Conname, Table: table, Method: indexMethod(d.AccessMethod, r.Yugabyte), Include: tree.Words(d.Including),
		Unique: d.Contype != pg.ConstrType_CONSTR_EXCLUSION, NullsNotDistinct: d.NullsNotDistinct,
		Options: withOptions(nil, d.Options), Tablespace: d.Indexspace, columnNames: slices.Clone(d.columns),
		Constraint: &Constraint{
			Kind: keyKinds[d.Contype], Deferrable: d.deferrable, InitiallyDeferred: d.initiallyDeferred, Temporal: r.isTemporal(d.Constraint),
		},
	}
	if index.Constraint.Temporal {
		index.Method = "gist"
	}
	if d.WhereClause != nil {
		index.Predicate = &Expr{d.WhereClause}
	}
	index.Keys = tree.Map(d.columns, func(column string) IndexKey { return IndexKey{Column: column} })
	for _, pair := range d.Exclusions {
		parts := pair.GetList().GetItems()
		index.addKey(parts[0].GetIndexElem())
		index.Keys[len(index.Keys)-1].Operator = operatorSQL(objectName(parts[1]))
	}
	index.columnNames = distinctNames(append(index.columnNames, index.Include...))
	r.layOutKey(index, d)
	return index
}

func operatorSQL(name Name) string {
	if name = name.builtIn(); name.Schema == "" {
		return name.Name
	}
	return "OPERATOR(" + optionalSQL([]*pg.Node{pg.MakeStrNode(name.Schema)}) + "." + name.Name + ")"
}

// backConstraint enlists the constraint that an index backs.
func (r *replay) backConstraint(index *Index) {
	constraint := index.Constraint
	constraint.Name, constraint.Table, constraint.Index, constraint.local = index.Name, index.Table, index, true
	for _, key := range index.Keys {
		if key.Column != "" {
			constraint.Columns = append(constraint.Columns, key.Column)
		}
	}
	useColumns(constraint, index.Table, constraint.Columns)
	r.enlist(constraint)
}

// adoptIndex is ADD CONSTRAINT USING INDEX. The index takes the constraint's name.
func (r *replay) adoptIndex(table *Table, d declared) {
	index := r.indexOn(table, d.Indexname)
	if index.Constraint != nil {
		fail(duplicateObject, "index %q already backs a constraint", index.Name)
	}
	name, kind := cmp.Or(d.Conname, index.Name), keyKinds[d.Contype]
	table.requireFreeConstraintName(name)
	table.requireRoomFor(kind)
	if name != index.Name {
		r.renameIndex(index, name)
	}
	index.Constraint = &Constraint{Kind: kind, Deferrable: d.deferrable, InitiallyDeferred: d.initiallyDeferred}
	r.backConstraint(index)
	if kind == PrimaryKey {
		setNotNull(table, index.Constraint.Columns, false)
	}
}

// GroupedIn returns the views that group by all of a primary key, and so may rest on it.
func (c *Constraint) GroupedIn() []*Table {
	return tree.Map((&linked{uses: c.groupedIn}).users(), func(view object) *Table { return view.identify().Table })
}

func (t *Table) requireRoomFor(kind ConstraintKind) {
	if kind == PrimaryKey && t.PrimaryKey() != nil {
		fail(invalidDefinition, "multiple primary keys for table %q are not allowed", t.Name.String())
	}
}
