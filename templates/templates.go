// Package templates renders changes into up and down steps. All generated SQL stands in its sql folder.
package templates

import (
	"embed"
	"fmt"
	"strings"
	"sync"
	"text/template"
)

//go:embed sql/*.tmpl
var builtIn embed.FS

// Change is the data that one template receives.
type Change interface {
	// Template is the file name of the template, such as "index.tmpl".
	Template() string
}

// Set is the built-in templates with a user's overrides.
type Set struct {
	parse func() (*template.Template, error)
}

// A template marks where steps start with NUL bytes, which no SQL text can hold.
const (
	stepMark  = "\x00step\x00"
	downMark  = "\x00down\x00"
	fieldMark = "\x00"

	// A waiting lock stalls everyone behind it, so transactions give up soon.
	transactionLockTimeout = "2s"
	// A concurrent build blocks no reader or writer while it waits for older transactions.
	concurrentLockTimeout = "10min"
)

// New returns the built-in templates. They are parsed when first used.
func New() *Set {
	return &Set{parse: sync.OnceValues(parseBuiltIn)}
}

func parseBuiltIn() (*template.Template, error) {
	root := template.New("").Option("missingkey=error")
	return root.Funcs(functions(root)).ParseFS(builtIn, "sql/*.tmpl")
}

// Text renders a change that is not a migration, such as a rewritten query.
func (s *Set) Text(change Change) (string, error) { return execute(s, change.Template(), change) }

// IndexBody renders what follows the table's name in CREATE INDEX.
func (s *Set) IndexBody(index Index) (string, error) { return execute(s, "index-body", index) }

func execute[T any](s *Set, name string, data T) (string, error) {
	root, err := s.parse()
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = root.ExecuteTemplate(&out, name, data)
	return strings.TrimSpace(out.String()), err
}

// Steps renders a change. In a template, {{step}} starts a transaction, {{alone}} starts a
// statement that runs outside one, and {{down}} starts the undo of either.
func (s *Set) Steps(change Change) ([]Step, error) {
	text, err := s.Text(change)
	if err != nil {
		return nil, err
	}
	parts := strings.Split(text, stepMark)
	if parts[0] != "" {
		return nil, fmt.Errorf("template %s: SQL stands before the first {{step}} or {{alone}}", change.Template())
	}
	steps := make([]Step, 0, len(parts)-1)
	for _, part := range parts[1:] {
		kind, part, _ := strings.Cut(part, fieldMark)
		timeout, part, _ := strings.Cut(part, fieldMark)
		up, down, _ := strings.Cut(part, downMark)
		if strings.Contains(down, downMark) {
			return nil, fmt.Errorf("template %s: a step has more than one {{down}}", change.Template())
		}
		steps = append(steps, Step{
			Up: strings.TrimSpace(up), Down: strings.TrimSpace(down),
			Transactional: kind == "transaction", LockTimeout: timeout, Template: change.Template(),
		})
	}
	return steps, nil
}
