package sqltext

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// spelling records how a query originally wrote the placeholders that the parser read as $n and t.*.
type spelling struct {
	parameters map[int]written
	// order lists the parameters that count by position.
	order []int
	// embeds maps a table or alias to its sqlc.embed call.
	embeds map[string]string
	// escaped is the character that the driver requires to be doubled when it is not a placeholder.
	escaped string
	// rows is set when a placeholder stands for all the rows of VALUES.
	rows bool
}

type written struct {
	text string
	// bare is set when the placeholder also stands for the parentheses of its list.
	positional, list, bare bool
}

func (s *spelling) add(number int, w written) {
	if s.parameters == nil {
		s.parameters = map[int]written{}
	}
	// sqlc.narg makes the parameter nullable, so it must not be lost to another spelling.
	if _, known := s.parameters[number]; !known || strings.Contains(w.text, "narg") {
		s.parameters[number] = w
	}
	if w.positional {
		s.order = append(s.order, number)
	}
}

// unescape reads psycopg's %% as %, and JDBC's ?? as ?.
func (s *spelling) unescape(e *editor, percent bool) {
	if percent {
		s.escaped = "%"
	}
	for i := 0; i < len(e.tokens); i++ {
		switch token := e.tokens[i]; {
		case token.Kind == String && percent && strings.Contains(token.Text, "%%"):
			e.edits = append(e.edits, edit{token.Start, token.End(), strings.ReplaceAll(token.Text, "%%", "%")})
		case (token.Text == "?" || token.Text == "%" && percent) && e.adjacent(i+1).Text == token.Text:
			s.escaped = token.Text
			e.replace(span{i, i + 2}, token.Text)
			i++
		}
	}
}

func (s *spelling) expandEmbeds(e *editor) {
	for i, token := range e.tokens {
		if token.Is("sqlc") && e.reads(i+1, ".", "embed", "(") {
			call, table := span{i, e.next(i + 3)}, e.inside(i+3)
			if s.embeds == nil {
				s.embeds = map[string]string{}
			}
			s.embeds[e.at(table.to-1).Name()] = e.textOf(call)
			e.replace(call, e.textOf(table)+".*")
		}
	}
}

// Respell replaces the $n parameters in rewritten SQL with the statement's original
// placeholders. It fails if the application could not use the result in place of the statement.
func (s Statement) Respell(sql string) (string, error) {
	if s.Lifted.Approximate {
		return "", errors.New("the query uses a template, or PostgreSQL 17 or 18 syntax, that a rewrite would lose")
	}
	if s.spelling == nil {
		return sql, nil
	}
	e := newEditor(sql)
	var order []int
	for i := 0; i < len(e.tokens); i++ {
		token := e.tokens[i]
		if token.Kind != Parameter {
			s.spelling.restore(e, i)
			continue
		}
		number, _ := strconv.Atoi(token.Text[1:])
		w, known := s.spelling.parameters[number]
		if !known {
			continue
		}
		place := span{i, i + 1}
		if w.list {
			if !e.reads(i-1, "(", token.Text, ",", token.Text, ")") {
				return "", errors.New("the rewrite uses a list parameter outside its list")
			}
			if place.to += 2; w.bare {
				place = span{i - 1, i + 4}
			}
		}
		e.replace(place, w.text)
		if w.positional {
			order = append(order, number)
		}
		i = place.to - 1
	}
	if !slices.Equal(order, s.spelling.order) {
		return "", errors.New("the rewrite needs the query's positional parameters in another order or number")
	}
	return e.result(), nil
}

// restore gives token i back its sqlc.embed call or its doubled characters.
func (s *spelling) restore(e *editor, i int) {
	switch token := e.tokens[i]; {
	case token.IsName() && e.reads(i+1, ".", "*") && !e.at(i-1).Is(".", "("):
		if call, ok := s.embeds[token.Name()]; ok {
			e.replace(span{i, i + 3}, call)
		}
	case s.escaped == "%" && strings.Contains(token.Text, "%"), token.Text == s.escaped:
		e.edits = append(e.edits,
			edit{token.Start, token.End(), strings.ReplaceAll(token.Text, s.escaped, s.escaped+s.escaped)})
	}
}

// Variable is a place where a statement of a function names one of its variables.
type Variable struct {
	// Offset is where it starts in the statement's SQL, and Parts counts the names that dots join.
	Offset, Parts int
	// Cast is a type for the parameter that takes its place; it may be empty.
	Cast string
}

// WithParameters returns a statement of a function with a parameter in the place of each variable, so that it
// can be analysed and run by itself. Its Text stays as it is, and Respell puts the variables back.
func (s Statement) WithParameters(variables []Variable) Statement {
	at := map[int]Variable{}
	for _, variable := range variables {
		at[variable.Offset] = variable
	}
	e, names, numbers := newEditor(s.SQL), &spelling{}, map[string]int{}
	for i, token := range e.tokens {
		variable, named := at[token.Start]
		if !named && token.Kind != Parameter {
			continue
		}
		place := span{i, min(i+max(1, 2*variable.Parts-1), len(e.tokens))}
		text := e.textOf(place)
		if numbers[text] == 0 {
			numbers[text] = len(numbers) + 1
			names.add(numbers[text], written{text: text})
		}
		e.replace(place, strings.TrimSuffix("$"+strconv.Itoa(numbers[text])+"::"+variable.Cast, "::"))
	}
	changed := Statement{Position: s.Position, Text: e.result()}
	changed.parse(false)
	changed.Text, changed.spelling = s.Text, names
	changed.Lifted.Approximate = s.Lifted.Approximate || s.SQL != s.Runnable
	return changed
}
