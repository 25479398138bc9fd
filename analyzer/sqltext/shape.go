package sqltext

import (
	"bytes"
	"strconv"
	"strings"

	"schemagen/internal/lists"
)

// Shape is a statement that a server ran, without its comments and constants, and with each list
// reduced to two items of the same form. Calls that differ only in their values have the same Shape.
type Shape []byte

// hole marks the place of a value in a Shape.
const hole = 0

// SQL numbers the values as parameters.
func (s Shape) SQL() string {
	var sql []byte
	number := 0
	for _, c := range s {
		if c != hole {
			sql = append(sql, c)
			continue
		}
		number++
		sql = strconv.AppendInt(append(sql, '$'), int64(number), 10)
	}
	return string(sql)
}

// Shaper makes shapes. It reuses its memory, since a log holds millions of statements.
type Shaper struct {
	lexer Lexer
	out   Shape
	// last is the last token taken, and beforeLast the one before it.
	last, beforeLast Token
	groups           []group
	// holes has the parameter number of each hole, or 0 for a constant. holeOf maps a parameter number to its hole.
	holes  []int
	holeOf []int
	// constants has the text of each hole's constant.
	constants []string
	// values has the whole text of each hole's constant or parameter. It may be longer than holes.
	values []string
}

// Values returns the constant or parameter in each hole of the shape that Each is yielding, as SQL.
// The constants are users' data.
func (s *Shaper) Values() []string { return lists.Map(s.values[:len(s.holes)], strings.Clone) }

// MaxConstantBytes is the longest constant, or list of constants, that Constants returns.
const MaxConstantBytes = 200

// Constants returns what stood in each hole of the shape that Each is yielding, as SQL. The last item of a list that
// was reduced also holds those that were dropped, with commas between. It is "" for a parameter, and for a constant
// that is long, signed or in several pieces. The texts are users' data, and are only valid during the call.
func (s *Shaper) Constants() []string { return s.constants }

// group is the state within one pair of brackets.
type group struct {
	// list is set if repeated items may be dropped, ordinals if a bare number refers to an
	// output column, and modifiers if numbers belong to a type.
	list, rows, ordinals, modifiers bool
	items                           int
	// previous and start are the offsets of the previous and current items. holes counts the holes before start.
	previous, start, holes int
}

// Each calls yield with the shape of each statement in text. The shape is only valid during the
// call. If a statement ends inside a quote, whole is false and the shape stops before the quote.
func (s *Shaper) Each(text string, yield func(shape Shape, whole bool)) {
	s.lexer = NewLexer(plainSpaces(text))
	s.reset()
	for {
		switch token := s.lexer.Next(); {
		case token.Kind == Comment:
			s.expandSquashedList(token)
		case token.Kind == End, token.Kind == Unterminated, token.Text == ";":
			if len(s.out) > 0 || token.Kind == Unterminated {
				yield(s.out, token.Kind != Unterminated && len(s.groups) == 1)
			}
			if token.Kind != Symbol {
				return
			}
			s.reset()
		default:
			s.take(token)
			s.beforeLast, s.last = s.last, token
		}
	}
}

func (s *Shaper) reset() {
	s.out, s.holes, s.groups = s.out[:0], s.holes[:0], append(s.groups[:0], group{})
	s.last, s.beforeLast, s.constants = Token{}, Token{}, s.constants[:0]
}

func (s *Shaper) take(token Token) {
	top := &s.groups[len(s.groups)-1]
	switch token.Kind {
	case Word:
		s.word(token, top)
	case Symbol:
		s.symbol(token, top)
	case Parameter:
		s.parameter(token)
	case Number:
		if s.isStructural(token, top) {
			s.write(token)
			return
		}
		if s.last.Is("-", "+") && !endsValue(s.beforeLast) {
			s.out = bytes.TrimSuffix(s.out[:len(s.out)-1], []byte(" "))
			signed := s.last.Text + token.Text
			token.Start, token.Text, s.last = s.last.Start, "", s.beforeLast
			s.value(token, 0)
			s.values[len(s.values)-1] = signed
			return
		}
		s.value(token, 0)
	case String:
		// A constant may go on in the next line.
		if s.last.Kind != String {
			s.value(token, 0)
		} else {
			s.constants[len(s.constants)-1] = ""
		}
	default:
		s.write(token)
	}
}

var (
	endsOrdinals = NewKeywords(`
		limit offset fetch for having window union intersect except returning rows range groups on select from
		where`)
	takesModifiers = NewKeywords(`
		bit char character current_time current_timestamp decimal float halfvec interval localtime localtimestamp
		numeric second time timestamp timestamptz timetz varbit varchar varying vector`)
)

func (s *Shaper) word(token Token, top *group) {
	switch {
	case token.Is("true", "false") && !s.last.Is("is", "on", ".") && (!s.last.Is("not") || !s.beforeLast.Is("is")):
		s.value(token, 0)
		return
	case token.Is("by") && s.last.Is("order", "group"):
		top.ordinals = true
	case token.Is("values"):
		s.write(token)
		*top = group{rows: true, start: len(s.out)}
		return
	case token.Is("select", "with"):
		top.list = false
	}
	top.rows = false
	top.ordinals = top.ordinals && !endsOrdinals.Has(token)
	s.write(token)
}

