package templates

import (
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
)

// Schema is a whole catalog, printed as a script for an empty database.
type Schema struct {
	*catalog.Catalog
}

// Template implements Change.
func (Schema) Template() string { return "schema.tmpl" }

// Relation is a table or view with some of its parts.
type Relation struct {
	*catalog.Parts
	// Yugabyte selects YSQL.
	Yugabyte bool
}

// Template implements Change.
func (Relation) Template() string { return "schema-table.tmpl" }

// SchemaSQL prints a catalog as a script that builds it in an empty database.
func (s *Set) SchemaSQL(schema *catalog.Catalog) (string, error) {
	sql, err := s.Text(Schema{schema})
	return WithoutPasswords(sql) + "\n", err
}

// TableSQL prints one relation with its constraints, indexes, triggers, policies and grants.
func (s *Set) TableSQL(schema *catalog.Catalog, table *catalog.Table) (string, error) {
	sql, err := s.Text(Relation{table.Parts(), schema.Yugabyte})
	return WithoutPasswords(sql), err
}

// Function bodies and views hold connection strings for dblink, as keywords or as a URL.
var (
	connectionString = regexp.MustCompile(
		`(?i)\b(dbname|host|hostaddr|user|port|service)\s*=[^\n]*\bpassword\s*=[^\n]*|` +
			`'password\s*=[^\n]*\b(dbname|host|hostaddr)\s*=`)
	keywordPassword = regexp.MustCompile(`(?i)(['\s]password\s*=\s*)(''[^']+''|[^\s']+)([\s'])`)
	urlPassword     = regexp.MustCompile(`(\w://[^\s:/@']*:)[^\s@']+@`)
	connectionKey   = regexp.MustCompile(`(?i)\b(dbname|host|hostaddr)\s*=`)
)

// WithoutPasswords blanks the passwords in connection strings.
func WithoutPasswords(sql string) string {
	if !strings.Contains(sql, "://") && !connectionKey.MatchString(sql) {
		return sql
	}
	sql = connectionString.ReplaceAllStringFunc(sql, func(text string) string {
		if !connectionKey.MatchString(text) {
			return text
		}
		return keywordPassword.ReplaceAllString(text, "${1}REDACTED${3}")
	})
	return urlPassword.ReplaceAllString(sql, "${1}REDACTED@")
}

// Relation prepares one of the catalog's definitions for schema-table.tmpl.
func (s Schema) Relation(parts *catalog.Parts) Relation { return Relation{parts, s.Yugabyte} }

// Path is the search path under which the script runs: types and operators of extensions
// stand in it as the files wrote them, with or without a schema.
func (s Schema) Path() []string {
	path := slices.Clone(s.SearchPath())
	add := func(name string) {
		if name != "" && name != "pg_catalog" && !slices.Contains(path, name) {
			path = append(path, name)
		}
	}
	for _, extension := range s.Extensions {
		add(extension.Schema)
	}
	for _, other := range s.Others {
		add(other.Name.Schema)
	}
	return path
}

// Tablegroups are the YugabyteDB tablegroups that hold a table.
func (s Schema) Tablegroups() []string {
	var groups []string
	for _, table := range s.Tables() {
		if table.Tablegroup != "" && !slices.Contains(groups, table.Tablegroup) {
			groups = append(groups, table.Tablegroup)
		}
	}
	return groups
}

// Privileges is what one role may do with one object.
type Privileges struct {
	// Role and List are SQL.
	Role, List string
	// Grantable is set where the role may pass them on.
	Grantable bool
}

// privileges groups grants by role, in the order of their first mention.
func privileges(grants []catalog.Grant) []Privileges {
	var grouped []Privileges
	for _, grant := range grants {
		privilege, role := strings.ToUpper(grant.Privilege), roleSQL(grant.Role)
		if len(grant.Columns) > 0 {
			privilege += " (" + quote.Idents(grant.Columns) + ")"
		}
		if i := slices.IndexFunc(grouped, func(p Privileges) bool {
			return p.Role == role && p.Grantable == grant.Grantable
		}); i >= 0 {
			grouped[i].List += ", " + privilege
		} else {
			grouped = append(grouped, Privileges{role, privilege, grant.Grantable})
		}
	}
	return grouped
}

func roleSQL(role string) string {
	switch role {
	case "public":
		return "PUBLIC"
	case "":
		return "CURRENT_USER"
	}
	return quote.Ident(role)
}
