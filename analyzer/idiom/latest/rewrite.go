package latest

import (
	"errors"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/tree"
)

// View is a view of a table's latest rows.
type View struct {
	Name catalog.Name
	// Columns are the table's columns that it shows, in table order.
	Columns []string
	// Tie names a further column that numbers an entity's rows of equal time from 1.
	// It is empty where a key rules ties out.
	Tie string
}

// Rewrite returns the query with the view in place of the table, and whether that was its only use of the table.
func (r Read) Rewrite(view View) (sql string, leavesTable bool, err error) {
	if !printsBack(r.tree) {
		return "", false, errors.New("the query cannot be printed exactly")
	}
	e := newEditor(r.tree)
	e.read, e.view = r, view
	for _, m := range r.matches {
		m.edit(e)
	}
	for _, edit := range e.deferred {
		edit()
	}
	e.keepNames(r.tree)
	if e.err == nil && !slices.Equal(parameters(e.root), parameters(r.tree)) {
		e.err = errors.New("the rewrite would lose a parameter")
	}
	if e.err != nil {
		return "", false, e.err
	}
	sql, err = tree.Deparse(e.root)
	return sql, !tree.Contains(e.root, func(node *pg.Node) bool { return node.GetRangeVar().GetRelname() == r.Table.Name.Name }), err
}

// printsBack guards against the printer's faults, such as a lost pair of parentheses.
func printsBack(root *pg.Node) bool {
	sql, _ := tree.Deparse(root)
	again, err := tree.Parse(sql)
	return err == nil && proto.Equal(withoutLocations(proto.Clone(root)), withoutLocations(again))
}

func withoutLocations(message proto.Message) proto.Message {
	_ = protorange.Range(message.ProtoReflect(), func(path protopath.Values) error {
		if inner, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
			if location := inner.Descriptor().Fields().ByName("location"); location != nil {
				inner.Clear(location)
			}
		}
		return nil
	})
	return message
}

func parameters(root *pg.Node) []int32 {
	var numbers []int32
	for _, node := range tree.Collect(func(node *pg.Node) bool { return node.GetParamRef() != nil }, root) {
		numbers = append(numbers, node.GetParamRef().Number)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}
