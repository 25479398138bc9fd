package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/plpgsql"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

// FunctionStatement is one thing that a function does, with its file, line and parse tree.
// An expression, such as the condition of an IF, is given as a SELECT. Where Err is set, only Text is known.
type FunctionStatement struct {
	sqltext.Statement
	// Into holds the variables that receive the result. That of RETURN is plpgsql.Result.
	Into []plpgsql.Target
	// Dynamic is set for EXECUTE. The statement is then the expression that builds the SQL.
	Dynamic bool
}

// functionBody reads a body when it is first needed, since most never are.
type functionBody struct {
	statements func() []FunctionStatement
	words      func() []string
}

// SetSource tells a function which statement has just defined it.
func (f *Function) SetSource(source sqltext.Statement) {
	f.Position = source.Position
	f.body = &functionBody{
		statements: sync.OnceValue(func() []FunctionStatement { return f.readBody(source) }),
		words:      sync.OnceValue(func() []string { return words(cmp.Or(f.Body, source.Text), 0) }),
	}
}

// Statements lists what the function does, for a body in SQL, BEGIN ATOMIC or PL/pgSQL.
// A body that cannot be read, as in another language, is one statement with Err set.
func (f *Function) Statements() []FunctionStatement {
	if f.body == nil {
		return nil
	}
	return f.body.statements()
}

func (f *Function) readBody(source sqltext.Statement) (list []FunctionStatement) {
	if atomic := f.Definition.Node.GetCreateFunctionStmt().SqlBody; atomic != nil {
		return atomicStatements(atomic, source)
	}
	start, pieces := source.PositionOf(f.Body), []*plpgsql.SQL{{Text: f.Body}}
	var err error
	if f.Language == "plpgsql" {
		_, pieces, err = plpgsql.Parse(f.Body)
	} else if f.Language != "sql" {
		err = fmt.Errorf("a function in %s cannot be read", f.Language)
	}
	if err != nil {
		return []FunctionStatement{{Statement: sqltext.Statement{Position: start, Text: f.Body, Err: err}}}
	}
	for _, piece := range pieces {
		at := sqltext.Position{File: start.File, Line: start.Line + piece.Line}
		for _, statement := range sqltext.Body(at, piece.Text) {
			list = append(list, FunctionStatement{statement, piece.Into, piece.Dynamic})
		}
	}
	return list
}

// atomicStatements lists a body that the server parses when the function is created, and updates on renames.
func atomicStatements(body *pg.Node, source sqltext.Statement) (list []FunctionStatement) {
	nodes := []*pg.Node{body}
	if outer := body.GetList().GetItems(); len(outer) > 0 {
		nodes = outer[0].GetList().GetItems()
	}
	for _, node := range nodes {
		statement := FunctionStatement{Statement: sqltext.Statement{Position: source.Position, Node: node}}
		statement.Line += strings.Count(source.SQL[:min(tree.Start(node), len(source.SQL))], "\n")
		if value := node.GetReturnStmt().GetReturnval(); value != nil {
			statement.Node, statement.Into = tree.Select(value), []plpgsql.Target{{Variable: plpgsql.Result}}
		}
		statement.Text, _ = tree.Deparse(statement.Node)
		list = append(list, statement)
	}
	return list
}

// Mentions reports whether the body has these lower-case words or symbols in a row, outside comments.
// It also looks inside string constants, so it finds SQL that is built for EXECUTE.
func (f *Function) Mentions(phrase ...string) bool {
	return f.mentions(func(_, rest []string) bool { return slices.Equal(rest[:min(len(phrase), len(rest))], phrase) })
}

// MentionsTable is Mentions for a table's name, either unqualified or with its own schema.
func (f *Function) MentionsTable(table *Table) bool {
	schema, name := strings.ToLower(table.Name.Schema), strings.ToLower(table.Name.Name)
	return f.mentions(func(before, rest []string) bool {
		n := len(before)
		return rest[0] == name && (n < 2 || before[n-1] != "." || before[n-2] == schema)
	})
}

func (f *Function) mentions(matches func(before, rest []string) bool) bool {
	if f.body == nil {
		return false
	}
	all := f.body.words()
	for i := range all {
		if matches(all[:i], all[i:]) {
			return true
		}
	}
	return false
}

// words lists the tokens of SQL in lower case. A string constant is replaced by the tokens inside it.
func words(sql string, depth int) (all []string) {
	const maxDepth = 10
	for _, token := range sqltext.Tokens(sql) {
		switch {
		case token.Kind == sqltext.String && depth < maxDepth:
			all = append(all, words(token.Name(), depth+1)...)
		case token.Kind == sqltext.Unterminated && depth < maxDepth:
			all = append(all, words(token.Text[1:], depth+1)...)
		case token.IsName():
			all = append(all, strings.ToLower(token.Name()))
		default:
			all = append(all, token.Text)
		}
	}
	return all
}
