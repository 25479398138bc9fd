package sqltext

import (
	"reflect"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/runtime/protoimpl"
)

// layout says where each field of a parse tree's message goes in its Go struct.
// It is worked out on first use, since a run meets few of the 250 kinds.
type layout struct {
	message reflect.Type
	// fields are keyed by their name in JSON.
	fields func() map[string]*field
	// holdsIntegers is set for the messages that treeDecoder.settle looks at.
	holdsIntegers bool
}

type field struct {
	index int
	// choice is the struct that wraps the value, for an arm of a oneof.
	choice reflect.Type
	// cell is a struct of a Node, the choice and the value.
	cell func() reflect.Type
	// child is the layout of a message, or of the messages in a list.
	child *layout
	enum  func() map[string]int64
}

var (
	nodeType     = reflect.TypeFor[pg.Node]()
	layouts      sync.Map
	resultLayout = sync.OnceValue(func() *layout { return layoutOf(reflect.TypeFor[pg.ParseResult]()) })
)

func layoutOf(message reflect.Type) *layout {
	l := &layout{message: message}
	l.fields = sync.OnceValue(l.readFields)
	switch reflect.Zero(reflect.PointerTo(message)).Interface().(type) {
	case *pg.Integer, *pg.A_Const, *pg.TypeName, *pg.ParseResult:
		l.holdsIntegers = true
	}
	shared, _ := layouts.LoadOrStore(message, l)
	return shared.(*layout)
}

func (l *layout) readFields() map[string]*field {
	fields := map[string]*field{}
	for i := range l.message.NumField() {
		declared := l.message.Field(i)
		if declared.Type.Kind() == reflect.Interface {
			info := reflect.New(l.message).Interface().(protoreflect.ProtoMessage).ProtoReflect().Type().(*protoimpl.MessageInfo)
			for _, wrapper := range info.OneofWrappers {
				choice := reflect.TypeOf(wrapper).Elem()
				fields[jsonName(choice.Field(0))] = newField(i, choice, choice.Field(0).Type)
			}
		} else if declared.IsExported() {
			fields[jsonName(declared)] = newField(i, nil, declared.Type)
		}
	}
	return fields
}

func newField(index int, choice, value reflect.Type) *field {
	f := &field{index: index, choice: choice}
	if value.Kind() == reflect.Slice {
		value = value.Elem()
	}
	if value.Kind() == reflect.Pointer {
		f.child = layoutOf(value.Elem())
		f.cell = sync.OnceValue(func() reflect.Type {
			return reflect.StructOf([]reflect.StructField{{Name: "Node", Type: nodeType}, {Name: "Choice", Type: choice}, {Name: "Value", Type: value.Elem()}})
		})
	} else if enum, ok := reflect.Zero(value).Interface().(protoreflect.Enum); ok {
		f.enum = sync.OnceValue(func() map[string]int64 {
			numbers := map[string]int64{}
			values := enum.Descriptor().Values()
			for i := range values.Len() {
				numbers[string(values.Get(i).Name())] = int64(values.Get(i).Number())
			}
			return numbers
		})
	}
	return f
}

// jsonName reads a tag such as `protobuf:"bytes,1,opt,name=range_var,json=RangeVar,proto3"`.
func jsonName(declared reflect.StructField) string {
	_, name, _ := strings.Cut(declared.Tag.Get("protobuf"), "name=")
	if _, explicit, found := strings.Cut(name, ",json="); found {
		name = explicit
	}
	name, _, _ = strings.Cut(name, ",")
	return name
}
