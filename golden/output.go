package golden

import (
	"path/filepath"
	"strings"

	"schemagen/internal/config"
	"schemagen/internal/generate"
	"schemagen/internal/pipeline"
	"schemagen/internal/report"
)

// The files under expected/.
const (
	expectedDir    = "expected"
	planFile       = "plan.txt"
	migrationsFile = "migrations.txt"
	heldFile       = "held.txt"
	errorFile      = "error.txt"
)

// output gives the text of each file that the case should expect.
func (c Case) output() map[string]string {
	files, err := c.run()
	if err == nil {
		return files
	}
	message := err.Error()
	if dir, err := filepath.Abs(c.Dir); err == nil {
		message = strings.ReplaceAll(message, dir+string(filepath.Separator), "")
	}
	return map[string]string{errorFile: message + "\n"}
}

func (c Case) run() (map[string]string, error) {
	// With an absolute root, no message depends on where the run was started.
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return nil, err
	}
	cfg, err := config.LoadCase(dir)
	if err != nil {
		return nil, err
	}
	plan, err := pipeline.Run(cfg)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	if err := report.Text(&text, plan, report.TextOptions{Details: true}); err != nil {
		return nil, err
	}
	output := map[string]string{planFile: text.String()}
	if held := report.HeldSQL(plan); held != "" {
		output[heldFile] = held
	}
	files, err := generate.Files(cfg, plan)
	var sections []string
	for _, file := range files {
		sections = append(sections, "==> "+file.Name+" <==\n"+file.Text)
	}
	if len(sections) > 0 {
		output[migrationsFile] = strings.Join(sections, "\n")
	}
	return output, err
}
