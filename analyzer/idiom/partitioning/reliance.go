package partitioning

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
	"schemagen/analyzer/workload"
	"schemagen/internal/lists"
)

// Reliances returns what the query does that would fail, or give another answer, once the table
// is partitioned by the column. Each is a phrase such as "updates ts".
func Reliances(query *access.Query, table *catalog.Table, column string) []string {
	s := survey{table: table, column: column}
	s.read(query)
	return s.found
}

// TruncatesAlone is the reliance of a statement for which TruncatedAlone returns the table.
const TruncatesAlone = "has TRUNCATE ONLY, which a partitioned table refuses"

// TruncatedAlone returns the tables of a TRUNCATE ONLY, which has no accesses, and which a partitioned table refuses.
func TruncatedAlone(schema *catalog.Catalog, query *access.Query) (tables []*catalog.Table) {
	for _, node := range query.Node.GetTruncateStmt().GetRelations() {
		if name := node.GetRangeVar(); !name.Inh {
			tables = append(tables, schema.Table(catalog.Name{Schema: name.Schemaname, Name: name.Relname}))
		}
	}
	return tables
}

// ViewReliances is Reliances for the query behind a view.
func ViewReliances(schema *catalog.Catalog, view, table *catalog.Table, column string) []string {
	if view.Query == nil {
		return nil
	}
	query := analyze(schema, view.Query.Node)
	if query == nil {
		return nil
	}
	return Reliances(query, table, column)
}

// analyze is nil for no statement, and for one that is not understood.
func analyze(schema *catalog.Catalog, statement *pg.Node) *access.Query {
	if statement != nil {
		queries, _ := access.Analyze(schema, []*workload.Query{{Statement: sqltext.Statement{Node: statement}}})
		if len(queries) > 0 {
			return queries[0]
		}
	}
	return nil
}

type survey struct {
	query  *access.Query
	table  *catalog.Table
	column string
	found  []string
}

func (s *survey) read(query *access.Query) {
	s.query = query
	for _, use := range query.Accesses {
		if use.Table == s.table && use.Action == access.Update && slices.Contains(use.Writes, s.column) {
			s.note("updates " + s.column)
		}
	}
	tree.Walk(query.Node, s.visit)
}

func (s *survey) note(reliance string) {
	if !slices.Contains(s.found, reliance) {
		s.found = append(s.found, reliance)
	}
}

func (s *survey) accessOf(name *pg.RangeVar) *access.Access {
	if use := s.query.AccessOf(name); use != nil && use.Table == s.table {
		return use
	}
	return nil
}

// insertOf returns the access of an insert into the table, which may go through a view.
func (s *survey) insertOf(insert *pg.InsertStmt) *access.Access {
	if s.query.AccessOf(insert.Relation) != nil {
		return s.accessOf(insert.Relation)
	}
	for _, use := range s.query.Accesses {
		if use.Table == s.table && use.Action == access.Insert {
			return use
		}
	}
	return nil
}

// isCalled reports whether the query knows the table by a name.
func (s *survey) isCalled(name string) bool {
	return tree.Contains(s.query.Node, func(node *pg.Node) bool {
		table := node.GetRangeVar()
		return s.accessOf(table) != nil && cmp.Or(table.Alias.GetAliasname(), table.Relname) == name
	})
}

func (s *survey) visit(node *pg.Node) bool {
	switch n := node.Node.(type) {
	case *pg.Node_RangeVar:
		if !n.RangeVar.Inh && s.accessOf(n.RangeVar) != nil {
			s.note("says ONLY, which would find no rows")
		}
	case *pg.Node_ColumnRef:
		fields := n.ColumnRef.Fields
		if name := tree.LastWord(fields); (name == "ctid" || name == "tableoid") &&
			(len(fields) != 2 || s.isCalled(tree.Word(fields[0]))) {
			s.note("uses " + name + ", which means something else across partitions")
		}
	case *pg.Node_InsertStmt:
		if use := s.insertOf(n.InsertStmt); use != nil {
			s.checkConflict(n.InsertStmt, use)
			s.checkReturning(n.InsertStmt)
		}
	case *pg.Node_SelectStmt:
		s.checkGrouping(n.SelectStmt)
	case *pg.Node_CopyStmt:
		if name := n.CopyStmt.Relation; name != nil && s.accessOf(name) != nil {
			s.checkCopy(n.CopyStmt)
		}
	}
	return true
}

