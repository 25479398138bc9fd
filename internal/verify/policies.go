package verify

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/quote"
	"schemagen/internal/verify/measure"
	"schemagen/internal/verify/synth"
)

// settingsSQL lists the application's own settings that policies and functions read.
const settingsSQL = `
	SELECT DISTINCT (regexp_matches(source, 'current_setting\s*\(\s*''(\w+(?:\.\w+)+)''', 'gi'))[1]
	FROM (SELECT concat(pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid)) FROM pg_policy
	      UNION ALL SELECT prosrc FROM pg_proc WHERE oid >= 16384) texts (source)`

// hasPolicies reports whether row-level security can change the query's plan.
func (s *Subject) hasPolicies() bool {
	return s.checks == nil && slices.ContainsFunc(s.Accesses, func(use *access.Access) bool {
		return use.Table.RowSecurity && len(use.Table.Policies) > 0 && use.Action != access.Insert
	})
}

// applyPolicies makes the calls of queries run as a role to which row-level security applies, which the login is not.
func (l *Lab) applyPolicies(ctx context.Context) error {
	if l.options.Trusted || !slices.ContainsFunc(l.Subjects, (*Subject).hasPolicies) {
		return nil
	}
	conn, err := l.Session(ctx, l.Database)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	role, err := l.Database.AddApplicationRole(ctx, conn, l.Catalog)
	if err != nil {
		return err
	}
	settings, err := measure.Fetch(ctx, conn, settingsSQL)
	if err != nil {
		return err
	}
	for _, subject := range l.Subjects {
		if !subject.hasPolicies() {
			continue
		}
		var calls []measure.Query
		for _, call := range subject.Calls {
			call.Setup += signIn(role, settings.Lines(), synth.Caller(ctx, conn, subject.Query, call))
			// A policy that wants a setting of which we know nothing fails, or lets the query read nothing.
			_, work, err := call.Count(ctx, conn)
			if err == nil && len(work.Tables) > 0 || measure.SQLState(err) == measure.TimedOut {
				calls = append(calls, call)
			}
		}
		if subject.bypassesPolicies = len(calls) == 0; !subject.bypassesPolicies {
			subject.Calls = calls
		}
	}
	return ctx.Err()
}

// signIn returns SQL that takes a role, and says in each setting who the caller is.
func signIn(role string, settings []string, caller string) string {
	setup := "SET LOCAL ROLE " + quote.Ident(role) + ";"
	for _, name := range settings {
		value := caller
		if strings.HasSuffix(name, "claims") { // PostgREST's setting is a JSON object.
			claims, _ := json.Marshal(map[string]string{"sub": caller})
			value = string(claims)
		}
		setup += fmt.Sprintf("SELECT set_config(%s, %s, true);", quote.Literal(name), quote.Literal(value))
	}
	return setup
}
