package scratch

import "schemagen/analyzer/sqltext"

// CreatesKeyOrSequence reports whether a statement is CREATE UNIQUE INDEX or CREATE SEQUENCE. Some tools print
// those after the constraint or the column that has already created the same object.
func CreatesKeyOrSequence(statement sqltext.Statement) bool {
	return statement.Node.GetIndexStmt().GetUnique() || statement.Node.GetCreateSeqStmt() != nil
}
