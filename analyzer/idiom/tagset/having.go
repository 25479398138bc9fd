package tagset

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/tree"
)

// having reads a HAVING that asks for all of the listed tags.
func (b *scanned) having(s selection, clause *pg.Node) selection {
	count, op, n := tree.Compared(clause, func(node *pg.Node) bool { return tree.PlainCall(node, "count") != nil })
	if !s.found() || s.Tag.Type.Array || count == nil || !b.countsTags(count.GetFuncCall(), s) || !b.isNumber(n) {
		return selection{}
	}
	size, sized := s.any.size()
	wanted, constant := tree.Integer(n)
	whole := sized && constant && wanted == size || isLengthOf(n, s.any)
	if sized && constant && !whole || op != "=" && (op != ">=" || !whole) {
		return selection{}
	}
	s.all, s.any, s.combined = s.any, list{}, true
	if !whole || !areDistinctConstants(s.all, s.TextTags()) {
		s.matching = n
	}
	return s
}

// countsTags reports whether a count counts each of an id's listed tags once.
func (b *scanned) countsTags(count *pg.FuncCall, s selection) bool {
	if count.AggStar || len(count.Args) != 1 {
		return count.AggStar && s.Unique()
	}
	argument := count.Args[0]
	if _, constant := tree.Integer(argument); constant || b.isID(argument) {
		return !count.AggDistinct && s.Unique()
	}
	tag := b.column(argument, b.access) == s.Tag
	if b.names != nil && !tag {
		name := b.column(argument, b.names)
		tag = name != nil && name.NotNull && b.names.Table.IsUnique(name.Name)
	}
	return tag && (count.AggDistinct || s.Unique())
}

func isLengthOf(n *pg.Node, tags list) bool {
	call := tree.PlainCall(n, "cardinality", "array_length")
	if call == nil || len(call.Args) == 0 || len(tags.items) > 0 || len(tags.arrays) != 1 {
		return false
	}
	number := tree.Uncast(call.Args[0]).GetParamRef().GetNumber()
	return number > 0 && number == tree.Uncast(tags.arrays[0]).GetParamRef().GetNumber()
}

// areDistinctConstants holds for different numbers, or different strings where tags are text.
func areDistinctConstants(tags list, text bool) bool {
	type constant struct {
		number int
		text   string
	}
	seen := map[constant]bool{}
	for _, item := range tags.items {
		number, isNumber := tree.Integer(item)
		word := item.GetAConst().GetSval()
		value := constant{number, word.GetSval()}
		if !isNumber && (word == nil || !text) || seen[value] {
			return false
		}
		seen[value] = true
	}
	return len(tags.arrays) == 0
}
