package edit

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// noCondition stands for a condition that is always true, until withoutEmptyConditions takes it out.
const noCondition = "\x01"

// render returns the text of a span with the changes in it.
func (e *Editor) render(s span) string {
	changes := e.outermost(s)
	if len(changes) == 0 && s.from == s.to && s.kind == expression {
		return noCondition
	}
	var pieces []piece
	done := s.from
	for _, c := range changes {
		before := e.sql[done:c.from]
		if c.sql == "" {
			before = trimBlanks(before, e.sql[c.to:s.to])
		}
		pieces = append(pieces, piece{text: before}, piece{e.expand(c), c.kind})
		done = c.to
	}
	return join(append(pieces, piece{text: e.sql[done:s.to]}))
}

// outermost returns the changes in a span that no other contains, in the order of the text.
// Of several changes to one span, the last contains the others.
func (e *Editor) outermost(s span) []*change {
	var found []*change
	for _, c := range slices.Backward(e.changes) {
		around := func(other *change) bool { return other.contains(c.span) }
		if !c.expanding && s.contains(c.span) && !slices.ContainsFunc(found, around) {
			found = append(slices.DeleteFunc(found, func(other *change) bool { return c.contains(other.span) }), c)
		}
	}
	slices.SortFunc(found, func(a, b *change) int {
		return cmp.Or(a.from-b.from, a.to-b.to, b.depth-a.depth, int(a.clause-b.clause))
	})
	return found
}

// Expand fills in placeholders, for SQL that is put together elsewhere, such as in a template.
func (e *Editor) Expand(sql string) string {
	var pieces []piece
	for i, text := range strings.Split(sql, marker) {
		if i%2 == 0 {
			pieces = append(pieces, piece{text: text})
			continue
		}
		number, _ := strconv.Atoi(text)
		pieces = append(pieces, piece{e.render(e.included[number]), e.included[number].kind})
	}
	return join(pieces)
}

func (e *Editor) expand(c *change) string {
	c.expanding = true
	line := e.sql[strings.LastIndex(e.sql[:c.from], "\n")+1:]
	sql := e.Expand(strings.ReplaceAll(c.sql, NewLine, "\n"+line[:len(line)-len(strings.TrimLeft(line, " \t"))]))
	c.expanding = false
	if c.outputName == "" {
		return sql
	}
	parsed, _ := tree.Parse("SELECT " + withoutEmptyConditions(sql))
	targets := parsed.GetSelectStmt().GetTargetList()
	if len(targets) == 1 && tree.TargetName(targets[0].GetResTarget()) != c.outputName {
		sql += " AS " + quote.Ident(c.outputName)
	}
	return sql
}

// trimBlanks removes the white space before a part that is taken out. It leaves a line break that a comment needs.
func trimBlanks(before, after string) string {
	before = strings.TrimRight(before, " \t\r\n")
	lastLine := before[strings.LastIndex(before, "\n")+1:]
	if strings.Contains(lastLine, "--") && !strings.HasPrefix(strings.TrimLeft(after, " \t\r"), "\n") {
		return before + "\n"
	}
	return before
}

// withoutEmptyConditions removes each noCondition together with its AND, its parentheses or its whole clause.
// One that must stay, as after ON, becomes true.
func withoutEmptyConditions(sql string) string {
	for strings.Contains(sql, noCondition) {
		tokens := append(sqltext.Tokens(sql), sqltext.Token{Start: len(sql)})
		i := slices.IndexFunc(tokens, func(token sqltext.Token) bool { return token.Text == noCondition })
		if i < 1 {
			break
		}
		before, after := tokens[i-1], tokens[i+1]
		// Comments between these tokens stay.
		left, right := sql[before.End():tokens[i].Start], sql[tokens[i].End():after.Start]
		switch {
		case before.Is("(") && after.Is(")"):
			sql = sql[:before.Start] + left + " " + noCondition + right + sql[after.End():]
		case after.Is("and"):
			sql = sql[:tokens[i].Start] + strings.TrimLeft(right+strings.TrimLeft(sql[after.End():], " "), " \t\r\n")
		case before.Is("and", "where", "having"):
			sql = trimBlanks(sql[:before.Start]+left, sql[tokens[i].End():]) + sql[tokens[i].End():]
		default:
			sql = strings.Replace(sql, noCondition, "true", 1)
		}
	}
	return sql
}
