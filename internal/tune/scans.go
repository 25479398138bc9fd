package tune

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
	"schemagen/internal/verify/measure"
)

// scan is what a measured plan did to one table, and what became of the rows.
type scan struct {
	table *catalog.Table
	alias string
	use   *access.Access
	// through holds the candidates that it went through.
	through []*index
	// bound holds the columns that an index narrowed it by, and filtered those that it tested afterwards.
	bound, filtered []string
	// Over all its loops it read some rows and kept some, at some work.
	loops, read, kept, work float64
	joins                   []join
	// sorting is the work of a sort above it, of whose rows a LIMIT wanted only the share topShare.
	sorting, topShare float64
}

// join is a join above a scan that tests its rows after they were read.
type join struct {
	columns []string
	// rows came out of it, and others came from its other side.
	rows, others float64
}

func totalRows(node measure.Node) float64 { return node.Rows * node.Loops }

func workOf(node measure.Node) float64 {
	return float64(node.Buffers()) + node.RowsHandled()/measure.RowsPerPage
}

// partitionAlias matches what EXPLAIN adds to a table's alias for each of its partitions.
var partitionAlias = regexp.MustCompile(`_\d+$`)

// scansOf reads the scans of a plan. Those of one table's partitions count as one.
func (s *search) scansOf(f *form, plan measure.Node) []*scan {
	var scans []*scan
	var visit func(node measure.Node, above []measure.Node)
	visit = func(node measure.Node, above []measure.Node) {
		table := s.lab.Catalog.Table(catalog.Name{Schema: node.Schema, Name: node.Relation})
		if table != nil && strings.HasSuffix(node.Type, "Scan") && node.Loops > 0 {
			sc := s.newScan(table, node, above)
			same := lists.First(scans, func(other *scan) bool {
				return other.table == sc.table && other.alias == sc.alias
			})
			if same != nil {
				same.read, same.kept, same.work = same.read+sc.read, same.kept+sc.kept, same.work+sc.work
			} else if sc.use = likeliestUse(f.query, sc); sc.use != nil {
				scans = append(scans, sc)
			}
		}
		for _, child := range node.Children {
			visit(child, append(slices.Clip(above), node))
		}
	}
	visit(plan, nil)
	return scans
}

func (s *search) newScan(table *catalog.Table, node measure.Node, above []measure.Node) *scan {
	sc := &scan{
		table: table.Root(), alias: node.Alias, loops: node.Loops, kept: totalRows(node), topShare: 1,
		bound:    columnsOf(node.Alias, node.IndexCondition+" "+node.RecheckCondition),
		filtered: columnsOf(node.Alias, node.Filter),
	}
	if table.PartitionOf != nil {
		sc.alias = partitionAlias.ReplaceAllString(node.Alias, "")
	}
	if node.Parallel {
		sc.loops = 1
	}
	// What runs for each of its rows is not the scan's own work.
	own := node
	own.Children = nil
	sc.read, sc.work = sc.kept+(node.Filtered+node.Rechecked)*node.Loops, workOf(own)
	for _, child := range node.Children {
		if strings.HasPrefix(child.Type, "Bitmap") {
			own.Children = append(own.Children, child)
		} else {
			sc.work -= float64(child.Buffers())
		}
	}
	sc.through = s.candidatesAmong(own.Indexes())
	below := node
	for i, parent := range slices.Backward(above) {
		conditions := parent.HashCondition + " " + parent.MergeCondition + " " + parent.JoinFilter
		if columns := columnsOf(sc.alias, conditions); len(columns) > 0 {
			j := join{columns: columns, rows: totalRows(parent)}
			for _, side := range parent.Children {
				if side.Shape() != below.Shape() {
					j.others = totalRows(side)
				}
			}
			sc.joins = append(sc.joins, j)
		}
		limit := slices.IndexFunc(above[:i], func(node measure.Node) bool { return node.Type == "Limit" })
		if strings.HasSuffix(parent.Type, "Sort") && limit >= 0 && sc.sorting == 0 {
			sc.sorting, sc.topShare = workOf(parent), min(1, totalRows(above[limit])/max(1, totalRows(below)))
		}
		below = parent
	}
	return sc
}

// columnsOf returns the columns of one table that a condition of EXPLAIN VERBOSE names.
func columnsOf(alias, condition string) []string {
	var columns []string
	tokens := sqltext.Tokens(condition)
	for i := 2; i < len(tokens); i++ {
		if tokens[i-1].Text == "." && tokens[i].IsName() && tokens[i-2].IsName() && tokens[i-2].Name() == alias {
			columns = lists.With(columns, tokens[i].Name())
		}
	}
	return columns
}

// likeliestUse returns the access whose conditions are most like the scan's, since a query may use a table twice.
func likeliestUse(query *access.Query, sc *scan) *access.Access {
	uses := filter(query.Accesses, func(use *access.Access) bool {
		return use.Table.Root() == sc.table && use.Action != access.Insert
	})
	if len(uses) == 0 {
		return nil
	}
	named := slices.Concat(sc.bound, sc.filtered)
	for _, j := range sc.joins {
		named = append(named, j.columns...)
	}
	unlikeness := func(use *access.Access) int {
		var tested []string
		for _, c := range use.Conditions {
			tested = lists.With(tested, c.Operand.Columns...)
		}
		return len(without(tested, named)) + len(without(named, use.Reads))
	}
	return slices.MinFunc(uses, func(a, b *access.Access) int { return cmp.Compare(unlikeness(a), unlikeness(b)) })
}

func without[T comparable](items, others []T) []T {
	return filter(items, func(item T) bool { return !slices.Contains(others, item) })
}

func among[T comparable](items, others []T) bool {
	return lists.All(items, func(item T) bool { return slices.Contains(others, item) })
}

// misestimates reports whether the planner was badly wrong about the rows of some node.
func (t *trial) misestimates() bool {
	const factor, fewestRows = 5, 50
	for _, r := range t.runs {
		for node := range r.Plan.All() {
			low, high := min(node.Rows, node.EstimatedRows), max(node.Rows, node.EstimatedRows)
			if high*node.Loops >= fewestRows && high >= factor*max(1, low) {
				return true
			}
		}
	}
	return t.timedOut
}
