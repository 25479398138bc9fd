package catalog

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v5"
)

func (p *Policy) identify() Dependent { return Dependent{"policy", p.Name, p.table} }

func (p *Policy) remove(*replay) { p.table.Policies = without(p.table.Policies, p) }

func (t *Table) policy(name string) *Policy {
	return first(t.Policies, func(policy *Policy) bool { return policy.Name == name })
}

func (r *replay) createPolicy(statement *pg.CreatePolicyStmt) {
	table := r.changing(r.table(relationName(statement.Table)))
	if table.policy(statement.PolicyName) != nil {
		fail(duplicateObject, "policy %q for table %q already exists", statement.PolicyName, table.Name.String())
	}
	policy := &Policy{
		Name: statement.PolicyName, Command: statement.CmdName, Restrictive: !statement.Permissive,
		Roles: r.roleNames(statement.Roles), table: table,
	}
	r.bindPolicy(policy, statement.Qual, statement.WithCheck)
	r.number(policy)
	r.partNames[policy.Name] = append(r.partNames[policy.Name], table)
	table.Policies = append(table.Policies, policy)
}

func (r *replay) alterPolicy(statement *pg.AlterPolicyStmt) {
	table := r.changing(r.table(relationName(statement.Table)))
	policy := table.policy(statement.PolicyName)
	if policy == nil {
		fail(undefinedObject, "policy %q for table %q does not exist", statement.PolicyName, table.Name.String())
	}
	if len(statement.Roles) > 0 {
		policy.Roles = r.roleNames(statement.Roles)
	}
	r.bindPolicy(policy, cmp.Or(statement.Qual, policy.Using.node()), cmp.Or(statement.WithCheck, policy.WithCheck.node()))
}

func (r *replay) bindPolicy(policy *Policy, using, withCheck *pg.Node) {
	policy.epoch++
	policy.Using, policy.WithCheck = r.bind(using, policy, policy.table), r.bind(withCheck, policy, policy.table)
}
