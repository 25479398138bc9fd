package relations

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

var keyKinds = map[pg.ConstrType]catalog.ConstraintKind{
	pg.ConstrType_CONSTR_PRIMARY: catalog.PrimaryKey, pg.ConstrType_CONSTR_UNIQUE: catalog.Unique,
	pg.ConstrType_CONSTR_EXCLUSION: catalog.Exclusion,
}

// addKeys adds the primary key, unique and exclusion constraints of one statement. As on the
// server, the primary key goes first and duplicates are left out.
func addKeys(s *session.Session, table *catalog.Table, constraints []declared, only bool) {
	var indexes []*catalog.Index
	keys := ofKind(constraints, pg.ConstrType_CONSTR_PRIMARY)
	for _, d := range append(keys,
		ofKind(constraints, pg.ConstrType_CONSTR_UNIQUE, pg.ConstrType_CONSTR_EXCLUSION)...) {
		if d.Indexname != "" {
			addKeyUsingIndex(s, table, d)
			continue
		}
		index := keyIndex(s, table, d)
		duplicate := lists.First(indexes, func(other *catalog.Index) bool {
			return other.SameAs(index) && other.Constraint.Deferrable == d.deferrable &&
				other.Constraint.InitiallyDeferred == d.initiallyDeferred
		})
		if duplicate == nil || index.Constraint.Kind == catalog.PrimaryKey {
			indexes = append(indexes, index)
		} else {
			duplicate.Name = cmp.Or(duplicate.Name, index.Name)
		}
	}
	for _, index := range indexes {
		addIndex(s, index)
		if index.Constraint.Kind == catalog.PrimaryKey {
			setNotNull(table, index.Constraint.Columns, only)
			table.FitSplit(index)
		}
		finishIndex(s, index, only)
	}
}

func setNotNull(table *catalog.Table, columns []string, only bool) {
	for _, member := range table.FamilyUnless(only) {
		for _, name := range columns {
			if column := member.Column(name); column != nil {
				column.NotNull = true
			}
		}
	}
}

// keyIndex builds the index of a constraint, without adding it to the catalog.
func keyIndex(s *session.Session, table *catalog.Table, d declared) *catalog.Index {
	index := &catalog.Index{
		Name: d.Conname, Table: table, Method: indexMethod(d.AccessMethod, s.Yugabyte),
		Include: tree.Words(d.Including),
		Unique:  d.Contype != pg.ConstrType_CONSTR_EXCLUSION, NullsNotDistinct: d.NullsNotDistinct,
		Options: catalog.WithOptions(nil, d.Options), Tablespace: tablespace(s, d.Indexspace),
		ColumnNames: slices.Clone(d.columns),
		Constraint: &catalog.Constraint{
			Kind: keyKinds[d.Contype], Deferrable: d.deferrable, InitiallyDeferred: d.initiallyDeferred,
			Temporal: isTemporal(s, d.Constraint),
		},
	}
	if index.Constraint.Temporal {
		index.Method = "gist"
	}
	if d.WhereClause != nil {
		index.Predicate = &catalog.Expr{Node: d.WhereClause}
	}
	index.Keys = lists.Map(d.columns, func(column string) catalog.IndexKey { return catalog.IndexKey{Column: column} })
	for _, pair := range d.Exclusions {
		parts := pair.GetList().GetItems()
		addKey(index, parts[0].GetIndexElem())
		index.Keys[len(index.Keys)-1].Operator = operatorSQL(catalog.ObjectName(parts[1]))
	}
	index.ColumnNames = catalog.DistinctNames(append(index.ColumnNames, index.Include...))
	shardKey(s, index, d)
	return index
}

func operatorSQL(name catalog.Name) string {
	if name = name.BuiltIn(); name.Schema == "" {
		return name.Name
	}
	return "OPERATOR(" + catalog.OptionalSQL([]*pg.Node{pg.MakeStrNode(name.Schema)}) + "." + name.Name + ")"
}

// addOwningConstraint adds the constraint that owns an index to the catalog.
func addOwningConstraint(s *session.Session, index *catalog.Index) {
	constraint := index.Constraint
	constraint.Name, constraint.Table, constraint.Index, constraint.Local = index.Name, index.Table, index, true
	for _, key := range index.Keys {
		if key.Column != "" {
			constraint.Columns = append(constraint.Columns, key.Column)
		}
	}
	catalog.UseColumns(constraint, index.Table, constraint.Columns)
	s.Add(constraint)
}

// addKeyUsingIndex replays ADD CONSTRAINT USING INDEX. The index takes the constraint's name.
func addKeyUsingIndex(s *session.Session, table *catalog.Table, d declared) {
	index := requireIndexOn(table, d.Indexname)
	if index.Constraint != nil {
		session.Fail(session.DuplicateObject, "index %q already backs a constraint", index.Name)
	}
	name, kind := cmp.Or(d.Conname, index.Name), keyKinds[d.Contype]
	requireFreeConstraintName(table, name)
	refuseSecondPrimaryKey(table, kind)
	if name != index.Name {
		s.MoveIfFree(index, index.Table.Name.Sibling(name))
	}
	index.Constraint = &catalog.Constraint{Kind: kind, Deferrable: d.deferrable, InitiallyDeferred: d.initiallyDeferred}
	addOwningConstraint(s, index)
	if kind == catalog.PrimaryKey {
		setNotNull(table, index.Constraint.Columns, false)
	}
}

func refuseSecondPrimaryKey(t *catalog.Table, kind catalog.ConstraintKind) {
	if kind == catalog.PrimaryKey && t.PrimaryKey() != nil {
		session.Fail(session.InvalidDefinition, "multiple primary keys for table %q are not allowed", t.Name)
	}
}
