// Package structure tells the constants that are a part of a statement from those that are someone's data.
// A constant is data unless both its place in the statement and its form say otherwise.
package structure

import (
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// Place says which constants are structure where a parameter stands. The zero Place accepts only booleans.
type Place struct {
	// IsKey is set for the key of a JSON field.
	IsKey bool
	// List holds the numbers of all the parameters of the list that this one is in.
	List []int

	forms  []*regexp.Regexp
	labels []map[string]bool
}

const (
	key   = `[A-Za-z_][A-Za-z_-]{0,39}\d?[A-Za-z_-]{0,20}`
	areas = `Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US`
	units = `(?:micro|milli)?seconds?|secs?|min(?:ute)?s?|h(?:ours?)?|` +
		`d(?:ays?)?|w(?:eeks?)?|mon(?:th)?s?|quarter|y(?:ears?)?`
)

// The forms of structure. Each matches a whole constant, as SQL.
var (
	boolean   = form(`true|false`)
	count     = form(`\d{1,6}`)
	zeroOrOne = form(`[01]`)
	jsonKey   = form(`'` + key + `'|'\{ ?` + key + `(?:, ?(?:` + key + `|\d))* ?\}'|\d`)
	config    = form(`'(?:pg_catalog\.|public\.)?[a-z_]{1,40}'`)
	weight    = form(`'[A-D]'`)
	unit      = form(`'(?:` + units + `|epoch|dow|doy|isodow|isoyear|decade|century)'`)
	interval  = form(`'(?:\d{1,4} ?(?:` + units + `) ?){1,3}'`)
	zone      = form(`'(?:[A-Z]{3,4}|(?:` + areas + `)/[A-Za-z_/-]+)'`)
	// separator is a wildcard or what joins two texts.
	separator = form(`'[ %_,.:/|-]{0,3}'`)
	neutral   = form(`0|''|'\{\}'|'\[\]'`)
)

func form(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)^(?:` + pattern + `)$`) }

// Accepts reports whether a constant, or each of a list of constants, is structure here.
func (p Place) Accepts(sql string) bool {
	tokens := sqltext.Tokens(sql)
	for _, token := range tokens {
		matches := func(form *regexp.Regexp) bool { return form.MatchString(token.Text) }
		if !token.Is(",") && !matches(boolean) && !slices.ContainsFunc(p.forms, matches) && !p.isLabel(token) {
			return false
		}
	}
	return len(tokens) > 0
}

// isLabel holds for a constant that the schema lists, and for an array of them.
func (p Place) isLabel(token sqltext.Token) bool {
	value := token.Text
	if token.Kind == sqltext.String {
		value = token.Name()
	} else if token.Kind != sqltext.Number {
		return false
	}
	return slices.ContainsFunc(p.labels, func(labels map[string]bool) bool {
		inner, isArray := strings.CutPrefix(value, "{")
		items := strings.Split(strings.TrimSuffix(inner, "}"), ",")
		return labels[value] ||
			isArray && !slices.ContainsFunc(items, func(item string) bool { return !labels[strings.Trim(item, ` "`)] })
	})
}

// Places describes the places of a statement's parameters, by their numbers.
func Places(statement *pg.Node, labels Labels) map[int]Place {
	f := finder{places: map[int]Place{}, labels: labels}
	tree.Walk(statement, func(node *pg.Node) bool {
		f.visit(node)
		return true
	})
	return f.places
}

type finder struct {
	places map[int]Place
	labels Labels
}

// update changes the place of a node that is a parameter, and those of a list of parameters.
func (f finder) update(node *pg.Node, change func(*Place)) {
	node = tree.Uncast(node)
	if parameter := node.GetParamRef(); parameter != nil {
		place := f.places[int(parameter.Number)]
		change(&place)
		f.places[int(parameter.Number)] = place
	}
	for _, item := range items(node) {
		f.update(item, change)
	}
}

func items(node *pg.Node) []*pg.Node {
	return slices.Concat(node.GetList().GetItems(), node.GetAArrayExpr().GetElements())
}

func (f finder) allow(form *regexp.Regexp, nodes ...*pg.Node) {
	for _, node := range nodes {
		f.update(node, func(p *Place) { p.forms, p.IsKey = append(p.forms, form), p.IsKey || form == jsonKey })
	}
}

