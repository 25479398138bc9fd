package tune

import (
	"context"
	"math"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/stats"
	"schemagen/internal/lists"
	"schemagen/internal/pipeline"
	"schemagen/internal/verify/measure"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	pageBytes = 8192
	// A B-tree's leaves are filled to this share. An entry has a header and a line pointer. Where entries share a
	// key, each takes only a row's address.
	leafFill, entryOverhead, addressBytes = 0.9, 12, 6.2
	// workPerEntry is what it costs to add an entry to a B-tree: the descent, the dirty page and the WAL.
	workPerEntry = 15
	// An inverted index adds several entries for a row, and BRIN hardly any.
	ginEntries, brinEntries = 5, 0.1
)

// candidate returns the one candidate for an index.
func (s *search) candidate(table *catalog.Table, spec templates.Index) (*index, error) {
	spec = templates.Index{Method: spec.Method, Keys: spec.Keys, Include: spec.Include, Predicate: spec.Predicate}
	body, err := s.lab.Plan.Inputs.Templates.IndexBody(spec)
	if err != nil {
		return nil, err
	}
	x := &index{number: len(s.indexes), table: table, spec: spec, body: body}
	if known := s.byDefinition[x.String()]; known != nil {
		return known, nil
	}
	names := columnNames(table)
	for _, key := range spec.Keys {
		if key.Column != "" {
			x.keys = append(x.keys, []string{key.Column})
		} else {
			x.keys = append(x.keys, pipeline.ColumnsIn(key.Expression, names))
		}
	}
	x.filtered = pipeline.ColumnsIn(spec.Predicate, names)
	s.indexes, s.byDefinition[x.String()] = append(s.indexes, x), x
	return x, nil
}

func columnNames(table *catalog.Table) []string {
	return lists.Map(table.Columns, func(c *catalog.Column) string { return c.Name })
}

// weigh estimates the size and the cost to writes of each new candidate.
func (s *search) weigh(ctx context.Context) {
	for _, x := range s.indexes[s.weighed:] {
		x.share = s.shareOf(ctx, x)
		x.bytes = s.sizeOf(x.table, x.spec, x.share)
		for _, st := range s.statements {
			// What an index saves grows with the table, and what it costs a write hardly does.
			if work := upkeepOf(x, st) * s.scaleOf(x.table); work > 0 {
				x.upkeep = append(x.upkeep, upkeep{st, work})
			}
		}
	}
	s.weighed = len(s.indexes)
}

// shareOf asks the planner what part of a table's rows meet a predicate.
func (s *search) shareOf(ctx context.Context, x *index) float64 {
	if x.spec.Predicate == "" {
		return 1
	}
	sql := "SELECT FROM " + x.table.Name.SQL() + " WHERE " + x.spec.Predicate
	if s.shares[sql] == 0 {
		s.shares[sql] = 1
		if plan, err := (measure.Query{SQL: sql}).Plan(ctx, s.conn); err == nil {
			s.shares[sql] = min(1, max(1, plan.EstimatedRows)/max(1, s.rowsOf(x.table)))
		}
	}
	return s.shares[sql]
}

func (s *search) rowsOf(table *catalog.Table) float64 { return s.stats[table.Name].Rows }

func (s *search) column(table *catalog.Table, name string) stats.Column {
	return s.stats[table.Name].Columns[name]
}

func (s *search) sizeOf(table *catalog.Table, spec templates.Index, share float64) float64 {
	const usualWidth, alignment, rowsPerBRINByte, fewestPages = 16, 8, 300, 2
	rows := s.rowsOf(table) * share
	if spec.Method == "brin" {
		return fewestPages*pageBytes + rows/rowsPerBRINByte
	}
	width, distinct, shared := 0, 1.0, len(spec.Include) == 0
	for _, key := range spec.Keys {
		column := table.Column(key.Column)
		if column == nil {
			width, distinct = width+usualWidth, rows
			continue
		}
		known := s.column(table, key.Column)
		width, distinct = width+known.Width, distinct*max(1, known.Distinct)
		// Equal values of these types can differ in their bytes, so their entries are never shared.
		shared = shared && !column.Type.Is("numeric", "float4", "float8", "jsonb")
	}
	for _, name := range spec.Include {
		width += s.column(table, name).Width
	}
	entry := entryOverhead + math.Ceil(float64(width)/alignment)*alignment
	bytes := rows * entry
	if shared {
		bytes = min(bytes, min(rows, distinct)*entry+rows*addressBytes)
	}
	return fewestPages*pageBytes + bytes/leafFill
}

// upkeepOf is the work that an index adds to a call, from the rows that the call and its triggers wrote.
func upkeepOf(x *index, st *statement) float64 {
	var inserted, updated float64
	for _, r := range st.baseline.runs {
		for _, leaf := range pattern.LocalLeaves(x.table) {
			inserted += float64(r.Tables[leaf.Name].Inserted) / float64(len(st.baseline.runs))
			updated += float64(r.Tables[leaf.Name].Updated) / float64(len(st.baseline.runs))
		}
	}
	own := map[string]float64{"gin": ginEntries, "brin": brinEntries}[x.spec.Method]
	if own == 0 {
		own = 1
	}
	own *= x.share
	entries := (inserted + updated) * own
	for _, use := range st.Accesses {
		if use.Action != access.Update || use.Table.Root() != x.table.Root() ||
			!pipeline.CanBeHOT(x.table, use.Writes) {
			continue
		}
		// A HOT update writes to no index. One that stops being HOT writes to them all.
		entries = inserted * own
		if slices.ContainsFunc(x.columns(), func(column string) bool { return slices.Contains(use.Writes, column) }) {
			return workPerEntry * (entries + updated*(own+float64(len(x.table.Indexes))))
		}
	}
	return workPerEntry * entries
}
