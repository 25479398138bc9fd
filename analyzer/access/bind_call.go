package access

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
)

func (b *binder) call(s *scope, call *pg.FuncCall) *expr {
	args, variadic := b.exprs(s, call.Args), call.FuncVariadic
	// pg_dump writes the arguments of a variadic function as one array.
	if last := len(args) - 1; variadic && args[last].form == arrayForm {
		args, variadic = append(args[:last], args[last].args...), false
	}
	e := b.resolveCall(qualifiedName(call.Funcname), args)
	if variadic {
		e.traits &^= safe
	}
	modified := call.AggStar || call.AggDistinct || call.AggFilter != nil || len(call.AggOrder) > 0
	if call.Over == nil && !modified && e.traits&aggregate == 0 {
		s.level.returnsSets = s.level.returnsSets || e.traits&returnsSet != 0
		if e.traits&returnsSet != 0 {
			b.setCalls = append(b.setCalls, call)
		} else if e.traits&unlisted != 0 {
			b.unlistedCalls = append(b.unlistedCalls, call)
		}
		return e
	}

	inputs := e.args
	for _, key := range b.sortItems(call.AggOrder, func(node *pg.Node) *expr { return b.expr(s, node) }) {
		inputs = append(inputs, key.expr)
	}
	if call.AggFilter != nil {
		inputs = append(inputs, b.expr(s, call.AggFilter))
	}
	if call.Over == nil {
		e = newExpr(aggregateForm, e.name, e.typ, inputs...)
		s.level.aggregates = append(s.level.aggregates, e)
		b.aggregates = append(b.aggregates, call)
		return e
	}
	w := b.window(s, call.Over, s.namedWindows)
	s.level.windows = append(s.level.windows, w)
	inputs = append(inputs, w.partition...)
	for _, key := range w.order {
		inputs = append(inputs, key.expr)
	}
	return newExpr(windowForm, e.name, e.typ, inputs...)
}

// window binds a definition on top of the earlier named one that it builds on.
func (b *binder) window(s *scope, definition *pg.WindowDef, named []*pg.Node) window {
	var w window
	base := slices.IndexFunc(named, func(node *pg.Node) bool {
		name := node.GetWindowDef().Name
		return name == definition.Refname || name == definition.Name
	})
	// A window's keys cannot use a window themselves.
	s = s.seeing(s.items)
	s.namedWindows = nil
	if base >= 0 {
		w = b.window(s, named[base].GetWindowDef(), named[:base])
	}
	w.partition = append(w.partition, b.exprs(s, definition.PartitionClause)...)
	w.order = append(w.order, b.sortItems(definition.OrderClause, func(node *pg.Node) *expr { return b.expr(s, node) })...)
	return w
}
