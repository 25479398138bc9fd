package sqltext

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// parseTree gives what pg.Parse gives, several times faster: the C parser writes JSON far more
// quickly than protobuf. Where the JSON does not tell all, protobuf is used after all.
func parseTree(sql string) (*pg.ParseResult, error) {
	text, err := pg.ParseToJSON(sql)
	if err != nil {
		return nil, err
	}
	tree := &pg.ParseResult{}
	names := sharedNames.Get().(map[string]*pg.Node)
	defer sharedNames.Put(names)
	d := treeDecoder{rest: text, sql: sql, names: names}
	if d.message(reflect.ValueOf(tree).Elem(), resultLayout()); d.unsure {
		return pg.Parse(sql)
	}
	return tree, nil
}

// treeDecoder reads the parser's JSON, which has no blanks.
type treeDecoder struct {
	rest, sql string
	unsure    bool
	names     map[string]*pg.Node
	// untold is an integer that the JSON left out, as it does with 0 and all below.
	untold *pg.Integer
}

func (d *treeDecoder) message(message reflect.Value, l *layout) {
	fields := l.fields()
	for d.rest = d.rest[1:]; !d.unsure && d.more('}'); {
		name := d.until('"', 1)
		d.rest = d.rest[len(`":`):]
		f := fields[name]
		if f == nil {
			d.unsure = true
			return
		}
		target := message.Field(f.index)
		if f.choice != nil {
			choice := reflect.New(f.choice)
			target.Set(choice)
			target = choice.Elem().Field(0)
		}
		d.value(target, f)
	}
	if l.holdsIntegers {
		d.settle(message.Addr().Interface())
	}
}

// node reads {"Kind":{...}} into one allocation, where protobuf makes three.
func (d *treeDecoder) node(l *layout) *pg.Node {
	f := l.fields()[d.until('"', len(`{"`))]
	if f == nil {
		d.unsure = true
		return nil
	}
	cell := reflect.New(f.cell()).Elem()
	node, choice, message := cell.Field(0).Addr().Interface().(*pg.Node), cell.Field(1), cell.Field(2)
	choice.Field(0).Set(message.Addr())
	choose(&node.Node, choice.Addr().Interface())
	d.rest = d.rest[len(`":`):]
	if d.message(message, f.child); !d.unsure {
		d.rest = d.rest[len("}"):]
	}
	return node
}

// choose sets a oneof, whose interface has no exported name. Reflection would check its methods each time.
func choose[Oneof any](oneof *Oneof, choice any) { *oneof = choice.(Oneof) }

func (d *treeDecoder) value(target reflect.Value, f *field) {
	switch kind := target.Kind(); {
	case kind == reflect.Pointer && strings.HasPrefix(d.rest, nameStart):
		*target.Addr().Interface().(**pg.Node) = d.name()
	case kind == reflect.Pointer && f.child.message == nodeType && strings.HasPrefix(d.rest, `{"`):
		*target.Addr().Interface().(**pg.Node) = d.node(f.child)
	case kind == reflect.Pointer && d.rest[0] == '{':
		message := reflect.New(f.child.message)
		target.Set(message)
		d.message(message.Elem(), f.child)
	case kind == reflect.Slice && f.child != nil:
		if nodes, ok := target.Addr().Interface().(*[]*pg.Node); ok {
			decodeList(d, nodes, f)
		} else {
			decodeList(d, target.Addr().Interface().(*[]*pg.RawStmt), f)
		}
	case kind == reflect.String && d.rest[0] == '"':
		target.SetString(strings.Clone(d.text())) // A copy, so that the tree does not keep the JSON in memory.
	case f.enum != nil:
		target.SetInt(f.enum()[d.until('"', 1)])
		d.rest = d.rest[1:]
	case kind == reflect.Bool:
		target.SetBool(d.scalar() == "true")
	case kind == reflect.Int32:
		number, err := strconv.ParseInt(d.scalar(), 10, 32)
		target.SetInt(number)
		d.unsure = err != nil
	default:
		d.unsure = true
	}
}

func decodeList[Item any](d *treeDecoder, list *[]*Item, f *field) {
	for d.rest = d.rest[1:]; !d.unsure && d.more(']'); {
		*list = append(*list, nil)
		d.value(reflect.ValueOf(&(*list)[len(*list)-1]).Elem(), f)
	}
	*list = slices.Clip(*list)
}

const nameStart = `{"String":{"sval":"`

// sharedNames lets trees share their String nodes, which have no location and are a third of all nodes.
var sharedNames = sync.Pool{New: func() any { return map[string]*pg.Node{} }}

func (d *treeDecoder) name() *pg.Node {
	d.rest = d.rest[len(nameStart)-1:]
	text := d.text()
	d.rest = d.rest[len("}}"):]
	node := d.names[text]
	if node == nil {
		text = strings.Clone(text)
		node = pg.MakeStrNode(text)
		d.names[text] = node
	}
	return node
}

// settle finds the integers that the JSON left out, in the places where they are common.
func (d *treeDecoder) settle(message any) {
	switch m := message.(type) {
	case *pg.Integer:
		if m.Ival == 0 {
			d.unsure, d.untold = d.unsure || d.untold != nil, m
		}
	case *pg.A_Const:
		if d.untold != nil && d.untold == m.GetIval() && m.Location >= 0 {
			lexer := Lexer{text: d.sql, at: int(m.Location) + 1}
			if number, err := strconv.ParseInt(d.sql[m.Location:lexer.skip(lexer.at, classDigit|classLetter)], 10, 32); err == nil && number <= 0 {
				d.untold.Ival, d.untold = int32(number), nil
			}
		}
	case *pg.TypeName:
		if d.untold != nil && len(m.ArrayBounds) == 1 && d.untold == m.ArrayBounds[0].GetInteger() && m.Location >= 0 {
			// The bound is -1 for "[]" and for ARRAY, and 0 only for "[0]".
			if _, bound, _ := strings.Cut(d.sql[m.Location:], "["); strings.HasPrefix(bound, "]") {
				d.untold.Ival, d.untold = -1, nil
			}
		}
	case *pg.ParseResult:
		d.unsure = d.unsure || d.untold != nil
	}
}

// more steps over a comma, or over the bracket that ends an object or array.
func (d *treeDecoder) more(end byte) bool {
	c := d.rest[0]
	if c == ',' || c == end {
		d.rest = d.rest[1:]
	}
	return c != end
}

// until returns the text from an offset up to a character, and stops at that character.
func (d *treeDecoder) until(c byte, from int) string {
	end := from + strings.IndexByte(d.rest[from:], c)
	text := d.rest[from:end]
	d.rest = d.rest[end:]
	return text
}

func (d *treeDecoder) scalar() string {
	end := 0
	for d.rest[end] != ',' && d.rest[end] != '}' {
		end++
	}
	text := d.rest[:end]
	d.rest = d.rest[end:]
	return text
}

func (d *treeDecoder) text() string {
	end, escaped := 1, false
	for ; d.rest[end] != '"'; end++ {
		if d.rest[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	quoted := d.rest[:end+1]
	d.rest = d.rest[end+1:]
	if !escaped {
		return quoted[1:end]
	}
	text, err := strconv.Unquote(quoted)
	d.unsure = err != nil
	return text
}