func (s *Shaper) symbol(token Token, top *group) {
	switch c := token.Text[0]; {
	case c == '(' || c == '[':
		opened := group{
			list:      s.last.Is("in", "array"),
			ordinals:  s.last.Is("on") && s.beforeLast.Is("distinct") || s.last.Is("rollup", "cube"),
			modifiers: s.last.Kind == Word && (s.beforeLast.Is("::") || c == '(' && takesModifiers.Has(s.last)),
		}
		s.write(token)
		opened.start, opened.holes = len(s.out), len(s.holes)
		s.groups = append(s.groups, opened)
	case (c == ')' || c == ']') && len(s.groups) > 1:
		if top.list {
			s.endItem(top)
		}
		s.out = append(s.out, c)
		s.groups = s.groups[:len(s.groups)-1]
		if top = &s.groups[len(s.groups)-1]; top.rows {
			s.endItem(top)
		}
	case c == ',':
		if top.list {
			s.endItem(top)
		}
		s.out = append(s.out, ',')
	case c != hole:
		s.write(token)
	}
}

// endItem drops the item just written if it repeats the previous one and two have been kept.
func (s *Shaper) endItem(g *group) {
	if g.items >= 2 && bytes.Equal(s.out[g.previous:g.start], s.out[g.start:]) {
		s.foldConstants(g)
		s.out, s.holes, s.constants = s.out[:g.start], s.holes[:g.holes], s.constants[:g.holes]
		return
	}
	g.items++
	g.previous, g.start, g.holes = g.start, len(s.out), len(s.holes)
}

// foldConstants adds the constant of the item that is about to be dropped to that of the previous item.
func (s *Shaper) foldConstants(g *group) {
	dropped := s.constants[g.holes:]
	kept := s.constants[g.holes-len(dropped) : g.holes]
	if len(dropped) == 1 && g.list && kept[0] != "" && dropped[0] != "" &&
		len(kept[0])+len(dropped[0]) < MaxConstantBytes {
		kept[0] += ", " + dropped[0]
	} else {
		clear(kept)
	}
}

// expandSquashedList reads PostgreSQL 18's "IN ($1 /*, ... */)" as a list of two.
func (s *Shaper) expandSquashedList(comment Token) {
	top := &s.groups[len(s.groups)-1]
	if comment.Text == "/*, ... */" && top.list && top.items == 0 && len(s.holes) == top.holes+1 {
		item := s.out[top.start:]
		s.endItem(top)
		s.out, s.holes = append(append(s.out, ", "...), item...), append(s.holes, 0)
		s.constants, s.values = append(s.constants, ""), append(s.values[:len(s.holes)-1], s.values[len(s.holes)-2])
	}
}

// isStructural reports whether a number is part of the statement's structure, as in ORDER BY 1 and varchar(20).
func (s *Shaper) isStructural(number Token, top *group) bool {
	if !top.ordinals && !top.modifiers || len(number.Text) > 5 || !s.last.Is("by", ",", "(", "[") {
		return false
	}
	ahead := s.lexer
	next := ahead.Next()
	return next.Kind != Symbol || next.Is(",", ")", "]", ";")
}

// parameter keeps repeated uses of one parameter the same, as in ($1 IS NULL OR a = $1).
func (s *Shaper) parameter(token Token) {
	number, err := strconv.Atoi(token.Text[1:])
	if err != nil || number == 0 || number > maxParameters {
		s.value(token, 0)
		return
	}
	for len(s.holeOf) <= number {
		s.holeOf = append(s.holeOf, 0)
	}
	if at := s.holeOf[number]; at < len(s.holes) && s.holes[at] == number {
		s.space(token)
		s.out = strconv.AppendInt(append(s.out, '$'), int64(at+1), 10)
		return
	}
	s.holeOf[number] = len(s.holes)
	s.value(token, number)
}

func (s *Shaper) value(token Token, parameter int) {
	s.space(token)
	s.values = append(s.values[:len(s.holes)], token.Text)
	s.out, s.holes = append(s.out, hole), append(s.holes, parameter)
	if token.Kind == Parameter || len(token.Text) > MaxConstantBytes {
		token.Text = ""
	}
	s.constants = append(s.constants, token.Text)
}

func (s *Shaper) write(token Token) {
	s.space(token)
	if token.Kind == QuotedName {
		token.Text = strings.ReplaceAll(token.Text, "\x00", "")
	}
	s.out = append(s.out, token.Text...)
}

// space writes one blank for any gap, except after an opening bracket.
func (s *Shaper) space(token Token) {
	if len(s.out) == 0 {
		return
	}
	before := s.out[len(s.out)-1]
	apart := token.Start > s.last.End() || token.Kind != Symbol && s.last.Kind != Symbol
	if before == ',' || apart && before != '(' && before != '[' {
		s.out = append(s.out, ' ')
	}
}
