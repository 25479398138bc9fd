package synth

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/quote"
	"schemagen/internal/verify/measure"
)

// listLength is how many values a list parameter gets.
const listLength = 3

// sampler draws one set of arguments: a row from each table, such that the rows join.
type sampler struct {
	conn       *pgx.Conn
	query      *access.Query
	parameters []*parameter
	draw       int
	// rows holds, for each access, a few values of each expression. The first ones are of one row.
	rows map[*access.Access]map[string][]string
	// filters holds what the drawn row of each access was required to meet.
	filters map[*access.Access][]string
}

func drawArguments(
	ctx context.Context, conn *pgx.Conn, query *access.Query, parameters []*parameter, draw int,
) ([]string, error) {
	s := sampler{conn, query, parameters, draw, map[*access.Access]map[string][]string{}, map[*access.Access][]string{}}
	if _, err := conn.Exec(ctx, fmt.Sprintf("SELECT setseed(%d / 100.0)", draw)); err != nil {
		return nil, err
	}
	for slices.ContainsFunc(parameters, func(p *parameter) bool { return p.fits() && s.rows[p.access] == nil }) {
		s.sample(ctx, s.next())
	}
	arguments := make([]string, len(parameters))
	for i, p := range parameters {
		arguments[i] = s.argument(ctx, p, i)
	}
	return arguments, ctx.Err()
}

// next picks an access that is joined to the rows drawn so far, or else the one with the most parameters.
func (s *sampler) next() *access.Access {
	var best *access.Access
	bestScore := -1
	for _, use := range s.query.Accesses {
		score := 1000 * count(len(s.known(use)) > 0 && use.Join != access.Anti)
		for _, p := range s.parameters {
			score += count(p.access == use && p.fits())
		}
		if s.rows[use] == nil && score > bestScore {
			best, bestScore = use, score
		}
	}
	return best
}

// known returns the conditions that tie an access to the rows drawn so far.
func (s *sampler) known(use *access.Access) []string {
	var conditions []string
	equate := func(expression string, values []string) {
		if expression != "" && len(values) > 0 && values[0] != measure.Null {
			add(&conditions, expression+" = "+quote.Literal(values[0]))
		}
	}
	for _, join := range joins(use) {
		equate(operandSQL(join.Operand), s.rows[join.Values[0].From[0]][quote.Ident(join.Values[0].Column)])
	}
	for _, other := range s.query.Accesses {
		for _, join := range joins(other) {
			if join.Values[0].From[0] == use {
				equate(quote.Ident(join.Values[0].Column), s.rows[other][operandSQL(join.Operand)])
			}
		}
	}
	for _, condition := range use.Conditions {
		if condition.Test == access.Equal && condition.Values[0].Kind == access.Parameter {
			p := s.parameters[condition.Values[0].Parameter-1]
			equate(operandSQL(condition.Operand), s.rows[p.access][operandSQL(p.condition.Operand)])
		}
	}
	return conditions
}

// sample draws rows for an access, and drops conditions until it finds some.
func (s *sampler) sample(ctx context.Context, use *access.Access) {
	var expressions, own []string
	for _, p := range s.parameters {
		if expression := operandSQL(p.condition.Operand); p.access == use && p.fits() {
			add(&expressions, expression)
			if !p.Stored {
				add(&own, expression+" IS NOT NULL")
			}
		}
	}
	for _, name := range use.Reads {
		if c := use.Table.Column(name); c != nil && familyOf(c.Type) != documents && use.Action != access.Insert {
			add(&expressions, quote.Ident(name))
		}
	}
	for _, condition := range use.Conditions {
		if condition.Predicate != "" && !condition.Optional {
			own = append(own, "("+condition.Predicate+")")
		}
	}
	from, order := use.Table.Name.SQL(), "random()"
	deletes := func(a *access.Access) bool { return a.Action == access.Delete }
	if use.Action == access.Insert {
		from = "(" + NewRows(use.Table, 4*listLength, 1) + ") new_rows"
	} else if s.draw >= wanted && slices.ContainsFunc(s.query.Accesses, deletes) {
		// Take the newest rows, since foreign keys often keep older ones from being deleted.
		if measure.Dialect(s.conn).HasHeap() {
			order = "ctid DESC"
		} else if key := use.Table.PrimaryKey(); key != nil {
			order = quote.Ident(key.Columns[0]) + " DESC"
		}
	}
	known := s.known(use)
	if len(s.rows) == 0 {
		known = s.busiest(use)
	}
	s.rows[use] = map[string][]string{}
	for _, filter := range [][]string{slices.Concat(known, own), known, own, nil} {
		rows, err := measure.Fetch(ctx, s.conn, fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT %d",
			strings.Join(expressions, ", "), from, conjunction(filter), order, listLength))
		if err != nil || len(rows.Values) == 0 {
			continue
		}
		for _, row := range rows.Values {
			for i, expression := range expressions {
				s.rows[use][expression] = append(s.rows[use][expression], row[i])
			}
		}
		s.filters[use] = filter
		return
	}
}

