package templates

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"schemagen/analyzer/sqltext"
)

// Load returns the built-in templates with those in dir laid over them. A file replaces the
// built-in one of its name, and a define the block of its name. An empty dir overrides nothing.
func Load(root, dir string) (*Set, error) {
	if dir == "" {
		return New(), nil
	}
	files, err := readOverrides(root, dir)
	if err != nil {
		return nil, err
	}
	parsed, err := parseBuiltIn()
	if err != nil {
		return nil, err
	}
	// The user's own files come last, so that their blocks beat those in copies of ours.
	for _, copies := range []bool{true, false} {
		for _, file := range files {
			if slices.Contains(Names(), file.Path) != copies {
				continue
			}
			if err := override(parsed, file); err != nil {
				return nil, err
			}
		}
	}
	return &Set{parse: func() (*template.Template, error) { return parsed, nil }}, nil
}

func readOverrides(root, dir string) ([]sqltext.File, error) {
	folder := dir
	if !filepath.IsAbs(dir) {
		folder = filepath.Join(root, dir)
	}
	// A root follows no link out of the folder, so a template cannot quote another file.
	within, err := os.OpenRoot(folder)
	if err != nil {
		return nil, fmt.Errorf("templates: %w", err)
	}
	defer within.Close()
	names, _ := fs.Glob(within.FS(), "*.tmpl")
	if len(names) == 0 {
		return nil, fmt.Errorf("templates: %s holds no .tmpl file; `schemagen templates DIR` writes the built-in ones",
			dir)
	}
	files := make([]sqltext.File, len(names))
	for i, name := range names {
		data, err := within.ReadFile(name)
		if err != nil {
			return nil, fmt.Errorf("templates: %w", err)
		}
		if files[i], err = sqltext.Decode(name, data); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// override parses a user's file into the set. A file that could have no effect is an error,
// since its name is then most likely misspelled.
func override(set *template.Template, file sqltext.File) error {
	known := set.Lookup(file.Path) != nil
	parsed, err := set.New(file.Path).Parse(file.Text)
	if err != nil {
		return err
	}
	if !known && strings.TrimSpace(parsed.Root.String()) != "" {
		return fmt.Errorf("template: %s:1: no built-in template has this name; they are %s", file.Path,
			strings.Join(Names(), ", "))
	}
	return nil
}

// Names lists the built-in templates' files.
func Names() []string {
	entries, _ := builtIn.ReadDir("sql") // The folder is embedded.
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// Export copies built-in templates into dir: those named, or else all. It overwrites nothing.
func Export(dir string, names []string) ([]string, error) {
	if len(names) == 0 {
		names = Names()
	}
	for _, name := range names {
		if !slices.Contains(Names(), name) {
			return nil, fmt.Errorf("no built-in template is named %q; they are %s", name, strings.Join(Names(), ", "))
		}
		if _, err := os.Lstat(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s exists; nothing was written", filepath.Join(dir, name))
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	for _, name := range names {
		text, _ := builtIn.ReadFile("sql/" + name)
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o666); err != nil {
			return nil, err
		}
	}
	return names, nil
}
