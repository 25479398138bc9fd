package synth

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/scratch"
	"schemagen/internal/verify/measure"
)

// parameter is what is known of one of a query's parameters.
type parameter struct {
	scratch.Use
	// access is the use of the table that its value comes from; nil when there is none.
	access *access.Access
	// condition is what it is compared by; an Equal stands in where only a column's name is known.
	condition access.Condition
	value     access.Value

	oid uint32
	// base names the type, or its element type for an array. label is an enum's first.
	base, label string
	array       bool
	// fixed, if set, is the argument of every call, since the server refused others.
	fixed string
}

var undetermined = regexp.MustCompile(`parameter \$(\d+)`)

// describe works out where each of a query's parameters gets its value, and its type.
func describe(ctx context.Context, conn *pgx.Conn, query *access.Query) ([]*parameter, error) {
	var parameters []*parameter
	for _, use := range scratch.Parameters(query.Statement) {
		parameters = append(parameters, &parameter{Use: use})
	}
	for _, use := range query.Accesses {
		for _, condition := range flatten(use.Conditions) {
			bindCondition(parameters, use, condition)
		}
	}
	for _, p := range parameters {
		if p.access == nil && !p.Limit && !p.Offset {
			p.bindByName(query)
		}
	}
	if err := inferTypes(ctx, conn, query.Runnable, parameters); err != nil {
		return nil, err
	}
	for _, p := range parameters {
		if err := conn.QueryRow(ctx, typeSQL, p.oid).Scan(&p.array, &p.base, &p.label); err != nil {
			return nil, err
		}
	}
	return parameters, nil
}

const typeSQL = `
	SELECT t.typcategory = 'A', coalesce(d.typname, e.typname)::text,
	       coalesce((SELECT enumlabel::text FROM pg_enum WHERE enumtypid = e.oid ORDER BY enumsortorder LIMIT 1), '')
	FROM pg_type t JOIN pg_type e ON e.oid = CASE t.typcategory
	  WHEN 'A' THEN coalesce(nullif(t.typelem, 0), t.oid) ELSE t.oid END
	LEFT JOIN pg_type d ON d.oid = e.typbasetype WHERE t.oid = $1`

func bindCondition(parameters []*parameter, use *access.Access, condition access.Condition) {
	for i, value := range condition.Values {
		if value.Parameter == 0 || value.Parameter > len(parameters) || condition.Test == access.Other {
			continue
		}
		if condition.Test == access.RowRange && i < len(condition.Row) {
			condition.Operand = condition.Row[i]
		}
		p := parameters[value.Parameter-1]
		if operandSQL(condition.Operand) != "" &&
			(p.access == nil || condition.Test == access.Equal && p.condition.Test != access.Equal) {
			p.access, p.condition, p.value = use, condition, value
		}
	}
}

// bindByName looks for a column with one of the parameter's names, first in the table that is written.
func (p *parameter) bindByName(query *access.Query) {
	uses := slices.Clone(query.Accesses)
	slices.SortStableFunc(uses, func(a, b *access.Access) int {
		return count(a.Action == access.Read) - count(b.Action == access.Read)
	})
	for _, name := range p.Columns {
		for _, use := range uses {
			if c := use.Table.Column(name); c != nil && c.Generated == nil {
				p.access = use
				p.condition = access.Condition{Test: access.Equal,
					Operand: access.KeyOperand(use.Table, catalog.IndexKey{Column: name})}
				return
			}
		}
	}
}

func operandSQL(operand access.Operand) string {
	if operand.Column != "" {
		return quote.Ident(operand.Column)
	}
	if operand.Expression == "" || strings.Contains(operand.Expression, "$") {
		return ""
	}
	return "(" + operand.Expression + ")"
}

// inferTypes asks the server, and states the types that it cannot work out, as a driver would.
func inferTypes(ctx context.Context, conn *pgx.Conn, sql string, parameters []*parameter) error {
	stated := make([]uint32, len(parameters))
	for {
		description, err := conn.PgConn().Prepare(ctx, "", sql, stated)
		if err == nil {
			for i, p := range parameters {
				p.oid = description.ParamOIDs[i]
			}
			return nil
		}
		// now() - $1 is read as the difference of two times.
		i := slices.IndexFunc(parameters, func(p *parameter) bool { return p.value.Relative && p.oid == 0 })
		if match := undetermined.FindStringSubmatch(measure.Message(err)); match != nil {
			i, _ = strconv.Atoi(match[1])
			i--
		}
		if i < 0 || i >= len(stated) || stated[i] != 0 {
			return err
		}
		if stated[i], err = parameters[i].likelyType(ctx, conn); err != nil {
			return err
		}
		parameters[i].oid = stated[i]
	}
}

func (p *parameter) likelyType(ctx context.Context, conn *pgx.Conn) (oid uint32, err error) {
	if p.value.Relative {
		return pgtype.IntervalOID, nil
	}
	name := cmp.Or(p.condition.Operand.Type().SQL, "text")
	if p.condition.Test == access.In && len(p.condition.Values) == 1 {
		name += "[]"
	}
	err = conn.QueryRow(ctx, "SELECT $1::text::regtype::oid", name).Scan(&oid)
	return oid, err
}

// fits reports whether a value of the parameter's operand can be read as the parameter's type.
func (p *parameter) fits() bool {
	operand := *p.condition.Operand.Type()
	wanted := families[p.base]
	return p.access != nil && !p.value.Relative &&
		(operand.Base == "" || operand.Base == p.base ||
			wanted == texts && (familyOf(operand) != times || p.value.Kind == access.Parameter || p.Stored) ||
			wanted != others && wanted == familyOf(operand) ||
			p.label != "" && familyOf(operand) == texts || p.base == "tsquery")
}

// standIn returns a value for a parameter that no row supplies. draw tells repeated calls apart.
func (p *parameter) standIn(draw int, at place) string {
	purges := p.value.Relative && strings.HasPrefix(p.condition.Operator, "<")
	switch {
	case p.Offset:
		return "0"
	case p.Limit:
		return "20"
	case p.label != "":
		return p.label
	case p.base == "bool":
		return strconv.FormatBool(draw%2 == 1)
	case families[p.base] == texts && draw%wanted == wanted-1:
		// Text is often cast, or joined to a unit.
		return strconv.Itoa(listLength)
	case p.base == "interval" && purges, p.value.Relative && families[p.base] == texts && purges:
		return "355 days"
	case p.base == "interval", p.value.Relative && families[p.base] == texts:
		return "1 day"
	case families[p.base] == numbers:
		return strconv.Itoa(listLength)
	}
	c := newColumn(&catalog.Column{Type: catalog.Type{Base: p.base}}, 0)
	c.from = clock().Add(-year / 100)
	c.to = c.from
	return c.value(at.row, at)
}
