package orm

import (
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/internal/runner/pack"
)

// isOrdinary holds for a build with no clause that the frameworks' index operations lack.
func isOrdinary(step pack.Step) bool {
	index := step.Index
	special := func(key catalog.IndexKey) bool { return key.Hash || len(key.OpclassOptions) > 0 }
	return index != nil && !step.Transactional && canState(step.Up) && isPublic(index.Table.Name) &&
		index.Tablespace == "" && index.Split == "" && len(index.Options) == 0 && !index.NullsNotDistinct &&
		!slices.ContainsFunc(index.Keys, special)
}

func isExpression(key catalog.IndexKey) bool { return key.Column == "" }

func hasUsualNulls(key catalog.IndexKey) bool { return key.NullsFirst == key.Descending }

var word = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// keySQL is a key as CREATE INDEX takes it.
func keySQL(key catalog.IndexKey) string {
	words := []string{quote.Ident(key.Column)}
	if isExpression(key) {
		words[0] = "(" + key.Expr.SQL() + ")"
	}
	if key.Collation != "" {
		words = append(words, "COLLATE", key.Collation)
	}
	if key.Opclass != "" {
		words = append(words, key.Opclass)
	}
	if key.Descending {
		words = append(words, "DESC")
	}
	if !hasUsualNulls(key) {
		words = append(words, map[bool]string{true: "NULLS FIRST", false: "NULLS LAST"}[key.NullsFirst])
	}
	return strings.Join(words, " ")
}

// keysAsRead returns the keys that a tool sees if it takes INCLUDE columns for keys.
func keysAsRead(index *catalog.Index) []catalog.IndexKey {
	keys := slices.Clone(index.Keys)
	for _, column := range index.Include {
		keys = append(keys, catalog.IndexKey{Column: column})
	}
	return keys
}