// allowLabels accepts what the schema lists for a column.
func (f finder) allowLabels(column string, nodes ...*pg.Node) {
	for _, node := range nodes {
		f.update(node, func(p *Place) { p.labels = append(p.labels, f.labels[column]) })
	}
}

func (f finder) visit(node *pg.Node) {
	switch n := node.Node.(type) {
	case *pg.Node_AExpr:
		f.operator(n.AExpr)
	case *pg.Node_FuncCall:
		f.call(tree.FunctionName(node), n.FuncCall.Args)
	case *pg.Node_AIndices:
		f.allow(jsonKey, n.AIndices.Uidx)
	case *pg.Node_CoalesceExpr:
		f.allow(neutral, n.CoalesceExpr.Args[1:]...)
	case *pg.Node_TypeCast:
		switch tree.LastWord(n.TypeCast.TypeName.GetNames()) {
		case "interval":
			f.allow(interval, n.TypeCast.Arg)
		case "regconfig":
			f.allow(config, n.TypeCast.Arg)
		}
	case *pg.Node_SelectStmt:
		f.allow(count, n.SelectStmt.LimitCount)
		if targets := n.SelectStmt.TargetList; len(targets) == 1 {
			f.allow(zeroOrOne, targets[0].GetResTarget().GetVal())
		}
	case *pg.Node_UpdateStmt:
		for _, target := range n.UpdateStmt.TargetList {
			f.allowLabels(target.GetResTarget().GetName(), target.GetResTarget().GetVal())
		}
	case *pg.Node_InsertStmt:
		for _, row := range n.InsertStmt.SelectStmt.GetSelectStmt().GetValuesLists() {
			for i, value := range items(row)[:min(len(items(row)), len(n.InsertStmt.Cols))] {
				f.allowLabels(n.InsertStmt.Cols[i].GetResTarget().GetName(), value)
			}
		}
	}
}

func (f finder) operator(e *pg.A_Expr) {
	switch tree.LastWord(e.Name) {
	case "->", "->>", "#>", "#>>":
		f.allow(jsonKey, e.Rexpr)
		return
	case "||":
		f.allow(separator, e.Lexpr, e.Rexpr)
		return
	case "+", "-":
		f.allow(interval, e.Rexpr)
		f.allow(zeroOrOne, e.Rexpr)
		return
	}
	for _, sides := range [][2]*pg.Node{{e.Lexpr, e.Rexpr}, {e.Rexpr, e.Lexpr}} {
		operand, value := tree.Uncast(sides[0]), sides[1]
		column := tree.ColumnName(operand)
		if _, stored := f.labels[column]; column != "" && !stored || tree.FunctionName(operand) == "count" {
			// The query computes it, as with the rank of a row.
			f.allow(zeroOrOne, value)
		}
		f.allowLabels(column, value)
		var list []int
		for _, item := range items(tree.Uncast(value)) {
			if parameter := tree.Uncast(item).GetParamRef(); parameter != nil {
				list = append(list, int(parameter.Number))
			}
		}
		if len(list) > 0 {
			f.update(value, func(p *Place) { p.List = list })
		}
	}
}

func (f finder) call(name string, args []*pg.Node) {
	if len(args) == 0 {
		return
	}
	switch name {
	case "count":
		f.allow(zeroOrOne, args[0])
	case "to_tsvector", "to_tsquery", "plainto_tsquery", "phraseto_tsquery", "websearch_to_tsquery":
		if len(args) > 1 {
			f.allow(config, args[0])
		}
	case "setweight":
		f.allow(weight, args[1:]...)
	case "timezone":
		f.allow(zone, args[0])
	case "date_trunc", "date_part", "extract":
		f.allow(unit, args[0])
		f.allow(zone, args[min(2, len(args)):]...)
	case "date_bin", "time_bucket":
		f.allow(interval, args[0])
	case "concat", "concat_ws", "array_to_string", "split_part":
		f.allow(separator, args...)
	case "jsonb_extract_path", "jsonb_extract_path_text", "json_extract_path", "json_extract_path_text":
		f.allow(jsonKey, args[1:]...)
	}
	// An index on left(code, 3) lists the 3.
	f.allowLabels(tree.ColumnName(tree.Uncast(args[0])), args[1:]...)
}
