package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"schemagen/analyzer/sqltext"
)

// FileName is the settings file that Load looks for.
const FileName = "schemagen.yaml"

// Load reads the settings file in root. Without one it returns the defaults.
func Load(root string) (Config, error) {
	cfg := Config{Root: root}
	if _, err := os.Stat(filepath.Clean(root)); err != nil {
		return cfg, err
	}
	data, err := os.ReadFile(filepath.Join(root, FileName))
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Join(root, "schemagen.yml")); err == nil {
			return cfg, errors.New("schemagen.yml: rename it to " + FileName)
		}
		return cfg, nil
	}
	if err != nil {
		return cfg, err
	}
	file, err := sqltext.Decode(FileName, data)
	if err != nil {
		return cfg, err
	}
	var document, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(file.Text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return cfg, nil
	} else if err != nil {
		return cfg, located(err)
	}
	if decoder.Decode(&second) == nil && second.Content[0].Tag != "!!null" {
		return cfg, errorAt(second.Content[0], "settings after a --- line would be lost; remove it")
	}
	if err := conform(document.Content[0], reflect.TypeFor[Config](), ""); err != nil {
		return cfg, err
	}
	if err := document.Decode(&cfg); err != nil {
		return cfg, located(err)
	}
	// As on the command line, one value may list several ids.
	for _, ids := range []*[]string{&cfg.Only, &cfg.Skip, &cfg.Allow} {
		if len(*ids) > 0 {
			*ids = strings.Fields(strings.ReplaceAll(strings.Join(*ids, " "), ",", " "))
		}
	}
	return cfg, nil
}

// located turns the YAML library's "line 3: ..." into "schemagen.yaml:3: ...".
func located(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = typeErr.Errors[0]
	}
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		return fmt.Errorf("%s:%s", FileName, rest)
	}
	return fmt.Errorf("%s: %s", FileName, message)
}
