package tree

import (
	"reflect"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
)

// Walk calls visit for a node and all nodes below it, parents first. If visit returns false,
// the node's children are skipped. Some children are not wrapped in a Node, such as the
// table of an UPDATE or a branch of a UNION. Walk wraps those in a temporary one.
func Walk(node *pg.Node, visit func(*pg.Node) bool) {
	if node.GetNode() != nil && visit(node) && node.Node != nil {
		walkFields(reflect.ValueOf(node.Node).Elem().Field(0), visit)
	}
}

// Contains reports whether a node or any below it matches.
func Contains(tree *pg.Node, match func(*pg.Node) bool) bool {
	found := false
	Walk(tree, func(node *pg.Node) bool {
		found = found || match(node)
		return !found
	})
	return found
}

// Collect returns the nodes that match, at or below the roots.
func Collect(match func(*pg.Node) bool, roots ...*pg.Node) []*pg.Node {
	var found []*pg.Node
	for _, root := range roots {
		Walk(root, func(node *pg.Node) bool {
			if match(node) {
				found = append(found, node)
			}
			return true
		})
	}
	return found
}

// ColumnRefs returns the column references at or below the roots.
func ColumnRefs(roots ...*pg.Node) []*pg.Node {
	return Collect(func(node *pg.Node) bool { return node.GetColumnRef() != nil }, roots...)
}

// Copy returns a deep copy, which may be changed. Trees that the parser made are shared.
func Copy(node *pg.Node) *pg.Node { return proto.Clone(node).(*pg.Node) }

func walkFields(message reflect.Value, visit func(*pg.Node) bool) {
	if message.IsNil() {
		return
	}
	message = message.Elem()
	for _, index := range childFields(message.Type()) {
		field := message.Field(index)
		if field.IsNil() {
			continue
		}
		if field.Kind() == reflect.Slice {
			for _, child := range *field.Addr().Interface().(*[]*pg.Node) {
				Walk(child, visit)
			}
			continue
		}
		switch child := field.Interface().(type) {
		case *pg.Node:
			Walk(child, visit)
		case *pg.RangeVar:
			Walk(&pg.Node{Node: &pg.Node_RangeVar{RangeVar: child}}, visit)
		case *pg.SelectStmt:
			Walk(&pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: child}}, visit)
		case *pg.TypeName:
			Walk(&pg.Node{Node: &pg.Node_TypeName{TypeName: child}}, visit)
		case *pg.WindowDef:
			Walk(&pg.Node{Node: &pg.Node_WindowDef{WindowDef: child}}, visit)
		case *pg.FuncCall:
			Walk(&pg.Node{Node: &pg.Node_FuncCall{FuncCall: child}}, visit)
		default:
			walkFields(field, visit)
		}
	}
}

var childFieldsByType sync.Map

// childFields lists the fields of a message that hold other messages.
func childFields(message reflect.Type) []int {
	if known, ok := childFieldsByType.Load(message); ok {
		return known.([]int)
	}
	var indexes []int
	for i := range message.NumField() {
		field := message.Field(i)
		if field.IsExported() && (field.Type.Kind() == reflect.Pointer || field.Type == reflect.TypeFor[[]*pg.Node]()) {
			indexes = append(indexes, i)
		}
	}
	childFieldsByType.Store(message, indexes)
	return indexes
}

// Start returns the offset of the first token that the parser located in a tree, or 0 if there is none.
func Start(root *pg.Node) (start int) {
	Walk(root, func(node *pg.Node) bool {
		located, ok := reflect.ValueOf(node.Node).Elem().Field(0).Interface().(interface{ GetLocation() int32 })
		if ok && located.GetLocation() > 0 && (start == 0 || int(located.GetLocation()) < start) {
			start = int(located.GetLocation())
		}
		return true
	})
	return start
}
