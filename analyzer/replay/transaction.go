package replay

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
)

// committed leaves out the statements that a ROLLBACK undoes.
func committed(statements []sqltext.Statement) []*sqltext.Statement {
	kept := make([]*sqltext.Statement, 0, len(statements))
	begun, savepoints := -1, map[string]int{}
	for i := range statements {
		statement := &statements[i]
		control := statement.Node.GetTransactionStmt()
		switch control.GetKind() {
		case pg.TransactionStmtKind_TRANS_STMT_BEGIN, pg.TransactionStmtKind_TRANS_STMT_START:
			if begun < 0 {
				begun = len(kept)
			}
		case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
			savepoints[control.SavepointName] = len(kept)
		case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
			if mark, ok := savepoints[control.SavepointName]; ok {
				kept = kept[:min(mark, len(kept))]
			}
		case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
			if begun >= 0 {
				kept = kept[:min(begun, len(kept))]
			}
			fallthrough
		case pg.TransactionStmtKind_TRANS_STMT_COMMIT:
			begun = -1
			if control.Chain {
				begun = len(kept)
			}
		}
		kept = append(kept, statement)
	}
	return kept
}
