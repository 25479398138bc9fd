package sandbox

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/scratch"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/verify/measure"
	"schemagen/templates"
)

// schemaTimeout is ample for any statement on empty tables.
const schemaTimeout = 60 * time.Second

var (
	missingRole  = regexp.MustCompile(`(?s)^role "(.+)" does not exist$`)
	nextValue    = regexp.MustCompile(`(?i)\bdefault\s+nextval\('([\w."]+)'`)
	onCommitDrop = regexp.MustCompile(`(?is)^(CREATE\s+TEMP.*?)\bON\s+COMMIT\s+DROP\b`)
)

// Load makes a database from a schema. What cannot be loaded is noted in LeftOut, and the rest goes on.
func (s *Sandbox) Load(ctx context.Context, statements []sqltext.Statement) (*Database, error) {
	database, err := s.createDatabase(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := database.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	path := "DEFAULT"
	var waiting []sqltext.Statement
	for i, statement := range statements {
		if i == 0 || statement.File != statements[i-1].File {
			const reset = "RESET ALL; RESET ROLE; DISCARD TEMP; SET check_function_bodies = off; SET search_path = "
			if _, err := conn.Exec(ctx, reset+path); err != nil {
				return nil, err
			}
		}
		if class := scratch.Classify(statement); class.Kind == scratch.DatabasePath {
			path = class.Name
		}
		limited, cancel := context.WithTimeout(ctx, schemaTimeout)
		keys, err := database.runLeniently(limited, conn, statement)
		waiting = append(waiting, keys...)
		cancel()
		if conn.IsClosed() || ctx.Err() != nil {
			return nil, fmt.Errorf("%s: %w", statement.Position, errors.Join(err, ctx.Err()))
		}
		if err != nil {
			s.leaveOut(statement.Position, err)
		}
	}
	for _, key := range waiting {
		if _, err := conn.Exec(ctx, key.Text); err != nil {
			s.leaveOut(key.Position, err)
		}
	}
	if err := database.mirrorForeignTables(ctx, conn); err != nil {
		return nil, err
	}
	return database, database.link(ctx)
}

// runLeniently allows what the catalog does: a key's index that is listed again, and sequences and
// foreign keys' targets that are made later. It returns the statements that add those keys.
func (d *Database) runLeniently(
	ctx context.Context, conn *pgx.Conn, statement sqltext.Statement,
) (keys []sqltext.Statement, err error) {
	err = d.run(ctx, conn, statement)
	if measure.SQLState(err) == duplicateTable && scratch.MayRepeat(statement) {
		return nil, nil
	}
	if measure.SQLState(err) == undefinedTable && nextValue.MatchString(statement.Text) {
		for _, match := range nextValue.FindAllStringSubmatch(statement.Text, -1) {
			// If this fails, the statement below reports what is missing.
			_, _ = conn.Exec(ctx, "CREATE SEQUENCE IF NOT EXISTS "+match[1])
		}
		err = d.run(ctx, conn, statement)
	}
	if measure.SQLState(err) != undefinedTable {
		return nil, err
	}
	now, later := scratch.SplitForeignKeys(d.sandbox.adapt(statement))
	if len(later) == 0 {
		return nil, err
	}
	var path string
	if err := conn.QueryRow(ctx, "SHOW search_path").Scan(&path); err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, now); err != nil {
		return nil, err
	}
	for _, sql := range later {
		keys = append(keys, sqltext.Statement{Position: statement.Position,
			Text: "SELECT set_config('search_path', " + quote.Literal(path) + ", true); " + sql})
	}
	return keys, nil
}

// leaveOut notes that something is missing from the scratch database.
func (s *Sandbox) leaveOut(position sqltext.Position, cause error) {
	skipped := sqltext.Skipped{Position: position, Reason: measure.Message(cause)}
	if !slices.Contains(s.LeftOut, skipped) {
		s.LeftOut = append(s.LeftOut, skipped)
	}
}

// Lacks reports whether an error says that an object is missing, and something was left out.
func (s *Sandbox) Lacks(err error) bool {
	undefined := []string{undefinedTable, "42703", "42704", "42883", undefinedSchema} // Also column, object, function.
	// Without TimescaleDB, the server does not know that extension's index options.
	unknownOption := err != nil && strings.Contains(err.Error(), "unrecognized parameter namespace")
	return len(s.LeftOut) > 0 && (unknownOption || slices.Contains(undefined, measure.SQLState(err)))
}

func (d *Database) run(ctx context.Context, conn *pgx.Conn, statement sqltext.Statement) error {
	switch class := scratch.Classify(statement); class.Kind {
	case scratch.Needless, scratch.Unchecked, scratch.DatabasePath:
		return nil
	case scratch.Copy:
		_, err := conn.PgConn().CopyFrom(ctx, strings.NewReader(statement.CopyData), statement.Text)
		return err
	case scratch.Serverwide:
		return errors.New("it reaches outside the database")
	case scratch.Import:
		return errors.New("the files do not define the tables that it imports")
	case scratch.Role:
		return d.sandbox.addRole(ctx, class.Name)
	case scratch.Extension:
		return d.addExtension(ctx, conn, class)
	case scratch.Setting:
		_, _ = conn.Exec(ctx, statement.Text) // Dumps set parameters that older servers lack.
		return nil
	case scratch.SwitchRole:
		if !d.sandbox.options.Trusted {
			return nil
		}
	}
	// Each statement commits, so that one failure loses nothing else. Temporary tables last to the file's end.
	return d.execWithRoles(ctx, conn, onCommitDrop.ReplaceAllString(d.sandbox.adapt(statement), "$1"))
}

// execWithRoles creates each role that the server finds missing, and tries again.
// That also finds the roles that only a DO block or a function names.
func (d *Database) execWithRoles(ctx context.Context, conn *pgx.Conn, sql string) error {
	for added := ""; ; {
		_, err := conn.Exec(ctx, sql)
		if err == nil {
			return nil
		}
		match := missingRole.FindStringSubmatch(measure.Message(err))
		if match == nil || match[1] == added {
			return err
		}
		added = match[1]
		if err := d.sandbox.addRole(ctx, added); err != nil {
			return err
		}
	}
}

func (s *Sandbox) adapt(statement sqltext.Statement) string {
	text := statement.Text
	if !s.options.Trusted {
		text = scratch.Disowned(statement)
	}
	if !s.Server.Yugabyte {
		text = sqltext.Postgres(text)
	}
	return scratch.WithoutTablespaces(text)
}

// Prepare installs the extensions that steps create, and returns the steps as this database can run them.
func (d *Database) Prepare(ctx context.Context, conn *pgx.Conn, steps []templates.Step) ([]templates.Step, error) {
	steps = slices.Clone(steps)
	for i := range steps {
		for _, half := range []*string{&steps[i].Up, &steps[i].Down} {
			for _, statement := range sqltext.Schema(sqltext.File{Text: *half}) {
				if class := scratch.Classify(statement); class.Kind == scratch.Extension {
					if err := d.addExtension(ctx, conn, class); err != nil {
						return nil, err
					}
				}
				*half = strings.Replace(*half, statement.Text, d.sandbox.adapt(statement), 1)
			}
		}
	}
	return steps, nil
}
