package sqltext

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// lifter removes the clauses that the parser does not support from a statement, and records them in Lifted.
type lifter struct {
	*editor
	Lifted
	// notes holds the removed clauses of constraints, by token. commandNotes holds those of ALTER TABLE's commands.
	notes        []note
	commandNotes map[int]CommandClauses
}

type note struct {
	token int
	apply func(*pg.Constraint, *ConstraintClauses)
}

func lift(e *editor) *lifter {
	l := &lifter{editor: e}
	l.ysql()
	l.newerDDL()
	l.newerQuery()
	return l
}

// Postgres returns SQL with its YSQL-only clauses taken out, so that PostgreSQL runs it.
func Postgres(sql string) string {
	var out strings.Builder
	done := 0
	for _, piece := range split(File{Text: sql}, false) {
		l := &lifter{editor: newEditor(piece.Text)}
		l.ysql()
		l.ysqlOptions()
		out.WriteString(sql[done:piece.offset])
		out.WriteString(l.result())
		done = piece.offset + len(piece.Text)
	}
	result := quotedClause.ReplaceAllString(out.String()+sql[done:], "''")
	return quotedKey.ReplaceAllStringFunc(result, func(constant string) string {
		start := "CREATE INDEX ON t "
		if strings.HasPrefix(constant, "'(PRIMARY KEY") {
			start = "CREATE TABLE t "
		}
		return "'" + strings.TrimPrefix(Postgres(start+constant[1:len(constant)-1]), start) + "'"
	})
}

// quotedClause is a YSQL clause alone in a string constant, from which a function builds DDL.
var quotedClause = regexp.MustCompile(`'(NONCONCURRENTLY |SPLIT (INTO|AT VALUES) ([^'\n]|'')*)'`)

// quotedKey is a primary key or an index's keys in a string constant, from which a function builds DDL.
var quotedKey = regexp.MustCompile(`'\(PRIMARY KEY \([^']*\)\)'|'\([^'\n]*( HASH| SPLIT AT)\b([^'\n]|'')*'`)

func (l *lifter) note(token int, apply func(*pg.Constraint, *ConstraintClauses)) {
	l.notes = append(l.notes, note{token, apply})
}

// tableParts returns the columns and constraints of CREATE TABLE or the commands of ALTER TABLE,
// and the index after them. That index is 0 for any other statement.
func (l *lifter) tableParts() (parts []span, end int) {
	i := 1
	for l.at(i).Is("global", "local", "temp", "temporary", "unlogged", "foreign") {
		i++
	}
	if !l.at(0).Is("create", "alter") || !l.at(i).Is("table") {
		return nil, 0
	}
	i = l.past(l.past(l.past(i+1, "if", "not", "exists"), "if", "exists"), "only")
	i = l.past(l.pastName(i), "*")
	if l.at(0).Is("alter") {
		return l.items(span{i, len(l.tokens)}), len(l.tokens)
	}
	if i = l.past(i, "partition"); l.at(i).Is("of") {
		i = l.pastName(i + 1)
	}
	if !l.at(i).Is("(") {
		return nil, i
	}
	return l.items(l.inside(i)), l.next(i)
}

// attach matches the removed clauses to the nodes of the parse tree that they belong to.
func (l *lifter) attach(node *pg.Node) Lifted {
	for i, command := range node.GetAlterTableStmt().GetCmds() {
		if clauses, ok := l.commandNotes[i]; ok {
			if l.Commands == nil {
				l.Commands = map[*pg.AlterTableCmd]CommandClauses{}
			}
			l.Commands[command.GetAlterTableCmd()] = clauses
		}
	}
	if len(l.notes) == 0 {
		return l.Lifted
	}
	constraints := constraintsIn(node)
	l.Constraints = map[*pg.Constraint]ConstraintClauses{}
	for _, note := range l.notes {
		var owner *pg.Constraint
		offset := int32(l.moved(note.token))
		for _, c := range constraints {
			if c.Location <= offset && c.Location >= owner.GetLocation() {
				owner = c
			}
		}
		if owner != nil {
			clauses := l.Constraints[owner]
			note.apply(owner, &clauses)
			l.Constraints[owner] = clauses
		}
	}
	return l.Lifted
}

// constraintsIn returns the constraints of a statement that creates or alters a table.
func constraintsIn(node *pg.Node) []*pg.Constraint {
	constraint := node.GetConstraint()
	if constraint != nil && constraint.Contype < pg.ConstrType_CONSTR_ATTR_DEFERRABLE {
		return []*pg.Constraint{constraint}
	}
	var constraints []*pg.Constraint
	for _, part := range slices.Concat(
		cmp.Or(node.GetCreateStmt(), node.GetCreateForeignTableStmt().GetBaseStmt()).GetTableElts(),
		node.GetAlterTableStmt().GetCmds(), node.GetColumnDef().GetConstraints(),
		[]*pg.Node{node.GetAlterTableCmd().GetDef()},
	) {
		if part != nil {
			constraints = append(constraints, constraintsIn(part)...)
		}
	}
	return constraints
}
