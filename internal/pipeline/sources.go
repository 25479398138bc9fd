package pipeline

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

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
			return fmt.Errorf("%s is written in %s, and the workload must be SQL; run `schemagen capture --database-url URL`, "+
				"or give a server log or a pg_stat_statements export", name, language)
		}
	}
	return nil
}
