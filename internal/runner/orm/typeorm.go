package orm

import (
	"path"
	"regexp"
	"strings"
	"time"

	"schemagen/internal/runner/pack"
)

type typeORM struct {
	None
	// extension and export follow the folder's last migration.
	extension, export string
}

// TypeORMFile matches the name of a migration. Its group is the version.
var TypeORMFile = regexp.MustCompile(`^(\d{13,14})-[^/.]*\.[cm]?[jt]s$`)

// OpenTypeORM opens a folder of migration classes.
func OpenTypeORM(folder Folder, rules *pack.Rules, _ time.Time) (Writer, error) {
	rules.Repeats = true
	t, last := &typeORM{extension: ".ts", export: "export"}, ""
	for _, name := range folder.Names {
		if TypeORMFile.MatchString(name) {
			t.extension, last = path.Ext(name), name
		}
	}
	if !t.typed() && strings.Contains(text(folder.Files, last), "exports") {
		t.export = "module.exports ="
	}
	return t, nil
}

func (t *typeORM) typed() bool { return strings.HasSuffix(t.extension, "ts") }

// Declare uses TypeORM's way to leave an index alone, since its decorator has no order, INCLUDE or expressions.
func (t *typeORM) Declare(c pack.Change) []Declaration {
	var declarations []Declaration
	for _, index := range c.Indexes {
		declarations = append(declarations, Declaration{
			"Put on the entity of " + shown(index.Table.Name) + ", or TypeORM will drop the index:",
			"@Index(" + JavaScript.str(index.Name) + ", { synchronize: false })",
		})
	}
	return append(declarations, removals(c, "the entity of")...)
}

func (t *typeORM) Add(m pack.Migration, version string) ([]File, error) {
	name := camel(m.Name, nil)
	if !word.MatchString(name) {
		name = "Change" + name
	}
	s := &source{Language: JavaScript}
	class := t.export + " class " + name + version
	if t.typed() {
		s.lines(`import type { MigrationInterface, QueryRunner } from "typeorm";`, "")
		class += " implements MigrationInterface"
	}
	s.comments(m.Header)
	s.lines(class + " {")
	s.indented("    ", func() {
		s.lines("name = "+s.str(name+version)+";", "")
		t.method(s, "up", m, m.Up())
		s.lines("")
		t.method(s, "down", m, m.Down())
	})
	s.lines("}")
	return []File{{Name: version + "-" + name + t.extension, Text: s.String()}}, nil
}

// method ends TypeORM's transaction by itself. The property "transaction = false" is an error under TypeORM's
// default of one transaction for all, and migration:revert ignores it.
func (t *typeORM) method(s *source, name string, m pack.Migration, statements []pack.Statement) {
	if t.typed() {
		s.lines("public async " + name + "(queryRunner: QueryRunner): Promise<void> {")
	} else {
		s.lines("async " + name + "(queryRunner) {")
	}
	const (
		wrapped = "const wrapped = queryRunner.isTransactionActive;"
		commit  = "await queryRunner.commitTransaction();"
		start   = "await queryRunner.startTransaction();"
	)
	var before, after []string
	switch {
	case len(statements) == 0:
		before = []string{"// Nothing to do in this direction."}
	case m.Shared:
	case m.Transactional():
		before = []string{
			"// This needs a new transaction, which holds no locks yet.", wrapped, "if (wrapped) " + commit, start,
		}
		after = []string{"if (!wrapped) " + commit}
	default:
		before = []string{"// These statements cannot run in a transaction.", wrapped, "if (wrapped) " + commit}
		after = []string{"if (wrapped) " + start}
	}
	s.indented("    ", func() {
		s.lines(before...)
		for _, statement := range statements {
			s.explain(statement.Comment)
			s.lines("await queryRunner.query(" + s.literal(statement, "") + ");")
		}
		s.lines(after...)
	})
	s.lines("}")
}
