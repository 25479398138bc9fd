package access

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/resolve"
	"schemagen/internal/lists"
)

// addPolicies gives each table the filter that row-level security adds. Tables that only
// a policy reads are left without theirs, since policies may name each other's tables.
func (p *planner) addPolicies(resolver *resolve.Resolver, info *resolve.Info) {
	for _, r := range slices.Clone(info.Relations) {
		if r.Table == nil || !r.Table.RowSecurity || r.Action == Insert {
			continue
		}
		understood := true
		condition := func(policy *catalog.Policy) *expr {
			e, err := resolver.Policy(info, r, policy.Using.Node)
			understood = understood && err == nil
			return e
		}
		// A write that searches must pass the policies for reading too.
		var required []*expr
		for _, command := range lists.With([]string{"select"}, commands[r.Action]) {
			required = append(required, policyFilter(r.Table, command, condition)...)
		}
		// The query is understood even if a policy is not.
		if understood && len(required) > 0 {
			p.relation(r).policy = resolve.Connect(resolve.And, required...)
		}
	}
}

var commands = map[Action]string{Read: "select", Update: "update", Delete: "delete"}

func policyFilter(table *catalog.Table, command string, condition func(*catalog.Policy) *expr) []*expr {
	role := ApplicationRole(table)
	var permissive, required []*expr
	for _, policy := range table.Policies {
		applies := len(policy.Roles) == 0 || slices.Contains(policy.Roles, "public") ||
			slices.Contains(policy.Roles, role)
		switch {
		case !applies || policy.Using == nil || policy.Command != command && policy.Command != "all":
		case policy.Restrictive:
			required = append(required, condition(policy))
		default:
			permissive = append(permissive, condition(policy))
		}
	}
	if len(permissive) > 0 {
		required = append(required, resolve.Connect(resolve.Or, permissive...))
	}
	return required
}

// ApplicationRole guesses who runs the workload: the role that the most policies filter rows for.
func ApplicationRole(table *catalog.Table) (role string) {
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

// policyHides reports whether row-level security keeps a clause out of every index scan. The server applies a policy
// before any function that is not leakproof. Of the common ones, only plain comparisons are.
func (r *relation) policyHides(c clause) bool {
	if r.policy == nil || c.fromPolicy || !r.Table.ForceRowSecurity || len(conjuncts(r.policy)) == 0 {
		return false
	}
	return c.Has(func(e *expr) bool {
		switch e.Form {
		case resolve.Operator, resolve.Any, resolve.All:
			test := operatorTests[e.Name]
			leaks := test != Equal && test != NotEqual && test != Range && e.Name != "^@" ||
				slices.ContainsFunc(e.Args, func(arg *expr) bool {
					return r.isIn(arg) &&
						(arg.Type.Is("numeric", "jsonb", "citext") || arg.Type.IsEnum() || arg.Type.Array)
				})
			return leaks && r.isIn(e)
		case resolve.Call, resolve.Cast:
			return e.Bare() == e && r.isIn(e)
		}
		return false
	})
}
