// Package plpgsql reads the control structure of a PL/pgSQL body. SQL and expressions stay text.
//
// pg_query has a PL/pgSQL parser too, but with no catalog to consult it rejects ordinary
// bodies, such as those that assign to a field of a row variable.
package plpgsql

// Statement is one of the types below.
type Statement interface{ isStatement() }

// Block is DECLARE ... BEGIN ... EXCEPTION ... END.
type Block struct {
	Label     string
	Variables []Variable
	Body      []Statement
	Handlers  []Handler
}

// Variable is a declaration. Value is empty for one that starts as null.
type Variable struct {
	Name, Type, Value string
}

// Handler is one WHEN of an EXCEPTION clause. A condition is a name or an SQLSTATE.
type Handler struct {
	Conditions []string
	Body       []Statement
}

// If is IF or CASE.
type If struct {
	Arms []Arm
}

// Arm is one branch. ELSE has the condition "true".
type Arm struct {
	Condition string
	Body      []Statement
}

// Loop is any loop. One with neither While nor Over runs until it exits.
type Loop struct {
	Label string
	While string
	// Over is a query with a row for each turn, whose columns go into Targets.
	Over    string
	Targets []string
	// Dynamic is set when Over is an expression that gives the query's text.
	Dynamic bool
	Body    []Statement
}

// Jump is EXIT or CONTINUE.
type Jump struct {
	Continue    bool
	Label, When string
}

// Return ends the function. Value may be empty.
type Return struct {
	Value string
}

// Raise is a RAISE that throws an error.
type Raise struct{}

// Assign sets a variable. Value is empty when it cannot be told, as for one element of an array.
type Assign struct {
	Target, Value string
}

// SQL is an SQL statement, with its INTO clause taken out.
type SQL struct {
	// Offset is where it starts in the body.
	Offset int
	Text   string
	// Dynamic is set for EXECUTE, whose Text is an expression.
	Dynamic bool
	Into    []string
}

func (*Block) isStatement()  {}
func (*If) isStatement()     {}
func (*Loop) isStatement()   {}
func (*Jump) isStatement()   {}
func (*Return) isStatement() {}
func (*Raise) isStatement()  {}
func (*Assign) isStatement() {}
func (*SQL) isStatement()    {}
