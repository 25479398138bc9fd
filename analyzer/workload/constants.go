package workload

import (
	"slices"
	"strconv"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/structure"
	"schemagen/internal/parallel"
)

const (
	// manyCalls is how many logged calls must have a constant before it is taken for a part of the statement.
	// A JSON key is free text, so it takes more.
	manyCalls, manyKeyCalls = 5, 10
	// nearlyAll is the share of its shape's calls that must have it.
	nearlyAll = 0.9
	// maxKeys is how many statements may differ in one JSON key alone. With more, the key is likely to be data.
	maxKeys = 3
)

// RestoreConstants puts back, in the queries from logs, each constant that is the same in many calls and is
// structure, not data. A query whose calls differ in such constants becomes several.
func (w *Workload) RestoreConstants(schema *catalog.Catalog) {
	if !slices.ContainsFunc(w.Queries, func(q *Query) bool { return len(q.variants) > 0 }) {
		return
	}
	labels := structure.LabelsOf(schema)
	w.Queries = slices.Concat(parallel.Map(w.Queries, func(q *Query) []*Query {
		calls := callsOf(q.variants, nil)
		if calls < manyCalls {
			q.variants = nil
			return []*Query{q}
		}
		var queries []*Query
		for _, v := range structural(q.variants, structure.Places(q.Node, labels)) {
			part := *q
			part.Calls, part.TotalMS, part.variants = q.Calls*v.calls/calls, q.TotalMS*v.calls/calls, nil
			if text := filled(q.Text, v.constants); text != q.Text {
				if statement := sqltext.Recorded([]string{text})[0]; statement.Err == nil {
					statement.Position = q.Position
					part.Statement, part.Samples = statement, unfilled(q.Samples, v.constants)
				}
			}
			queries = append(queries, &part)
		}
		return queries
	})...)
}

// structural returns the variants with only the constants that may be kept.
func structural(variants []variant, places map[int]structure.Place) []variant {
	var kept []variant
	for _, v := range variants {
		// Calls with other JSON keys are other statements.
		peers := slices.DeleteFunc(slices.Clone(variants), func(other variant) bool {
			for hole := range v.constants {
				if places[hole+1].IsKey && other.constants[hole] != v.constants[hole] {
					return true
				}
			}
			return false
		})
		constants := make([]string, len(v.constants))
		for hole, constant := range v.constants {
			place := places[hole+1]
			same := func(other variant) bool { return other.constants[hole] == constant }
			steady := callsOf(peers, same) >= max(manyCalls, nearlyAll*callsOf(peers, nil))
			if place.IsKey {
				steady = callsOf(variants, same) >= manyKeyCalls && distinctIn(variants, hole) <= maxKeys
			}
			if steady && place.Accepts(constant) {
				constants[hole] = constant
			}
		}
		for hole := range constants {
			// A part of a list would say that the list has no other items.
			if slices.ContainsFunc(places[hole+1].List, func(number int) bool { return constants[number-1] == "" }) {
				constants[hole] = ""
			}
		}
		kept = append(kept, variant{constants, v.calls})
	}
	return merged(kept)
}

// filled puts constants in the place of a shape's parameters, and numbers those that are left from 1.
func filled(sql string, constants []string) string {
	var out strings.Builder
	numbers, end := map[int]int{}, 0
	for _, token := range sqltext.Tokens(sql) {
		number, err := strconv.Atoi(token.Text[1:])
		if token.Kind != sqltext.Parameter || err != nil || number < 1 || number > len(constants) {
			continue
		}
		out.WriteString(sql[end:token.Start])
		end = token.End()
		if constant := constants[number-1]; constant != "" {
			out.WriteString(constant)
			continue
		}
		if numbers[number] == 0 {
			numbers[number] = len(numbers) + 1
		}
		out.WriteString("$" + strconv.Itoa(numbers[number]))
	}
	return out.String() + sql[end:]
}
