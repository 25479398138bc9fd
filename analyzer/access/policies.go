package access

import (
	"slices"

	"schemagen/analyzer/catalog"
)

// bindPolicies gives each table the filter that row-level security adds. Tables that only
// a policy reads are left without theirs, since policies may name each other's tables.
func (b *binder) bindPolicies() {
	for _, r := range slices.Clone(b.relations) {
		if r.access == nil || !r.access.Table.RowSecurity || r.access.Action == Insert || b.err != nil {
			continue
		}
		table := r.access.Table
		s := &scope{level: r.level}
		s.expose(r, table.Name.Name, nil)
		s.items[0].schema = table.Name.Schema
		b.expanding = []*catalog.Table{table}

		// A write that searches must pass the policies for reading too.
		var required []*expr
		for _, command := range appendNew([]string{"select"}, commands[r.access.Action]) {
			required = append(required, b.policyFilter(s, table, command)...)
		}
		b.expanding = nil
		if b.err == nil && len(required) > 0 {
			r.policy = connect(andForm, required...)
		}
		// The query is understood even if a policy is not.
		if b.nodes <= maxNodes && len(b.relations) <= maxRelations {
			b.err = nil
		}
	}
}

var commands = map[Action]string{Read: "select", Update: "update", Delete: "delete"}

func (b *binder) policyFilter(s *scope, table *catalog.Table, command string) []*expr {
	role := applicationRole(table)
	var permissive, required []*expr
	for _, policy := range table.Policies {
		applies := len(policy.Roles) == 0 || slices.Contains(policy.Roles, "public") || slices.Contains(policy.Roles, role)
		switch {
		case !applies || policy.Using == nil || policy.Command != command && policy.Command != "all":
		case policy.Restrictive:
			required = append(required, b.expr(s, policy.Using.Node))
		default:
			permissive = append(permissive, b.expr(s, policy.Using.Node))
		}
	}
	if len(permissive) > 0 {
		required = append(required, connect(orForm, permissive...))
	}
	return required
}

// applicationRole guesses who runs the workload: the role that the most policies filter rows for.
func applicationRole(table *catalog.Table) (role string) {
	counts := map[string]int{}
	for _, policy := range table.Policies {
		if policy.Using == nil || policy.Using.Node.GetAConst() != nil {
			continue
		}
		for _, name := range policy.Roles {
			if counts[name]++; counts[name] > counts[role] {
				role = name
			}
		}
	}
	return role
}

// policyHides reports whether row-level security keeps a clause out of every index scan.
// The server tests rows against a policy before it passes them to a function that could
// leak them, and of the everyday ones only plain comparisons cannot.
func (r *relation) policyHides(c clause) bool {
	if r.policy == nil || c.fromPolicy || !r.access.Table.ForceRowSecurity || len(conjuncts(r.policy)) == 0 {
		return false
	}
	return c.has(func(e *expr) bool {
		switch e.form {
		case operatorForm, anyForm, allForm:
			test := operatorTests[e.name]
			leaks := test != Equal && test != NotEqual && test != Range && e.name != "^@" ||
				slices.ContainsFunc(e.args, func(arg *expr) bool {
					return arg.mentions(r) && (isType(arg.typ, "numeric", "jsonb", "citext") || isEnum(arg.typ) || arg.typ.Array)
				})
			return leaks && e.mentions(r)
		case callForm, castForm:
			return withoutRelabel(e) == e && e.mentions(r)
		}
		return false
	})
}
