package plpgsql

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"schemagen/analyzer/sqltext"
)

var layout = regexp.MustCompile(`"Line":\d+|\\[nt]|\s`)

// outline is a body's tree, without what depends on its layout.
func outline(t *testing.T, body string) string {
	t.Helper()
	block, _, err := Parse(body)
	if err != nil {
		return err.Error()
	}
	tree, err := json.Marshal(block)
	if err != nil {
		t.Fatal(err)
	}
	return layout.ReplaceAllString(string(tree), "")
}

func FuzzCommentsBetweenStatementsChangeNothing(f *testing.F) {
	f.Add("<<top>> DECLARE n CONSTANT int := 1; r record; BEGIN FOR i IN REVERSE 9..n BY 2 LOOP EXIT top WHEN i > " +
		"1; END LOOP; END top")
	f.Add("BEGIN IF a THEN SELECT 1 INTO STRICT x FROM t; ELSIF b THEN EXECUTE 'x;' INTO y USING z; " +
		"ELSE GET DIAGNOSTICS n = ROW_COUNT; END IF; END")
	f.Add("#variable_conflict use_column\nBEGIN CASE x WHEN 1, 2 THEN r.a[1] := 2; END CASE; " +
		"EXCEPTION WHEN a OR SQLSTATE '42P07' THEN RAISE; END;")
	f.Add("BEGIN FOREACH x IN ARRAY xs LOOP INSERT INTO t VALUES (CASE WHEN x THEN 1 END) RETURNING a INTO b; " +
		"END LOOP; RETURN 1; END")
	f.Fuzz(func(t *testing.T, body string) {
		const comment = "/* ; END IF; */"
		var commented strings.Builder
		done := 0
		for _, token := range sqltext.Tokens(body) {
			if token.Is(";") {
				commented.WriteString(body[done:token.End()] + comment)
				done = token.End()
			}
		}
		commented.WriteString(body[done:])
		without := strings.NewReplacer("/*;ENDIF;*/", "", "/*;endif;*/", "")
		got, want := without.Replace(outline(t, commented.String())), without.Replace(outline(t, body))
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
