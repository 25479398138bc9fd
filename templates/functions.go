package templates

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"sync/atomic"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"schemagen/analyzer/quote"
)

// impure matches the functions left in sprig's hermetic set whose result still depends on the
// clock, the time zone, chance or the operating system.
var impure = regexp.MustCompile(`(?i)date|^(ago|duration|unixEpoch|rand|shuffle|uuid|` +
	`gen[a-z]*(key|cert|ca)|buildCustomCert|bcrypt|htpasswd|encryptAES|os)`)

// maxIncludes bounds the nested includes of all concurrent renderings, which the template engine's own depth limit does
// not see.
const maxIncludes = 1000

func functions(root *template.Template) template.FuncMap {
	start := func(kind, timeout string) func(...string) string {
		return func(override ...string) string {
			return stepMark + kind + fieldMark + append(override, timeout)[0] + fieldMark
		}
	}
	var depth atomic.Int32
	all := sprig.HermeticTxtFuncMap()
	for name := range all {
		if impure.MatchString(name) {
			delete(all, name)
		}
	}
	maps.Copy(all, template.FuncMap{
		"step":       start("transaction", transactionLockTimeout),
		"alone":      start("alone", concurrentLockTimeout),
		"down":       func() string { return downMark },
		"ident":      quote.Ident,
		"idents":     quote.Idents,
		"literal":    quote.Literal,
		"dollar":     quote.Dollar,
		"line":       Comment,
		"commented":  commentedLiteral,
		"name":       Name,
		"role":       roleSQL,
		"privileges": privileges,
		"parameters": parameters,
		"regclass":   quote.Regclass,
		"include": func(name string, data any) (string, error) {
			defer depth.Add(-1)
			if depth.Add(1) > maxIncludes {
				return "", fmt.Errorf("%q includes itself", name)
			}
			var out strings.Builder
			err := root.ExecuteTemplate(&out, name, data)
			return out.String(), innermost(err)
		},
	})
	return all
}

// innermost keeps the error of the deepest include, which names the line at fault.
func innermost(err error) error {
	if err == nil {
		return nil
	}
	if i := strings.LastIndex(err.Error(), "template: "); i > 0 {
		return errors.New(err.Error()[i:])
	}
	return err
}
