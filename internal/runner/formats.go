package runner

import "strings"

func gooseFiles(s script) []File {
	// goose cuts after any line that ends in a semicolon, even within quotes.
	st := style{wrap: func(sql string) string {
		if strings.Count(sql, ";") == 1 && strings.HasSuffix(sql, ";") && !strings.Contains(sql, "--") {
			return sql
		}
		return "-- +goose StatementBegin\n" + sql + "\n-- +goose StatementEnd"
	}}
	text := s.comment()
	if !s.transactional() {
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
	if !s.transactional() {
		options = " transaction:false\n"
	}
	text := s.comment() + "-- migrate:up" + options + s.up(style{}) + "\n-- migrate:down" + options + s.down(style{})
	return []File{{Name: s.stem() + ".sql", Text: text}}
}

func flywayFiles(s script) []File {
	var note []string
	if !s.transactional() {
		note = []string{"", "Run Flyway with postgresql.transactional.lock=false, or a concurrent build waits for Flyway's own lock."}
	}
	name := s.version + "__" + s.name + ".sql"
	var files []File
	for _, file := range []File{
		{Name: "V" + name, Text: s.comment(note...) + s.up(style{})},
		{Name: "U" + name, Text: s.downFile(style{})},
	} {
		settings := ""
		if !s.transactional() {
			settings += "executeInTransaction=false\n"
		}
		if strings.Contains(file.Text, "${") {
			settings += "placeholderReplacement=false\n"
		}
		if settings != "" {
			files = append(files, File{Name: file.Name + ".conf", Text: settings})
		}
		files = append(files, file)
	}
	return files
}

func atlasFiles(s script) []File {
	directive := ""
	if !s.transactional() {
		directive = "-- atlas:txmode none\n\n"
	}
	return []File{{Name: s.stem() + ".sql", Text: directive + s.comment() + s.up(style{})}, manualDown(s)}
}

func prismaFiles(s script) []File {
	st := style{begin: true}
	return []File{
		{Name: s.stem() + "/migration.sql", Text: s.comment() + s.up(st)},
		{Name: s.stem() + "/down.sql", Text: s.downFile(st)},
	}
}

func plainFiles(s script) []File {
	return []File{{Name: s.stem() + ".sql", Text: s.comment() + s.up(style{begin: true})}, manualDown(s)}
}

// manualDown is a script for psql, in a subfolder so that nothing that runs *.sql picks it up.
func manualDown(s script) File {
	s.splits = true
	return File{Name: "down/" + s.stem() + ".sql", Text: s.downFile(style{begin: true})}
}
