package workload

import (
	"strings"
	"testing"

	"schemagen/analyzer/sqltext"
)

func TestAnExcerptIsOneLineWithoutData(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT t.a, t.b, t.c /* x */\nFROM t WHERE s = 'secret' AND n = 123456 LIMIT 5": "SELECT … FROM t " +
			"WHERE s = '…' AND n = … LIMIT 5",
		"UPDATE t SET a = $1, b = (SELECT 1 FROM u) WHERE id = $2": "UPDATE t SET … WHERE id = $2",
		"TABLE " + strings.Repeat("é", 99):                         "TABLE " + strings.Repeat("é", 73) + "…",
	} {
		if got := Parse(sqltext.File{Text: sql}).Queries[0].Excerpt(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
