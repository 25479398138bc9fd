package sqltext

import (
	"strconv"
	"strings"
)

// placeholder is a parameter as a driver, an ORM or sqlc writes it.
type placeholder struct {
	span
	// name is empty for ? and %s, which count by position.
	name string
	// list is set when the parameter stands for all the items of an IN list.
	list bool
}

// numberPlaceholders turns every placeholder into $n, after any $n already there.
// It returns how they were written, or nil when there is none.
func numberPlaceholders(e *editor) *spelling {
	found, last := findPlaceholders(e)
	original := &spelling{}
	numbers := map[string]int{}
	percent := false
	for _, p := range found {
		text := e.textOf(p.span)
		percent = percent || text[0] == '%'
		if e.at(p.from - 1).Is("values") {
			row := make([]string, e.rowWidth(p.span))
			for i := range row {
				last++
				row[i] = "$" + strconv.Itoa(last)
			}
			e.replace(p.span, "("+strings.Join(row, ", ")+")")
			original.rows = true
			continue
		}
		number, known := numbers[p.name]
		if p.name == "" || !known {
			last++
			number, numbers[p.name] = last, last
		}
		sql := "$" + strconv.Itoa(number)
		if p.list {
			// The parameter is written twice, so that the analysis sees a list and not a single value.
			sql += ", " + sql
		}
		bare := e.at(p.from - 1).Is("in")
		if bare {
			sql = "(" + sql + ")"
		}
		if before := e.at(p.from - 1); before.Kind == Word && before.End() == e.at(p.from).Start {
			sql = " " + sql
		}
		e.replace(p.span, sql)
		original.add(number, written{text: text, positional: p.name == "", list: p.list, bare: bare})
	}
	original.unescape(e, percent)
	original.expandEmbeds(e)
	if len(e.edits) == 0 {
		return nil
	}
	return original
}

// rowWidth returns the number of columns for a placeholder that replaces the rows of VALUES.
// It takes that from the INSERT's column list or from the alias that follows.
func (e *editor) rowWidth(rows span) int {
	list := e.past(rows.to+1, "as") + 1
	switch before := rows.from - 2; {
	case e.at(before).Is(")"):
		list = int(e.partner[before])
	case e.reads(before-2, ")", "as", "("):
		list = int(e.partner[before-2])
	case !e.at(rows.to).Is(")") || !e.at(list).Is("("):
		return 1
	}
	return len(e.items(e.inside(list)))
}

// findPlaceholders also returns the highest $n.
func findPlaceholders(e *editor) (found []placeholder, last int) {
	var maybeSlices []placeholder
	justAfter, colons := -1, false
	for i := 0; i < len(e.tokens); i++ {
		token := e.tokens[i]
		if token.Kind == Parameter {
			number, _ := strconv.Atoi(token.Text[1:])
			last = max(last, min(number, maxParameters))
		}
		p, ok := e.placeholderAt(i, token.Kind == Symbol && (i == justAfter || e.endsValueAt(i-1)))
		if !ok {
			continue
		}
		p.list = p.list || e.at(i-1).Is("in")
		// a[:n] is an array slice, unless the statement has other parameters of the form :name.
		if token.Text == ":" && e.at(i-1).Is("[") && !e.at(i-2).Is("array") && e.endsValueAt(i-2) {
			maybeSlices = append(maybeSlices, p)
		} else {
			found = append(found, p)
			colons = colons || token.Text == ":"
		}
		i, justAfter = p.to-1, p.to
	}
	if colons {
		found = append(found, maybeSlices...)
	}
	return found, last
}

