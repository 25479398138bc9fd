package runner

import (
	"slices"
	"strings"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/runner/pack"
)

// Prisma opens no transaction, and its newer versions send the statements of a file one by one. After BEGIN, it
// reports "current transaction is aborted" in place of any error. One DO block is atomic without either fault.
const (
	blockStart = "DO $schemagen$ BEGIN"
	blockEnd   = "END $schemagen$;"
)

// runInBlock holds the commands that mean the same in PL/pgSQL, once SELECT has become PERFORM.
var runInBlock = sqltext.NewKeywords(
	"alter analyze comment create delete do drop grant insert lock reset revoke select set truncate update")

// asBlock wraps the statements of a transaction in a DO block. ok is false if PL/pgSQL would misread one.
func asBlock(sql string) (block string, ok bool) {
	block = sql
	for _, statement := range pack.Split(sql) {
		tokens := sqltext.Tokens(statement)
		special := func(t sqltext.Token) bool { return t.Is("into", "found", "atomic", "transaction", "returning") }
		if tokens[0].Is("insert") {
			tokens = slices.Delete(tokens, 1, 2)
		}
		if !runInBlock.Has(tokens[0]) || slices.ContainsFunc(tokens, special) {
			return "", false
		}
		if first := tokens[0]; first.Is("select") {
			block = strings.Replace(block, statement, statement[:first.Start]+"PERFORM"+statement[first.End():], 1)
		}
	}
	block = blockStart + "\n" + block + "\n" + blockEnd
	return block, strings.Count(block, "$schemagen$") == 2 && strings.TrimSpace(withoutBlock("\n"+block)) == sql
}

// withoutBlock undoes asBlock in a file, keeping its line numbers.
func withoutBlock(text string) string {
	if !strings.Contains(text, "\n"+blockStart) {
		return text
	}
	return strings.NewReplacer("\n"+blockStart, "\n", "\n"+blockEnd, "\n", "\nPERFORM ", "\nSELECT ").Replace(text)
}
