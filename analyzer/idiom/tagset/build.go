package tagset

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/edit"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// writer rewrites one use to call the functions of its layout.
type writer struct {
	*edit.Editor
	Layout
	name Namer
}

// fragment is SQL that includes parts of the query.
type fragment struct {
	sql string
	// first is the number of the first parameter in it, or noParameter.
	first int32
}

const noParameter = math.MaxInt32

func newFragment(sql string, parts ...*pg.Node) fragment {
	f := fragment{sql, noParameter}
	for _, node := range tree.Collect(func(node *pg.Node) bool { return node.GetParamRef() != nil }, parts...) {
		f.first = min(f.first, node.GetParamRef().Number)
	}
	return f
}

func byParameter(a, b fragment) int { return cmp.Compare(a.first, b.first) }

func joined(fragments []fragment, separator string) string {
	return strings.Join(lists.Map(fragments, func(f fragment) string { return f.sql }), separator)
}

func argument(name, sql string, parts ...*pg.Node) fragment {
	return newFragment(name+" => "+sql, parts...)
}

// call passes arguments by name. Those with parameters keep their order in the query, which ? placeholders need.
func (w writer) call(job string, arguments []fragment) string {
	ordered := slices.SortedStableFunc(slices.Values(arguments), byParameter)
	for i := range arguments {
		if arguments[i].first != noParameter {
			arguments[i], ordered = ordered[0], ordered[1:]
		}
	}
	return w.name(job).SQL() + "(" + joined(arguments, ", ") + ")"
}

// tags passes a list as one array. Each untyped value gets the type that the comparison gave it.
func (w writer) tags(name string, tags list) fragment {
	element := w.TagType()
	if w.TextTags() && !w.Tag.Type.Array {
		element = "text"
	}
	items := lists.Map(tags.items, func(item *pg.Node) string {
		switch {
		case item.GetAConst().GetSval() != nil && element == "text":
			return w.Text(item)
		case w.Tag.Type.Array && item.GetParamRef() == nil && element != "bigint":
			return w.value(item) + "::" + element
		}
		return w.typed(item, element)
	})
	var parts []fragment
	if len(items) > 0 {
		parts = append(parts, newFragment("ARRAY["+strings.Join(items, ", ")+"]", tags.items...))
	}
	for _, array := range tags.arrays {
		sql := w.typed(array, element+"[]")
		if array.GetSelectStmt() != nil {
			sql = "ARRAY" + sql
		}
		if slices.Contains(tags.emptyIfNull, array) {
			sql = "COALESCE(" + sql + ", '{}')"
		}
		parts = append(parts, newFragment(sql, array))
	}
	slices.SortStableFunc(parts, byParameter)
	return fragment{name + " => " + joined(parts, " || "), parts[0].first}
}

// value writes a value of a list. A subquery is written by its clauses if it was made from a join.
func (w writer) value(node *pg.Node) string {
	switch query := node.GetSelectStmt(); {
	case query == nil:
		return w.Text(node)
	case w.Has(node):
		return "(" + w.Text(node) + ")"
	default:
		filters := strings.Join(lists.Map(tree.Conjuncts(query.WhereClause), w.Text), " AND ")
		key := query.TargetList[0].GetResTarget().Val
		return fmt.Sprintf("(SELECT %s FROM %s WHERE %s)", w.Text(key), w.List(query.FromClause), filters)
	}
}

// typed casts a parameter, string or NULL, and leaves a value that has a type as it is.
func (w writer) typed(value *pg.Node, sqlType string) string {
	if constant := value.GetAConst(); value.GetParamRef() != nil || constant.GetSval() != nil || constant.GetIsnull() {
		return w.Text(value) + "::" + sqlType
	}
	return w.value(value)
}

// number passes a number. The functions take NULL for no condition, so ifNull stands in for it.
func (w writer) number(name string, value *pg.Node, sqlType string, ifNull int64) fragment {
	if _, constant := tree.Integer(value); constant {
		return argument(name, w.Text(value))
	}
	return argument(name, fmt.Sprintf("COALESCE(%s, %d)", w.typed(value, sqlType), ifNull), value)
}