func (s *survey) checkCopy(statement *pg.CopyStmt) {
	// pg_dump's own statement is in most logs, and it finds the partitions by itself.
	dumps := statement.Relation.Schemaname != "" && len(statement.Attlist) > 0 && len(statement.Options) == 0 &&
		statement.Filename == ""
	if !statement.IsFrom && !dumps {
		s.note("copies the table out, which then takes COPY (SELECT ...) TO")
	}
	if slices.ContainsFunc(statement.Options, func(option *pg.Node) bool {
		return option.GetDefElem().GetDefname() == "freeze"
	}) {
		s.note("has COPY FREEZE, which a partitioned table refuses")
	}
}

func (s *survey) checkConflict(insert *pg.InsertStmt, use *access.Access) {
	if insert.OnConflictClause == nil {
		return
	}
	target := insert.OnConflictClause.Infer
	for _, index := range s.table.Indexes {
		if index.MustGain(s.column) && arbitrates(index, target, use, s.column) {
			s.note("has ON CONFLICT on " + index.Name + ", which would gain " + s.column)
		}
	}
}

func arbitrates(index *catalog.Index, target *pg.InferClause, insert *access.Access, column string) bool {
	switch {
	case target == nil:
		// A key that a sequence fills never conflicts.
		return !slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool {
			return key.Column != "" && index.Table.Column(key.Column).Sequence != nil &&
				!slices.Contains(insert.Writes, key.Column)
		})
	case target.Conname != "":
		return target.Conname == index.Name
	}
	return len(target.IndexElems) == len(index.Keys) && !slices.Contains(insert.Conflict, column) &&
		!slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool {
			return key.Column != "" && !slices.Contains(insert.Conflict, key.Column)
		})
}

func (s *survey) checkReturning(insert *pg.InsertStmt) {
	for _, result := range insert.ReturningList {
		tree.Walk(result, func(node *pg.Node) bool {
			if ref := node.GetColumnRef(); ref != nil &&
				slices.Contains([]string{"xmin", "xmax", "cmin", "cmax"}, tree.LastWord(ref.Fields)) {
				s.note("returns " + tree.LastWord(ref.Fields) + ", which an insert into a partitioned table cannot")
			}
			return true
		})
	}
}

// checkGrouping finds a GROUP BY that names the primary key and so may select the other columns.
func (s *survey) checkGrouping(selection *pg.SelectStmt) {
	key := s.table.PrimaryKey()
	if key == nil || len(selection.GroupClause) == 0 || slices.Contains(key.Columns, s.column) {
		return
	}
	for use, grouped := range s.groupedColumns(selection) {
		byKey := !slices.ContainsFunc(key.Columns, func(name string) bool { return !slices.Contains(grouped, name) })
		if byKey && !slices.Contains(grouped, s.column) && s.selectsUngrouped(selection, use, grouped) {
			s.note("groups by " + key.Name + " alone, which would gain " + s.column)
		}
	}
}

func (s *survey) groupedColumns(selection *pg.SelectStmt) map[*access.Access][]string {
	grouped := map[*access.Access][]string{}
	info := s.query.Resolve()
	for _, item := range slices.Concat(lists.Map(selection.GroupClause, tree.Elements)...) {
		if use, column := s.query.ColumnOf(info.Key(item).GetColumnRef()); use != nil && use.Table == s.table {
			grouped[use] = append(grouped[use], column)
		}
	}
	return grouped
}

func (s *survey) selectsUngrouped(selection *pg.SelectStmt, use *access.Access, grouped []string) (found bool) {
	for _, item := range slices.Concat(selection.TargetList, selection.SortClause, selection.DistinctClause,
		selection.WindowClause, []*pg.Node{selection.HavingClause}) {
		tree.Walk(item, func(node *pg.Node) bool {
			if ref := node.GetColumnRef(); ref != nil {
				from, column := s.query.ColumnOf(ref)
				wholeRow := tree.LastWord(ref.Fields) == "" || from == nil && s.isCalled(tree.LastWord(ref.Fields))
				found = found || wholeRow || from == use && !slices.Contains(grouped, column)
			}
			call := node.GetFuncCall()
			traits, _ := catalog.BuiltInFunction(tree.LastWord(call.GetFuncname()))
			return call.GetOver() != nil || traits&catalog.Aggregate == 0
		})
	}
	return found
}
