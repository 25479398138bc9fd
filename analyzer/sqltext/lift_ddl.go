package sqltext

import pg "github.com/pganalyze/pg_query_go/v5"

// newerDDL lifts the DDL clauses of PostgreSQL 17 and 18.
func (l *lifter) newerDDL() {
	parts, _ := l.tableParts()
	for n, part := range parts {
		switch {
		case l.reads(part.from, "alter", "constraint"):
			l.alterConstraint(n, part)
		case l.at(0).Is("alter") && l.at(part.from).Is("alter", "set"):
			l.alterColumn(n, part)
		default:
			l.tableNotNull(part)
			l.constraints(part)
		}
	}
	if l.reads(0, "alter", "domain") {
		add := l.pastName(2)
		if end := len(l.tokens); l.at(add).Is("add") && l.reads(end-2, "not", "null") {
			l.replace(span{add, end - 2}, "SET")
		}
	}
}

// tableNotNull rewrites [CONSTRAINT name] NOT NULL column as a CHECK for the parser, and restores it afterwards.
func (l *lifter) tableNotNull(part span) {
	i := l.past(part.from, "add")
	if l.at(i).Is("constraint") {
		i += 2
	}
	if !l.reads(i, "not", "null") || !l.at(i+2).IsName() {
		return
	}
	l.replace(span{i, i + 3}, "CHECK ("+l.at(i+2).Text+")")
	l.note(i, func(c *pg.Constraint, _ *ConstraintClauses) {
		c.Contype, c.Keys, c.RawExpr = pg.ConstrType_CONSTR_NOTNULL, c.RawExpr.GetColumnRef().GetFields(), nil
	})
}

func (l *lifter) constraints(part span) {
	constrained := false
	for i := part.from; i < part.to; i = l.next(i) {
		token := l.at(i)
		if token.Kind == Symbol && token.Text == "(" && constrained {
			l.temporalKey(i)
		}
		switch {
		case token.Kind != Word:
		case token.Is("check", "references", "key", "unique"):
			constrained = true
		case l.reads(i, "generated", "always", "as", "("):
			l.generated(i, l.next(i+3))
		case l.reads(i, "not", "null", "no", "inherit"):
			l.remove(span{i + 2, i + 4})
			l.note(i, func(c *pg.Constraint, _ *ConstraintClauses) { c.IsNoInherit = true })
		case !constrained || !token.Is("enforced") ||
			l.at(i-1).Is("references", "constraint", "add", "column", "index", "tablespace", "."):
		case l.at(i - 1).Is("not"):
			l.remove(span{i - 1, i + 1})
			l.note(i-2, func(_ *pg.Constraint, c *ConstraintClauses) { c.NotEnforced = true })
		case l.at(i-1).Is(")", "cascade", "restrict", "action", "null", "default", "deferrable", "deferred",
			"immediate", "valid", "inherit"),
			l.at(i-2).Is("references", ".", "match"):
			l.remove(span{i, i + 1})
		}
	}
}

func (l *lifter) generated(start, after int) {
	switch {
	case l.at(after).Is("stored"):
		return
	case l.at(after).Is("virtual"):
		l.replace(span{after, after + 1}, "STORED")
	default:
		l.insertAfter(after-1, " STORED")
	}
	l.note(start, func(_ *pg.Constraint, c *ConstraintClauses) { c.Virtual = true })
}

// temporalKey lifts WITHOUT OVERLAPS or PERIOD from the column list at open.
func (l *lifter) temporalKey(open int) {
	end := l.inside(open).to
	if l.reads(end-2, "without", "overlaps") {
		l.remove(span{end - 2, end})
		l.note(open, func(_ *pg.Constraint, c *ConstraintClauses) { c.WithoutOverlaps = true })
	} else if l.reads(end-3, ",", "period") && l.at(end-1).IsName() && !l.at(open-1).Is("check") &&
		!l.at(open-2).Is("primary") {
		l.remove(span{end - 2, end - 1})
		l.note(open, func(_ *pg.Constraint, c *ConstraintClauses) { c.Period = true })
	}
}

func (l *lifter) alterColumn(n int, part span) {
	if i := l.find(part, "set", "expression", "as"); i >= 0 {
		l.replace(span{i + 1, i + 3}, "DEFAULT")
		l.noteCommand(n, CommandClauses{SetExpression: true})
	} else if i := l.find(part, "set", "statistics", "default"); i >= 0 {
		l.replace(span{i + 2, i + 3}, "-1")
	} else if l.reads(part.from, "set", "access", "method", "default") {
		l.replace(span{part.from + 3, part.from + 4}, "heap")
	}
}

func (l *lifter) alterConstraint(n int, part span) {
	var clauses CommandClauses
	attributes := span{part.from + 3, part.to}
	take := func(words ...string) bool {
		i := l.find(attributes, words...)
		if i >= 0 {
			l.remove(span{i, i + len(words)})
		}
		return i >= 0
	}
	clauses.NotEnforced = take("not", "enforced")
	clauses.Enforced = !clauses.NotEnforced && take("enforced")
	clauses.NoInherit = take("no", "inherit")
	clauses.Inherit = !clauses.NoInherit && take("inherit")
	if clauses != (CommandClauses{}) {
		clauses.KeepsTiming = l.find(attributes, "deferrable") < 0 && l.find(attributes, "initially") < 0
		l.noteCommand(n, clauses)
	}
}

func (l *lifter) noteCommand(n int, clauses CommandClauses) {
	if l.commandNotes == nil {
		l.commandNotes = map[int]CommandClauses{}
	}
	l.commandNotes[n] = clauses
}
