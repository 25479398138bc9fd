package pipeline

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/workload"
	"schemagen/internal/config"
	"schemagen/internal/runner"
)

// sourceLanguages maps the extension of a file that holds no SQL of its own to what it is written in.
var sourceLanguages = map[string]string{
	".rb": "Ruby", ".py": "Python", ".ts": "TypeScript", ".tsx": "TypeScript", ".js": "JavaScript",
	".mjs": "JavaScript", ".cjs": "JavaScript", ".prisma": "Prisma's schema language", ".go": "Go", ".java": "Java",
	".kt": "Kotlin", ".cs": "C#", ".php": "PHP", ".ex": "Elixir", ".exs": "Elixir", ".rs": "Rust",
}

// refuseSources says what to pass in place of a file such as schema.rb or models.py.
func refuseSources(cfg config.Config) error {
	for i, name := range slices.Concat(cfg.Schema, cfg.Workload) {
		language := sourceLanguages[filepath.Ext(name)]
		// A folder may be named like a file, as in next.js.
		info, err := os.Stat(filepath.Join(cfg.Root, name))
		switch {
		case language == "", err == nil && info.IsDir():
		case i < len(cfg.Schema):
			return fmt.Errorf("%s is written in %s, and the schema must be SQL; %s", name, language, runner.GetDump)
		default:
			return fmt.Errorf("%s is written in %s, and the workload must be SQL; give a server log or a "+
				"pg_stat_statements export, or run `schemagen capture --database-url URL`", name, language)
		}
	}
	return nil
}

var definitionWords = sqltext.NewKeywords("create alter drop comment grant revoke do")

// separateDefinitions takes out of the workload the DDL of any file that holds both tables and queries.
func (in *Inputs) separateDefinitions() {
	isSchema := map[string]bool{}
	for _, file := range in.files {
		isSchema[file.Path] = true
	}
	in.Workload.Queries = slices.DeleteFunc(in.Workload.Queries, func(query *workload.Query) bool {
		return isSchema[query.File] && definitionWords.Has(sqltext.Tokens(query.Text)[0])
	})
}
