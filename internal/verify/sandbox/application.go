package sandbox

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/internal/lists"
	"schemagen/internal/verify/measure"
)

// AddApplicationRole returns a role that may use all the login's objects, under the policies of the role that the
// application seems to use. It is no member of that role, which may be one of the server's own.
func (d *Database) AddApplicationRole(ctx context.Context, conn *pgx.Conn, schema *catalog.Catalog) (string, error) {
	role := d.sandbox.login + "_app"
	if err := d.sandbox.addRole(ctx, role); err != nil {
		return "", err
	}
	schemas, err := measure.Fetch(ctx, conn,
		"SELECT quote_ident(nspname) FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$|schemagen_guard$)'")
	if err != nil {
		return "", err
	}
	var statements []string
	for _, name := range schemas.Lines() {
		for _, objects := range []string{"", "ALL TABLES IN", "ALL SEQUENCES IN", "ALL ROUTINES IN"} {
			statements = append(statements, "GRANT ALL ON "+objects+" SCHEMA "+name+" TO "+role)
		}
	}
	for _, table := range schema.Tables() {
		user := access.ApplicationRole(table)
		for _, policy := range table.Policies {
			if user != "public" && slices.Contains(policy.Roles, user) {
				statements = append(statements, "ALTER POLICY "+quote.Ident(policy.Name)+" ON "+table.Name.SQL()+
					" TO "+strings.Join(append(lists.Map(policy.Roles, quote.Ident), role), ", "))
			}
		}
	}
	for _, statement := range statements {
		_, _ = conn.Exec(ctx, statement) // The query that needs it then runs as the login.
	}
	return role, ctx.Err()
}
