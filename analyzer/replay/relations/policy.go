package relations

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/bind"
	"schemagen/analyzer/replay/session"
)

func CreatePolicy(s *session.Session, statement *pg.CreatePolicyStmt) {
	table := s.Changing(s.RequireNamed(statement.Table))
	if table.Policy(statement.PolicyName) != nil {
		session.Fail(session.DuplicateObject, "policy %q for table %q already exists", statement.PolicyName, table.Name)
	}
	policy := &catalog.Policy{
		Name: statement.PolicyName, Command: statement.CmdName, Restrictive: !statement.Permissive,
		Roles: s.RoleNames(statement.Roles), Table: table,
	}
	bindPolicy(s, policy, statement.Qual, statement.WithCheck)
	s.Add(policy)
}

func AlterPolicy(s *session.Session, statement *pg.AlterPolicyStmt) {
	table := s.Changing(s.RequireNamed(statement.Table))
	policy := table.Policy(statement.PolicyName)
	if policy == nil {
		session.Fail(session.UndefinedObject, "policy %q for table %q does not exist", statement.PolicyName, table.Name)
	}
	if len(statement.Roles) > 0 {
		policy.Roles = s.RoleNames(statement.Roles)
	}
	bindPolicy(s, policy, cmp.Or(statement.Qual, policy.Using.Tree()),
		cmp.Or(statement.WithCheck, policy.WithCheck.Tree()))
}

func bindPolicy(s *session.Session, policy *catalog.Policy, using, withCheck *pg.Node) {
	policy.ForgetUses()
	policy.Using = bind.Expression(s, using, policy, policy.Table)
	policy.WithCheck = bind.Expression(s, withCheck, policy, policy.Table)
}
