package workload

import (
	"cmp"
	"slices"
	"strings"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
	"schemagen/internal/parallel"
)

// origin is the kind of input that a query came from.
type origin int

const (
	// fromFile has all its constants, and weights only if someone stated them.
	fromFile origin = iota
	// fromLog has the constants of each call, but may lack the quick calls.
	fromLog
	// fromExport, as from pg_stat_statements or capture, has counted every call and kept no constant.
	fromExport
)

var typeWords = sqltext.NewKeywords(`interval date time timestamp timestamptz`)

// ShapeKey is equal for statements that differ only in their values, the casts on those, the length of their lists,
// their layout and their letter case. It also returns the constants that stood in the statement, as Shaper does.
func ShapeKey(sql string) (key string, constants []string) {
	var shaper sqltext.Shaper
	var words []string
	shaper.Each(sql, func(shape sqltext.Shape, _ bool) {
		holes, tokens := shaper.Constants(), sqltext.Tokens(shape.SQL())
		for i, token := range tokens {
			if token.Kind == sqltext.Word {
				token.Text = token.Name()
			}
			// pg_stat_statements takes NULL for a constant.
			isNull := token.Is("null") && i > 0 && !tokens[i-1].Is("is", "not")
			if token.Kind == sqltext.Parameter || isNull {
				token.Text = "?"
			}
			if !typeWords.Has(token) || i+1 == len(tokens) || tokens[i+1].Kind != sqltext.Parameter {
				words = append(words, token.Text)
			}
			if n := len(words); n > 2 && words[n-3] == "?" && words[n-2] == "::" {
				words = words[:n-2]
			}
		}
		constants = slices.Clone(holes)
	})
	// An expression in PL/pgSQL is recorded with or without a SELECT.
	key = strings.TrimPrefix(strings.Join(words, " "), "select ")
	return strings.ReplaceAll(key, "in ( ? , ? )", "in ( ? )"), constants
}

// join makes one query of those that several kinds of input have with the same shape. A query file gives it its
// text, or else a log its constants. An export gives it its weights, or else a log.
func (w *Workload) join() {
	if !slices.ContainsFunc(w.Queries, func(q *Query) bool { return q.origin != w.Queries[0].origin }) {
		return
	}
	keys := parallel.Map(w.Queries, func(q *Query) string {
		key, _ := ShapeKey(q.Runnable)
		return key
	})
	groups := map[string]*[3][]*Query{}
	for i, q := range w.Queries {
		if groups[keys[i]] == nil {
			groups[keys[i]] = &[3][]*Query{}
		}
		groups[keys[i]][q.origin] = append(groups[keys[i]][q.origin], q)
	}
	absorbed := map[*Query]bool{}
	for _, group := range groups {
		for _, q := range joinGroup(group[fromFile], group[fromLog], group[fromExport]) {
			absorbed[q] = true
		}
	}
	w.Queries = slices.DeleteFunc(w.Queries, func(q *Query) bool { return absorbed[q] })
}

// joinGroup shares out the recorded weight of one shape, and returns the queries that are left with none of it.
func joinGroup(written, logged, exported []*Query) (absorbed []*Query) {
	if len(written) == 0 && len(logged) == 0 {
		return nil
	}
	total := sum(exported)
	if inLogs := sum(logged); !total.CallsKnown && len(logged) > 0 {
		total.Calls, total.CallsKnown, total.TotalMS = inLogs.Calls, true, inLogs.TotalMS
	} else if total.TotalMS == 0 && len(logged) > 0 {
		total.TotalMS = inLogs.TotalMS / inLogs.Calls * total.Calls
	}
	if !total.CallsKnown && total.TotalMS == 0 {
		return exported
	}
	parts := map[*Query]float64{}
	for _, q := range written {
		q.takeSamples(logged)
	}
	for _, q := range logged {
		if q.variants = giveToWritten(q.variants, written, parts); len(q.variants) == 0 {
			absorbed = append(absorbed, q)
		}
		parts[q] = callsOf(q.variants, nil)
	}
	whole := sum(logged).Calls
	if len(logged) == 0 {
		for _, q := range written {
			parts[q] = max(q.Calls, 1)
			whole += parts[q]
		}
	}
	for q, part := range parts {
		q.Calls, q.CallsKnown, q.TotalMS = total.Calls*part/whole, total.CallsKnown, total.TotalMS*part/whole
		q.Name, q.Ignored = cmp.Or(q.Name, total.Name), lists.With(q.Ignored, total.Ignored...)
	}
	return append(absorbed, exported...)
}

func sum(queries []*Query) (total Query) {
	for _, q := range queries {
		total.Calls += q.Calls
		total.TotalMS += q.TotalMS
		total.CallsKnown = total.CallsKnown || q.CallsKnown
		total.Name, total.Ignored = cmp.Or(total.Name, q.Name), append(total.Ignored, q.Ignored...)
	}
	return total
}

// giveToWritten counts each variant's calls for the written queries that can have made them, and returns the others.
// A query with constants is preferred to one with parameters in their place.
func giveToWritten(variants []variant, written []*Query, parts map[*Query]float64) (rest []variant) {
	constants := lists.Map(written, func(q *Query) []string {
		_, constants := ShapeKey(q.Runnable)
		return constants
	})
	for _, v := range variants {
		var makers []*Query
		best := 0
		for i, q := range written {
			switch count := agreeing(constants[i], v.constants); {
			case count > best:
				makers, best = []*Query{q}, count
			case count == best:
				makers = append(makers, q)
			}
		}
		for _, q := range makers {
			parts[q] += v.calls / float64(len(makers))
		}
		if len(makers) == 0 {
			rest = append(rest, v)
		}
	}
	return rest
}

// agreeing counts a written query's constants, or is -1 unless the logged ones include them in their order.
// The places cannot be compared one by one, since lists and repeated parameters shift them.
func agreeing(written, logged []string) (count int) {
	for _, constant := range written {
		if constant == "" {
			continue
		}
		at := slices.IndexFunc(logged, func(other string) bool {
			return other == constant || constant[0] != '\'' && strings.EqualFold(other, constant)
		})
		if at < 0 {
			return -1
		}
		logged, count = logged[at+1:], count+1
	}
	return count
}
