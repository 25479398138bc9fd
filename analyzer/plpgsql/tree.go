// Package plpgsql reads the control structure of a PL/pgSQL body. SQL and expressions stay text.
//
// pg_query has a PL/pgSQL parser too, but it has no catalog to consult. It rejects ordinary bodies: those that
// assign to a field of a row variable, open a refcursor, use ALIAS FOR $1, or contain YugabyteDB's DDL.
package plpgsql

// Statement is a *Block, *If, *Loop, *Jump or *SQL. Every other statement is read as some of those.
type Statement interface{ isStatement() }

// Block is DECLARE ... BEGIN ... EXCEPTION ... END.
type Block struct {
	Label     string
	Variables []Variable
	// Body starts with the assignments of the variables' initial values.
	Body     []Statement
	Handlers []Handler
}

// Variable is a declaration.
type Variable struct{ Name, Type string }

// Handler is one WHEN of an EXCEPTION clause. A condition is a name or an SQLSTATE.
type Handler struct {
	Conditions []string
	Body       []Statement
}

// If is a branch of IF or CASE, or the condition of WHILE, EXIT WHEN or CONTINUE WHEN.
type If struct {
	Condition  *SQL
	Then, Else []Statement
}

// Loop runs once for each row of Over, or without one until it is left.
type Loop struct {
	Label string
	Over  *SQL
	Body  []Statement
}

// Jump leaves the normal order of statements. Its Label may name a loop or block.
type Jump struct {
	Kind  JumpKind
	Label string
}

// JumpKind is the keyword of a Jump. A greater kind skips more statements.
type JumpKind int

// The kinds of Jump. Raise is a RAISE that throws an error.
const (
	Continue JumpKind = iota + 1
	Exit
	Return
	Raise
)

// SQL is an SQL statement without its INTO clause, or an expression with SELECT put before it.
type SQL struct {
	// Line counts the lines of the body that come before it.
	Line       int
	Text       string
	Expression bool
	// Dynamic is set for EXECUTE: Text is the expression whose value is run.
	Dynamic bool
	// Into holds the targets of INTO, :=, FOR or RETURN.
	Into []Target
}

// Target is a variable that is assigned. Field is set where only part of it is: "[]" stands for an array element.
type Target struct{ Variable, Field string }

// Result is the variable that RETURN assigns.
const Result = "<result>"

func (*Block) isStatement() {}
func (*If) isStatement()    {}
func (*Loop) isStatement()  {}
func (*Jump) isStatement()  {}
func (*SQL) isStatement()   {}
