package schema

import pg "github.com/pganalyze/pg_query_go/v5"

func (r *replay) do(*pg.DoStmt) {
	if changesSchema.MatchString(r.statement.Text) {
		r.unreadable("DDL in a DO block is not followed")
	}
}

func (r *replay) callProcedure(*pg.FuncCall) {}

func (r *replay) runCalls(node *pg.Node) {
	for _, target := range node.GetSelectStmt().TargetList {
		call := target.GetResTarget().Val.GetFuncCall()
		if dotted(call.GetFuncname()).Name == "set_config" && len(call.Args) == 3 {
			r.setParameter(constant(call.Args[0]), append([]string{""}, identifiers(constant(call.Args[1]))...), isTrue(constant(call.Args[2])))
		}
	}
}
