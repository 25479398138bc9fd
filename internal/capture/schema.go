package capture

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/dialect"
	"schemagen/internal/pgserver"
	"schemagen/templates"
)

var (
	// unstable matches the lines of a dump that differ between two dumps of one schema.
	unstable = regexp.MustCompile(`(?m)^(?:\\(?:un)?restrict \w+|-- Dumped by .*)\r?\n`)
	// userMapping matches the statement's options, which hold the remote role's password.
	userMapping = regexp.MustCompile(`(?m)^(CREATE USER MAPPING FOR .*) OPTIONS \(\r?\n(?:[^']|'[^']*')*?\n\);`)
	// secretOption matches a password among the options of a foreign server or table.
	secretOption = regexp.MustCompile(`(?im)^( +"?\w*(?:password|secret|token|key)"? )E?'(?:[^']|'')*'`)
	keywordPair  = regexp.MustCompile(`(?:^|\s)password\s*=\s*(?:'(?:\\.|[^'\\])*'|\S*)`)
)

// Dump adds the schema that Save will write into dir. A failure is only a warning, unless the schema is
// required or an earlier capture's would be left out of date.
func (c *Capture) Dump(ctx context.Context, dir string, required bool) error {
	path := filepath.Join(dir, SchemaFile)
	old, err := os.ReadFile(path)
	if err == nil && !Wrote(string(old)) {
		err = inTheWay(path)
	} else {
		c.Schema, err = dump(ctx, c.url, c.password, c.server)
	}
	if err != nil && (required || Wrote(string(old))) {
		return fmt.Errorf("reading the schema: %w", err)
	}
	if err != nil {
		c.warn("the schema is not captured: %v", err)
	}
	return nil
}

// dump runs pg_dump, or YugabyteDB's fork of it, which alone prints how tables are sharded.
func dump(ctx context.Context, address, password string, server dialect.Dialect) (string, error) {
	tool := "pg_dump"
	arguments := []string{"--schema-only", "--no-subscriptions", "--no-password", "--lock-wait-timeout=5s"}
	if server.Yugabyte {
		tool = "ysql_dump"
	}
	path, err := pgserver.FindClient(ctx, tool, server.Version)
	if err != nil {
		return "", err
	}
	// Other users can read a command line, so the password goes in the environment.
	command := exec.CommandContext(ctx, path,
		append(arguments, "--encoding=UTF8", "--dbname="+withoutPassword(address))...)
	if command.Env = os.Environ(); password != "" {
		command.Env = append(command.Env, "PGPASSWORD="+password)
	}
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		message, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
		if strings.Contains(message, "permission denied") {
			message += "; it locks each table, so the role needs SELECT on all of them, as pg_read_all_data gives"
		}
		return "", fmt.Errorf("%s failed (%w): %s", tool, err, message)
	}
	text := userMapping.ReplaceAllString(unstable.ReplaceAllString(string(out), ""), "$1;")
	return templates.WithoutPasswords(secretOption.ReplaceAllString(text, "$1'REDACTED'")), nil
}

func withoutPassword(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(parsed.Scheme, "postgres") {
		return urlPassword.ReplaceAllString(keywordPair.ReplaceAllString(address, ""), "$1@")
	}
	if parsed.User != nil {
		parsed.User = url.User(parsed.User.Username())
	}
	return withoutParameters(parsed.String(), "password")
}

var (
	urlPassword = regexp.MustCompile(`^(\w+://[^:/@]*):[^/]*@`)
	// frameworkScheme matches the schemes of SQLAlchemy and GeoDjango.
	frameworkScheme = regexp.MustCompile(`^(?:postgres(?:ql)?\+\w+|postgis)://`)
	// frameworkParameters are those of Prisma's and Rails's URLs that only the framework knows.
	frameworkParameters = []string{
		"schema", "connection_limit", "pool_timeout", "pgbouncer", "statement_cache_size", "socket_timeout",
		"pool", "encoding", "prepared_statements",
	}
)

// standardURL turns the URL that an application uses into one that any PostgreSQL client takes.
func standardURL(address string) string {
	return withoutParameters(frameworkScheme.ReplaceAllString(address, "postgresql://"), frameworkParameters...)
}

func withoutParameters(address string, names ...string) string {
	start, query, found := strings.Cut(address, "?")
	if !found || !strings.HasPrefix(address, "postgres") {
		return address
	}
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(names, name)
	})
	return strings.TrimSuffix(start+"?"+strings.Join(kept, "&"), "?")
}
