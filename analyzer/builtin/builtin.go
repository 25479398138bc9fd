// Package builtin knows PostgreSQL's own functions, operators and casts, from a server's catalog.
package builtin

import (
	_ "embed"
	"strings"
	"sync"
)

// server is the output of server.sql on the oldest supported PostgreSQL. Its test writes and checks it.
//
//go:embed server.txt
var server string

// others has, in the same form, the few entries of later versions and of common extensions that queries rely on.
//
//go:embed others.txt
var others string

// The names under which casts are listed. They cannot be the name of a function or an operator.
const (
	// Cast has an overload for each cast by a function, or with no conversion.
	Cast = "::"
	// FromText and ToText have an overload for each type's input and output function, which serve the other casts.
	FromText, ToText = "text::", "::text"
)

// Overload is one function, operator or cast. Types have their names in pg_type, with [] for an array.
type Overload struct {
	Arguments []string
	// Result is empty when it is not known.
	Result string
	flags  string
}

// Immutable reports whether the server accepts the overload in an index.
func (o Overload) Immutable() bool { return strings.Contains(o.flags, "i") }

// Volatile reports whether two calls in one statement can give different results.
func (o Overload) Volatile() bool { return strings.Contains(o.flags, "v") }

// Strict reports whether any null argument gives a null result.
func (o Overload) Strict() bool { return strings.Contains(o.flags, "n") }

// Aggregate reports whether the overload is an aggregate function.
func (o Overload) Aggregate() bool { return strings.Contains(o.flags, "a") }

// ReturnsSet reports whether a call can return many rows.
func (o Overload) ReturnsSet() bool { return strings.Contains(o.flags, "r") }

// HasFixedResult is false where the result is a row, or has a type that follows from the arguments.
func (o Overload) HasFixedResult() bool {
	return !strings.HasPrefix(o.Result, "any") && o.Result != "record"
}

// Overloads returns the functions or operators of a name. The caller must not change them.
func Overloads(name string) []Overload { return byName()[name] }

var byName = sync.OnceValue(func() map[string][]Overload {
	all := map[string][]Overload{}
	for _, list := range []string{server, others} {
		for line := range strings.Lines(list) {
			if fields := strings.Fields(line); len(fields) >= 3 && fields[0] != "--" {
				overload := Overload{flags: fields[1], Result: strings.Trim(fields[2], "?"), Arguments: fields[3:]}
				all[fields[0]] = append(all[fields[0]], overload)
			}
		}
	}
	return all
})
