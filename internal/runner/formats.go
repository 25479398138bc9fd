package runner

import (
	"strings"

	"schemagen/internal/runner/pack"
)

func gooseFiles(s script) []File {
	// goose cuts after any line that ends in a semicolon, even within quotes.
	st := style{wrap: func(sql string) string {
		if strings.Count(sql, ";") == 1 && strings.HasSuffix(sql, ";") && !strings.Contains(sql, "--") {
			return sql
		}
		return "-- +goose StatementBegin\n" + sql + "\n-- +goose StatementEnd"
	}}
	text := s.comment()
	if !s.Transactional() {
		text += "-- +goose NO TRANSACTION\n"
	}
	text += "-- +goose Up\n" + s.up(st) + "\n-- +goose Down\n" + s.down(st)
	return []File{{Name: s.stem() + ".sql", Text: text}}
}

// golangMigrateFiles puts the up file first: a version with only a down file would count as applied.
func golangMigrateFiles(s script) []File {
	st := style{begin: true}
	return []File{
		{Name: s.stem() + ".up.sql", Text: s.comment() + s.up(st)},
		{Name: s.stem() + ".down.sql", Text: s.downFile(st)},
	}
}

func dbmateFiles(s script) []File {
	options := "\n"
	if !s.Transactional() {
		options = " transaction:false\n"
	}
	text := s.comment() + "-- migrate:up" + options + s.up(style{}) + "\n-- migrate:down" + options + s.down(style{})
	return []File{{Name: s.stem() + ".sql", Text: text}}
}

func flywayFiles(s script) []File {
	var note []string
	if !s.Transactional() {
		note = []string{"", "Run Flyway with postgresql.transactional.lock=false, " +
			"or a concurrent build waits for Flyway's own lock."}
	}
	name := s.version + "__" + s.Name + ".sql"
	files := withFlywaySettings(s, File{Name: "V" + name, Text: s.comment(note...) + s.up(style{})})
	if s.flywayUndo {
		return append(files, withFlywaySettings(s, File{Name: "U" + name, Text: s.downFile(style{})})...)
	}
	// Flyway looks at every .sql file below its folder, and the open-source edition rejects the name of an undo file.
	down := manualDown(s)
	down.Name = "down/" + s.version + "__" + s.Name + ".psql"
	return append(files, down)
}

// withFlywaySettings puts a script's .conf file before it, if it needs one.
func withFlywaySettings(s script, file File) []File {
	settings := ""
	if !s.Transactional() {
		settings += "executeInTransaction=false\n"
	}
	if strings.Contains(file.Text, "${") {
		settings += "placeholderReplacement=false\n"
	}
	if settings == "" {
		return []File{file}
	}
	return []File{{Name: file.Name + ".conf", Text: settings}, file}
}

func atlasFiles(s script) []File {
	directive := ""
	if !s.Transactional() {
		directive = "-- atlas:txmode none\n\n"
	}
	return []File{{Name: s.stem() + ".sql", Text: directive + s.comment() + s.up(style{})}, manualDown(s)}
}

func prismaFiles(s script) []File {
	return []File{
		{Name: s.stem() + "/migration.sql", Text: s.comment() + s.up(style{begin: true, block: true})},
		{Name: s.stem() + "/down.sql", Text: s.downFile(style{begin: true})},
	}
}

const breakpoint = "--> statement-breakpoint"

// drizzleFiles puts a breakpoint after each statement but the last, since some drivers take only one at a time.
func drizzleFiles(s script) []File {
	sql := s.up(style{})
	switch {
	case s.Shared:
	case s.Transactional():
		sql = "-- This needs a new transaction, which holds no locks yet.\nCOMMIT;\nBEGIN;\n" + sql
	default:
		sql = "-- These statements cannot run in Drizzle's transaction.\nCOMMIT;\n" + sql + "BEGIN;\n"
	}
	text := s.comment() + strings.Join(pack.Split(sql), "\n"+breakpoint+"\n") + "\n"
	return []File{{Name: s.stem() + ".sql", Text: text}, manualDown(s)}
}

func plainFiles(s script) []File {
	return []File{{Name: s.stem() + ".sql", Text: s.comment() + s.up(style{begin: true})}, manualDown(s)}
}

// manualDown is a script for psql, in a subfolder so that nothing that runs *.sql picks it up.
func manualDown(s script) File {
	s.splits, s.Shared = true, false
	return File{Name: "down/" + s.stem() + ".sql", Text: s.downFile(style{begin: true})}
}
