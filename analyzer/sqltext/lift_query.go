package sqltext

import "strings"

// newerQuery lifts the query syntax of PostgreSQL 17 and 18, anywhere in a statement.
func (l *lifter) newerQuery() {
	before, lists := len(l.edits), 0
	for i, token := range l.tokens {
		switch {
		case token.Kind != Word || l.at(i-1).Is("."):
		case l.reads(i, "at", "local") && l.endsValueAt(i-1):
			l.replace(span{i + 1, i + 2}, "TIME ZONE current_setting('TimeZone')")
		case l.reads(i, "returning", "with", "(") && lists < maxListLifts:
			lists++
			l.returningAliases(i)
		case token.Is("merge") && l.at(i+1).Is("into") && lists < maxListLifts:
			lists++
			l.merge(i)
		case !l.at(i + 1).Is("("):
		case token.Is("json_value", "json_query", "json_exists", "json_serialize"):
			l.jsonCall(i + 1)
		case token.Is("json_table"):
			l.jsonTable(i + 1)
		}
	}
	l.Approximate = len(l.edits) > before
}

// enclosing returns the tokens from i to the end of the parentheses, or the statement, that it is in.
func (l *lifter) enclosing(i int) span {
	end := i
	for end < len(l.tokens) && !l.at(end).Is(")", ";") {
		end = l.next(end)
	}
	return span{i, end}
}

// returningAliases turns RETURNING WITH (OLD AS o) o.id into RETURNING old.id.
func (l *lifter) returningAliases(returning int) {
	list := l.enclosing(l.next(returning + 2))
	l.remove(span{returning + 1, list.from})
	aliases := l.items(l.inside(returning + 2))
	for _, alias := range aliases[:min(2, len(aliases))] {
		for i := list.from; i < list.to; i++ {
			if l.at(i).IsName() && l.at(i+1).Is(".") && l.at(i).Name() == l.at(alias.to-1).Name() {
				l.replace(span{i, i + 1}, l.at(alias.from).Text)
			}
		}
	}
}

// merge reads NOT MATCHED BY SOURCE as MATCHED, which takes the same actions, and drops RETURNING.
func (l *lifter) merge(start int) {
	statement := l.enclosing(start)
	for i := start; i < statement.to; i = l.next(i) {
		switch {
		case l.reads(i, "not", "matched", "by", "source"):
			l.replace(span{i, i + 4}, "MATCHED")
		case l.reads(i, "matched", "by", "target"):
			l.remove(span{i + 1, i + 3})
		case l.at(i).Is("returning"):
			l.remove(span{i, statement.to})
			return
		}
	}
}

// jsonCall rewrites a SQL/JSON function as a plain call of its document, path and PASSING
// values. RETURNING becomes a cast.
func (l *lifter) jsonCall(open int) {
	all := l.inside(open)
	clauses := l.jsonArguments(all)
	l.remove(clauses)
	if returning := l.find(clauses, "returning"); returning >= 0 {
		l.insertAfter(all.to, "::"+l.textOf(l.jsonType(span{returning + 1, all.to})))
	}
}

// jsonArguments returns the clauses that follow the arguments.
func (l *lifter) jsonArguments(all span) span {
	for i := all.from; i < all.to; i = l.next(i) {
		switch token := l.at(i); {
		case i == all.from || l.at(i-1).Is(".", ",", "passing", "as"):
		case l.reads(i, "format", "json"):
			l.remove(span{i, i + 2})
		case token.Is("passing"):
			l.replace(span{i, i + 1}, ",")
		case token.Is("as"):
			l.remove(span{i, i + 2})
		case l.startsJSONClause(i):
			return span{i, all.to}
		}
	}
	return span{all.to, all.to}
}

func (l *lifter) startsJSONClause(i int) bool {
	token, next := l.at(i), l.at(i+1)
	return token.Is("returning", "default") ||
		token.Is("columns") && next.Is("(") ||
		token.Is("with", "without") && next.Is("wrapper", "array", "conditional", "unconditional") ||
		token.Is("keep", "omit") && next.Is("quotes") ||
		token.Is("empty") && next.Is("array", "object", "on") ||
		token.Is("error", "null", "true", "false", "unknown") && next.Is("on")
}

// jsonType cuts s down to the type name that it starts with.
func (l *lifter) jsonType(s span) span {
	for i := s.from + 1; i < s.to; i = l.next(i) {
		if l.startsJSONClause(i) || l.at(i).Is("format", "path", "exists") {
			return span{s.from, i}
		}
	}
	return s
}

// jsonTable turns JSON_TABLE(... COLUMNS (...)) alias into a function with a column definition list.
func (l *lifter) jsonTable(open int) {
	all := l.inside(open)
	columns := l.find(all, "columns", "(")
	if columns < 0 {
		return
	}
	l.remove(l.jsonArguments(all))
	list := "(" + strings.Join(l.jsonColumns(columns+1), ", ") + ")"
	alias := l.past(all.to+1, "as")
	switch {
	case !l.at(alias).IsName() || alias == all.to+1 && followsFromItem.Has(l.at(alias)):
		l.insertAfter(all.to, ` AS "json_table" `+list)
	case !l.at(alias + 1).Is("("):
		l.insertAfter(alias, " "+list)
	}
}

var followsFromItem = NewKeywords(`where group having window order limit offset fetch for union intersect except
	join inner left right full cross natural on using returning when with`)

func (l *lifter) jsonColumns(open int) []string {
	var definitions []string
	for _, column := range l.items(l.inside(open)) {
		name := l.at(column.from).Text
		if nested := l.find(column, "columns", "("); nested >= 0 {
			definitions = append(definitions, l.jsonColumns(nested+1)...)
		} else if l.reads(column.from+1, "for", "ordinality") {
			definitions = append(definitions, name+" integer")
		} else {
			definitions = append(definitions, name+" "+l.textOf(l.jsonType(span{column.from + 1, column.to})))
		}
	}
	return definitions
}
