// Package nearest gives an index to the queries that take the rows closest to a point or a vector.
package nearest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/size"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	// patternID is the pattern that reports these findings.
	patternID = "search-index"
	// rowMS is the time to work out one row's distance.
	rowMS = 0.001
)

var (
	// metrics name pgvector's operator classes.
	metrics = map[string]string{"<->": "l2", "<=>": "cosine", "<#>": "ip", "<+>": "l1"}
	// maxDimensions is the most that an HNSW index takes of each type.
	maxDimensions = map[string]int{"vector": 2000, "halfvec": 4000}
)

// Add returns the findings with those for nearest-neighbour queries. One that builds the same index is shared.
func Add(in *pattern.Input, findings []pattern.Finding) []pattern.Finding {
	if !in.HasIndexMethod("gist") {
		return findings
	}
	for _, q := range in.Queries {
		for _, a := range q.Accesses {
			spec, wanted := indexFor(in, q, a)
			if !wanted {
				continue
			}
			i := slices.IndexFunc(findings, func(f pattern.Finding) bool { return builds(f, a.Table, spec) })
			if i < 0 {
				i, findings = len(findings), append(findings, explain(in, q, a, spec))
			}
			if f := &findings[i]; !slices.Contains(f.Queries, pattern.Served{Query: q}) {
				f.Queries = append(f.Queries, pattern.Served{Query: q})
				f.Benefit += cmp.Or(q.TotalMS, q.Calls*in.Sizes.Of(a.Table).Rows*rowMS)
			}
		}
	}
	return findings
}

func indexFor(in *pattern.Input, q *access.Query, a *access.Access) (spec templates.Index, wanted bool) {
	distance := a.Nearest
	if distance == nil || a.Block.Limit == nil || a.Block.Aggregates || q.Ignores(patternID) || q.Quick() ||
		!distance.Indexable && !distance.MayRaise || in.Sizes.Of(a.Table).Class == size.Tiny ||
		a.Table.Kind == catalog.ForeignTable || !in.Catalog.Managed(a.Table).HasIndexMethod("gist") ||
		slices.ContainsFunc(a.Conditions, narrows) {
		return spec, false
	}
	typ := distance.Type()
	spec.Keys = []templates.IndexKey{{Column: distance.Column, Expression: distance.Expression}}
	opclass := ""
	switch {
	case (typ.IsSpatial() || typ.Is("point")) && distance.Operator == "<->":
		spec.Method = "gist"
	case !typ.Is("vector", "halfvec"):
		return spec, false
	default:
		spec.Method, opclass = "hnsw", typ.Base+"_"+metrics[distance.Operator]+"_ops"
		spec.Keys[0].Opclass = in.ExtensionOpclass("vector", opclass)
	}
	if slices.ContainsFunc(a.Table.Indexes, func(x *catalog.Index) bool { return serves(x, distance, opclass) }) {
		return spec, false
	}
	if most := maxDimensions[typ.Base]; most > 0 && (len(typ.Modifiers) == 0 || typ.Modifiers[0] > most) {
		in.Decline(q, fmt.Sprintf("an HNSW index needs a %s with a stated size of at most %d, and %s is %s",
			typ.Base, most, label(distance), typ.SQL))
		return spec, false
	}
	return spec, true
}

// narrows is true for a filter whose own index leaves few rows to sort. A vector index applies filters
// after its search, and would then return too few rows.
func narrows(c access.Condition) bool {
	if c.Optional || c.Predicate != "" || len(c.Values) == 0 || c.Values[0].Kind == access.Joined {
		return false
	}
	return c.Test == access.Equal || c.Test == access.In
}

func serves(index *catalog.Index, distance *access.Distance, opclass string) bool {
	first := index.Keys[0]
	key := access.KeyOperand(index.Table, first)
	if key.Column != distance.Column || key.Expression != distance.Expression {
		return false
	}
	if opclass == "" {
		return index.Method == "gist" || index.Method == "spgist"
	}
	// IVFFlat has a default operator class.
	return index.Method != "btree" && strings.HasSuffix(cmp.Or(first.Opclass, "vector_l2_ops"), opclass)
}

func builds(f pattern.Finding, table *catalog.Table, spec templates.Index) bool {
	return f.Table == table.Name && slices.ContainsFunc(f.Changes, func(change templates.Change) bool {
		build, _ := change.(templates.BuildIndex)
		return build.Method == spec.Method && build.Predicate == "" && slices.Equal(build.Keys, spec.Keys)
	})
}

func label(distance *access.Distance) string { return cmp.Or(distance.Column, distance.Expression) }

func explain(in *pattern.Input, q *access.Query, a *access.Access, spec templates.Index) pattern.Finding {
	change, key := in.BuildIndex(a.Table, spec), label(a.Nearest)
	finding := pattern.Finding{
		Table:   a.Table.Name,
		Subject: "nearest " + key + " " + spec.Keys[0].Opclass,
		Title:   "add " + change.Name,
		Message: fmt.Sprintf("Index %s (%s) with GiST", a.Table.Name, key),
		Reason: fmt.Sprintf("%s takes the nearest rows by %s, and now works out the distance of every row.",
			cmp.Or(q.Name, "The query"), key),
		Cost:    "Each insert, and each update of the column, also writes to the index.",
		Changes: []templates.Change{change},
	}
	if spec.Method == "hnsw" {
		finding.Message = fmt.Sprintf("Index %s (%s %s) with HNSW", a.Table.Name, key, spec.Keys[0].Opclass)
		finding.Cost = "The search becomes approximate: it can miss a near row, skips null vectors, and returns " +
			"at most hnsw.ef_search rows, 40 by default, before any filter. The index is as large as the vectors, " +
			"is slow to build, and makes inserts much slower."
		finding.Hazards = append(finding.Hazards, pattern.ChangesResults)
	}
	if a.Nearest.MayRaise {
		finding.Hazards = append(finding.Hazards, pattern.RejectsValues)
	}
	if table := in.Sizes.Of(a.Table); table.Class == size.Small {
		return finding.HeldAsMarginal(table.Sign)
	}
	return finding
}
