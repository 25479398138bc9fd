package resolve

import (
	"slices"

	"schemagen/analyzer/catalog"

	pg "github.com/pganalyze/pg_query_go/v5"
)

func (b *binder) call(s *scope, call *pg.FuncCall) *Expr {
	args, variadic := b.exprs(s, call.Args), call.FuncVariadic
	// pg_dump writes the arguments of a variadic function as one array.
	if last := len(args) - 1; variadic && args[last].Form == Array {
		args, variadic = append(args[:last], args[last].Args...), false
	}
	e := b.resolveCall(qualifiedName(call.Funcname), args)
	if variadic {
		e.Traits &^= catalog.Safe | catalog.Immutable
	}
	modified := call.AggStar || call.AggDistinct || call.AggFilter != nil || len(call.AggOrder) > 0
	if call.Over == nil && !modified && e.Traits&catalog.Aggregate == 0 {
		s.level.ReturnsSets = s.level.ReturnsSets || e.Traits&catalog.ReturnsSet != 0
		return e
	}

	inputs := e.Args
	for _, key := range b.sortItems(s, call.AggOrder, b.expr) {
		inputs = append(inputs, key.Expr)
	}
	if call.AggFilter != nil {
		inputs = append(inputs, b.expr(s, call.AggFilter))
	}
	if call.Over == nil {
		e = NewExpr(Aggregate, e.Name, e.Type, inputs...)
		s.level.Aggregates = append(s.level.Aggregates, e)
		return e
	}
	w := b.window(s, call.Over, s.namedWindows)
	s.level.Windows = append(s.level.Windows, w)
	inputs = append(inputs, w.Partition...)
	for _, key := range w.Order {
		inputs = append(inputs, key.Expr)
	}
	return NewExpr(Window, e.Name, e.Type, inputs...)
}

// window resolves a window, together with the earlier named one that it builds on.
func (b *binder) window(s *scope, definition *pg.WindowDef, named []*pg.Node) WindowKeys {
	var w WindowKeys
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
	w.Partition = append(w.Partition, b.exprs(s, definition.PartitionClause)...)
	w.Order = append(w.Order, b.sortItems(s, definition.OrderClause, b.expr)...)
	return w
}