// busiest returns, on the second and third draw, a condition for the commonest value of a parameter.
// A plan must be judged on the largest tenant as well as on a usual one.
func (s *sampler) busiest(use *access.Access) []string {
	var looked []string
	for _, p := range s.parameters {
		if p.access == use && p.fits() && !p.Stored &&
			(p.condition.Test == access.Equal || p.condition.Test == access.In) {
			add(&looked, operandSQL(p.condition.Operand))
		}
	}
	if s.draw == 0 || s.draw >= wanted || s.draw > len(looked) {
		return nil
	}
	return []string{fmt.Sprintf("%s = (SELECT mode() WITHIN GROUP (ORDER BY %[1]s) FROM %s)", looked[s.draw-1],
		use.Table.Name.SQL())}
}

func conjunction(conditions []string) string {
	return strings.Join(append([]string{"true"}, conditions...), " AND ")
}

func (s *sampler) argument(ctx context.Context, p *parameter, index int) string {
	if p.fixed != "" {
		return p.fixed
	}
	values := s.rows[p.access][operandSQL(p.condition.Operand)]
	if !p.fits() || len(values) == 0 {
		values = nil
		for i := range listLength {
			values = append(values, p.standIn(s.draw,
				place{random: generator(s.draw), row: (index*draws+s.draw)*listLength + i, rows: 1000}))
		}
		if p.array {
			return arrayOf(values)
		}
		return values[0]
	}
	switch {
	case p.condition.Test == access.Search || p.condition.Test == access.Match:
		return p.searchFor(values[0], s.draw)
	case p.array && !p.condition.Operand.Type().Array:
		return arrayOf(values)
	case p.condition.Test == access.Range:
		return s.bound(ctx, p, values[0])
	case p.condition.Test == access.NotEqual:
		return values[len(values)-1]
	case p.condition.Test == access.In:
		return values[index%len(values)]
	}
	return values[0]
}

// bound makes a range take a hundredth of a table, or a tenth of the rows that equalities leave.
// A page of a sorted list starts anywhere.
func (s *sampler) bound(ctx context.Context, p *parameter, anywhere string) string {
	expression, filter := operandSQL(p.condition.Operand), slices.Clone(s.filters[p.access])
	share, twoSided := 0.01, false
	below := strings.HasPrefix(p.condition.Operator, "<")
	for _, condition := range p.access.Conditions {
		other := operandSQL(condition.Operand)
		if values := s.rows[p.access][other]; condition.Test == access.Equal && len(constants(condition)) == 0 &&
			len(values) > 0 {
			filter, share = append(filter, other+" = "+quote.Literal(values[0])), 0.1
		}
		twoSided = twoSided || condition.Test == access.Range && other == expression &&
			strings.HasPrefix(condition.Operator, "<") != below
	}
	at := 1 - share
	switch order := p.access.Order; {
	case twoSided && !below:
		at = 1 - 2*share
	case twoSided:
	case p.access.Block.Limit != nil && len(order) > 0 && operandSQL(order[0].Operand) == expression:
		return anywhere
	case below:
		at = share
	}
	rows, err := measure.Fetch(ctx, s.conn, fmt.Sprintf(
		"SELECT percentile_disc(%g) WITHIN GROUP (ORDER BY %s) FROM %s WHERE %s",
		at, expression, p.access.Table.Name.SQL(), conjunction(filter)))
	if err != nil || rows.Values[0][0] == measure.Null {
		return anywhere
	}
	return rows.Values[0][0]
}

// searchFor returns a part of a stored value, in the form that the parameter's operator takes.
func (p *parameter) searchFor(stored string, draw int) string {
	operand, operator := p.condition.Operand.Type(), p.condition.Operator
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(stored), &members) == nil && len(members) > 0 {
		key := slices.Sorted(maps.Keys(members))[draw%len(members)]
		switch {
		case operator == "?":
			return key
		case p.array:
			return arrayOf([]string{key})
		}
		return "{" + jsonString(key) + ": " + string(members[key]) + "}"
	}
	words := strings.FieldsFunc(stored, func(r rune) bool { return strings.ContainsRune(` '"{},:%_\`, r) })
	switch {
	case len(words) == 0 || operand.Array && p.array || strings.HasSuffix(operand.Base, "range"):
		return stored
	case p.condition.Test == access.Search || !strings.HasSuffix(operator, "LIKE") ||
		p.condition.Anchored || p.condition.Floating: // The query adds the wildcards itself.
		return words[0]
	case draw%2 == 0:
		return words[0] + "%"
	}
	return "%" + words[len(words)-1] + "%"
}
