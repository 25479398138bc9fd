package doblock

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/replay/extension"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// call evaluates a function that the schema defines, or a built-in one that is commonly used to build DDL.
func (s *script) call(call *pg.FuncCall, in *frame) value {
	name := catalog.DottedName(call.Funcname)
	if in != nil && in.group != nil && slices.Contains(aggregates, name.Name) {
		return s.aggregate(call, in.group)
	}
	arguments := s.evalAll(call.Args, in)
	if function := s.Lookup().CalledFunction(call); function != nil {
		return s.invoke(function, call, arguments)
	}
	// Argument types are not known, so any of several overloads may be the one that runs.
	for _, function := range s.Lookup().Functions(name) {
		if function.Accepts(len(arguments)) && s.mayRunDDL(function.Body, map[*catalog.Function]bool{}) {
			defer set(&s.uncertain, true)()
			s.invoke(function, call, arguments)
		}
	}
	switch {
	case extension.ChangesTables(name.Name):
		values := make([]string, len(arguments))
		for i, argument := range arguments {
			if argument.known() {
				values[i] = argument.text
			}
		}
		inPLpgSQL := s.variable("found") != nil
		extension.Call(s.Session, call, values, s.uncertain, inPLpgSQL)
	case name.Name == "current_schema":
		return text(s.CreationSchema())
	case len(arguments) > 0 && !call.FuncVariadic:
		result := s.builtIn(name.Name, arguments)
		result.unsure = slices.ContainsFunc(arguments, func(v value) bool { return v.unsure })
		return result
	}
	return unknown
}

func (s *script) builtIn(name string, arguments []value) value {
	subject, texts := arguments[0], lists.Map(arguments, func(v value) string { return v.text })
	switch name {
	case "format":
		return format(subject.text, arguments[1:])
	case "concat":
		return text(strings.Join(texts, ""))
	case "concat_ws":
		return joined(arguments[1:], subject.text)
	}
	switch {
	case subject.isNull:
		return null
	case name == "quote_ident":
		return text(catalog.RegclassPart(subject.text))
	case name == "quote_literal":
		return text(quote.Literal(subject.text))
	case name == "lower":
		return text(strings.ToLower(subject.text))
	case slices.ContainsFunc(arguments, func(v value) bool { return !v.known() }):
		return unknown
	}
	switch n := len(arguments); {
	case name == "upper":
		return text(strings.ToUpper(subject.text))
	case name == "replace" && n == 3 && texts[1] != "" && len(texts[0])*len(texts[2]) < sqltext.MaxStatementBytes:
		return text(strings.ReplaceAll(texts[0], texts[1], texts[2]))
	case name == "lpad" && n == 3:
		return padded(subject.text, arguments[1], texts[2])
	case name == "array_to_string" && n == 2 && subject.isArray:
		return joined(subject.items, texts[1])
	case (name == "array_length" || name == "array_upper" || name == "cardinality") && len(subject.items) > 0:
		return number(len(subject.items))
	case name == "array_lower" && len(subject.items) > 0:
		return number(1)
	case name == "to_regclass":
		return s.toRegclass(subject.text)
	case name == "to_regtype":
		return s.toRegtype(subject.text)
	case name == "pg_table_is_visible":
		return truth(catalog.ParseName(subject.text).Schema == "")
	case name == "pg_get_viewdef":
		return viewDefinition(s.Lookup().Table(catalog.ParseName(subject.text)))
	case name == "set_config" && n == 3 && !s.uncertain:
		s.SetParameter(texts[0], append([]string{}, catalog.Identifiers(texts[1])...), arguments[2].isTrue())
	}
	return unknown
}

func joined(items []value, separator string) value {
	items = slices.DeleteFunc(slices.Clone(items), func(v value) bool { return v.isNull })
	return text(strings.Join(lists.Map(items, func(v value) string { return v.text }), separator))
}

func padded(subject string, width value, fill string) value {
	n, ok := width.integer()
	if !ok || len(fill) != 1 || n < len(subject) || n > quote.MaxNameBytes {
		return unknown
	}
	return text(strings.Repeat(fill, n-len(subject)) + subject)
}

var formatSpecifier = regexp.MustCompile(`%(?:(\d+)\$)?([sIL%])`)

func format(template string, arguments []value) value {
	next := 0
	return text(formatSpecifier.ReplaceAllStringFunc(template, func(specifier string) string {
		match := formatSpecifier.FindStringSubmatch(specifier)
		if match[2] == "%" {
			return "%"
		}
		if position, err := strconv.Atoi(match[1]); err == nil {
			next = position - 1
		}
		argument := unknown
		if next >= 0 && next < len(arguments) && !arguments[next].isArray && arguments[next].record == nil {
			argument = arguments[next]
		}
		switch next++; {
		case match[2] == "I":
			return catalog.RegclassPart(argument.text)
		case match[2] == "L" && argument.isNull:
			return "NULL"
		case match[2] == "L":
			return quote.Literal(argument.text)
		}
		return argument.text
	}))
}

var aggregates = []string{"count", "string_agg", "array_agg", "bool_and", "bool_or", "every", "min", "max", "sum"}

func (s *script) aggregate(call *pg.FuncCall, group *selection) value {
	if call.AggStar && group.certain && call.AggFilter == nil {
		return number(len(group.frames))
	}
	ordered := len(call.AggOrder) > 0 && len(group.frames) > 1
	if !group.certain || call.AggDistinct || call.AggFilter != nil || ordered || len(call.Args) == 0 {
		return unknown
	}
	values := lists.Map(group.frames, func(f *frame) value { return s.eval(call.Args[0], f) })
	values = slices.DeleteFunc(values, func(v value) bool { return v.isNull })
	switch name := tree.LastWord(call.Funcname); {
	case name == "count" && !slices.ContainsFunc(values, func(v value) bool { return !v.known() }):
		return number(len(values))
	case len(values) == 0:
		return null
	case name == "string_agg" && len(call.Args) == 2:
		return joined(values, s.eval(call.Args[1], nil).text)
	case name == "array_agg":
		return array(values)
	}
	return unknown
}