// placeholderAt reads a placeholder at token i. After a value, the same character is an operator.
func (e *editor) placeholderAt(i int, afterValue bool) (placeholder, bool) {
	token := e.tokens[i]
	if token.Kind == Word && token.Is("sqlc") && e.at(i+1).Is(".") && e.at(i+2).Is("arg", "narg", "slice") &&
		e.at(i+3).Is("(") && e.at(i+5).Is(")") {
		return placeholder{
			span{i, i + 6}, macroName(e.at(i + 4)), e.at(i+2).Is("slice") && e.reads(i-2, "in", "("),
		}, true
	}
	if token.Kind != Symbol || afterValue {
		return placeholder{}, false
	}
	next := e.adjacent(i + 1)
	named := func(to int, name string) (placeholder, bool) {
		return placeholder{span: span{i, to}, name: name}, true
	}
	switch token.Text {
	case "?":
		switch {
		case e.continuesOperator(i, "@?"), e.at(i+1).Kind == String:
		case next.Kind == Number:
			return named(i+2, next.Text)
		default:
			return named(i+1, "")
		}
	case "@":
		if next.IsName() && !e.continuesOperator(i, "<@^") {
			return named(i+2, macroName(next))
		}
	case ":":
		if next.IsName() || next.Kind == Number || next.Kind == String {
			return e.colonPlaceholder(i), true
		}
	case "%":
		if next.Is("s", "b", "t", "d") {
			return named(i+2, "")
		}
		if next.Is("(") && e.at(i+3).Is(")") && e.adjacent(i+4).Is("s", "b", "t", "d") {
			return named(i+5, e.at(i+2).Text)
		}
	case "$", "#":
		if end := e.pastName(i + 2); next.Is("{", "(") && e.at(end).Is("}", ")") {
			return named(end+1, e.textOf(span{i + 2, end}))
		}
		if next.Kind == Word && token.Text == "$" {
			return named(i+2, next.Text)
		}
	}
	return placeholder{}, false
}

// colonPlaceholder reads :name, with Clojure's hyphens, namespaces and question marks,
// HugSQL's types and PgTyped's !.
func (e *editor) colonPlaceholder(colon int) placeholder {
	start, list := e.hugSQLValue(colon + 1)
	end := e.pastName(start)
	for e.at(start).Kind == Word && e.adjacent(end).Is("-", "/") && e.adjacent(end+1).Kind == Word &&
		!e.at(end+2).Is("(", ".") {
		end += 2
	}
	name := strings.Trim(e.textOf(span{start, end}), `'"`)
	// A ! or ? is part of the name only if no operand or operator character follows it.
	after := e.adjacent(end + 1)
	if e.adjacent(end).Is("!", "?") && (after.Kind == End || after.Is(",", ")", "::")) && e.at(end+1).Kind != String {
		end++
	}
	return placeholder{span{colon, end}, name, list && e.reads(colon-2, "in", "(") && e.at(end).Is(")")}
}

// adjacent returns token i when no space stands before it.
func (e *editor) adjacent(i int) Token {
	if token := e.at(i); token.Start == e.at(i-1).End() {
		return token
	}
	return Token{}
}

// continuesOperator reports whether token i directly follows one of the given characters.
func (e *editor) continuesOperator(i int, characters string) bool {
	before := e.at(i - 1)
	return before.Kind == Symbol && e.adjacent(i).Kind != End && strings.Contains(characters, before.Text)
}

func macroName(token Token) string {
	return foldASCII(strings.Trim(token.Text, `'"`))
}

// precedesValue holds the keywords after which a value can start.
var precedesValue = NewKeywords(`
	all and any array asymmetric between both by case distinct else escape first for from groups having ilike
	in interval leading like limit next not offset on or placing range returning rows select some symmetric
	then to trailing values variadic when where zone`)

// endsValue reports whether a token can be the last of a value, so that an operator may follow.
func endsValue(token Token) bool {
	switch token.Kind {
	case Word:
		return !precedesValue.Has(token)
	case Symbol:
		return token.Text == ")" || token.Text == "]"
	}
	return token.Kind != End
}

// endsValueAt is endsValue with context: it handles keywords used as column names, DISTINCT ON (...) and OPERATOR(...).
func (e *editor) endsValueAt(i int) bool {
	token := e.at(i)
	if token.Text == ")" {
		open := int(e.partner[i])
		return !e.reads(open-2, "distinct", "on") && !e.at(open-1).Is("operator")
	}
	return endsValue(token) || token.Kind == Word && e.at(i-1).Is(".")
}
