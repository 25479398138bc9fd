package workload

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func readText(t testing.TB, name, content string) (*Workload, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return Read(dir, []string{name})
}

// summary has a line for each query, and one for each thing skipped.
func summary(w *Workload) []string {
	var lines []string
	for _, q := range w.Queries {
		lines = append(lines, fmt.Sprintf("%gx %gms %s", q.Calls, q.TotalMS, q.Text))
	}
	for _, skipped := range w.Skipped {
		reason, _, _ := strings.Cut(skipped.Reason, ",")
		lines = append(lines, fmt.Sprintf("line %d: %s", skipped.Line, reason))
	}
	return lines
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

// savings are the ways in which tools save the same text.
var savings = map[string]func(string) string{
	"plain":            func(s string) string { return s },
	"bom and crlf":     func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
	"no final newline": func(s string) string { return strings.TrimRight(s, "\n") },
	"cr":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
	"gzip":             zipped,
	"utf-16": func(s string) string {
		s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return s
	},
}

const (
	byEmail = "select a from t where email = $1"
	weighed = "1200x 2500.5ms " + byEmail
	twice   = "2x 4ms " + byEmail
)

var formats = []struct {
	name, text string
	want       []string
}{
	{"csv with a title", "Top queries\n\nQuery,Calls,Total Time\n\"select a from t\n" +
		"where email = $1\",\"1,200\",\"2,500.5\"\n,,\nCOMMIT,9,1\n", []string{weighed}},
	{"semicolons", "sep=;\ncalls;total_exec_time;query\n1.200;2.500,5;" + byEmail + "\n", []string{weighed}},
	{"copy text", "calls\tmean_time\tquery\n2\t2\tselect a from t\\nwhere email = $1\n", []string{twice}},
	{"unknown time", "query,calls,total_time\n" + byEmail + ",2,NULL\n", []string{"2x 0ms " + byEmail}},
	{"only queries", "query\n" + byEmail + "\n", []string{"1x 0ms " + byEmail}},
	{"intervals", "total_exec_time,ncalls,query\n00:00:02.5005,1200," + byEmail + "\n", []string{weighed}},
	{"json", `{"rows": [{"query": "` + byEmail + `", "calls": "1200", "total_exec_time": 2500.5, "x": null}]}`,
		[]string{weighed}},
	{"json lines", strings.Repeat(`{"query": "`+byEmail+`", "calls": 1, "total_time": 2}`+"\n", 2), []string{twice}},
	{"pasted session", "db=# select query, calls\ndb-# from pg_stat_statements;\n  query  | calls \n" +
		"---------+------\n select a || b from t | 3\n(1 row)\n\ndb=#\n",
		[]string{"3x 0ms select a || b from t"}},
	{"bad rows", "query,calls\n<insufficient privilege>,1\n<insufficient privilege>,1\n" + byEmail +
		",many\nselect a from t where b in ('secret,1\n",
		[]string{"line 2: the server hid the text: export as a role that has pg_read_all_stats (and 1 more in " +
			"this file)",
			"line 4: the row's calls or time is not a number", "line 5: the statement is cut short"}},
	{"cut to a width", "query,calls\nselect a from t where b = $1 and c,1\nselect a from t where bcd = $1 and,1\n" +
		"select a from t,1\nselect a from t wh...,1\n",
		[]string{"1x 0ms select a from t", "line 2: the statement is cut short", "line 3: the statement is cut short",
			"line 5: the statement is cut short"}},
	{"wrappers", "query,calls\nPREPARE p(text) AS " + byEmail + ",1\nDECLARE c NO SCROLL CURSOR WITH HOLD FOR " +
		byEmail + ",1\nselect * from pg_class,1\n", []string{"2x 0ms " + byEmail}},

	{"any prefix", "2030-01-01 10:00:00 UTC:10.0.0.1(5):app@db:[7]:LOG:  duration: 1.5 ms  statement: " +
		"select a from t\n\twhere email = 'secret\n\tLOG:  x'\n" +
		"LOG:  00000: duration: 2.5 ms  statement: SELECT a FROM t WHERE email='secret' /* secret */;\n",
		[]string{twice}},
	{"csvlog through a spreadsheet", "2030-01-01 10:00:00 UTC;app;db;7;;s;1;;;;0;LOG;0;duration: 2 ms  statement: " +
		byEmail + ";;\n", []string{"1x 2ms " + byEmail}},
	{"stray records", "[7] LOG:  duration: 2 ms  statement: " + byEmail +
		"\n2030-01-01 10:00:00 UTC,,,7,,s,1,,,,0,LOG,00000,\"ready\",,\n" +
		`{"error_severity":"LOG","message":"ready"}` + "\n[7] LOG:  ready\n[7] LOG:  duration: 2 ms  statement: " +
		byEmail + "\n",
		[]string{twice, "line 2: the line is a csvlog or jsonlog record"}},
	{"extended protocol", "[7] LOG:  duration: 9 ms  parse s: " + byEmail + "\n[7] LOG:  duration: 9 ms  bind s: " +
		byEmail + "\n[7] DETAIL:  parameters: $1 = 'secret'\n" +
		"[7] LOG:  duration: 2 ms  execute s/p: " + byEmail + "\n[7] LOG:  duration: 9 ms  execute fetch from s/p: " +
		byEmail + "\n" +
		"[7] ERROR:  oops\n[7] STATEMENT:  select secret\n", []string{"1x 2ms " + byEmail}},
	{"durations apart", "[7] LOG:  statement: " + byEmail +
		"\n[8] LOG:  statement: begin\n[8] LOG:  duration: 9 ms\n[7] LOG:  duration: 2 ms\n",
		[]string{"1x 2ms " + byEmail}},
	{"french and russian", "LOG:  durée : 2.000 ms, instruction : " + byEmail +
		"\nСООБЩЕНИЕ:  продолжительность: 2.000 мс  выполнение <unnamed>: " + byEmail + "\n", []string{twice}},
	{"syslog", "Jan  1 10:00:00 db postgres[7]: [5-1] LOG:  duration: 2 ms  statement: select a from t\n" +
		"Jan  1 10:00:00 db postgres[7]: [5-2] #011where email = 'x'\n", []string{"1x 2ms " + byEmail}},
	{"compose", "db-1  | LOG:  duration: 2 ms  statement: select a from t\ndb-1  | \twhere email = 'x'\n",
		[]string{"1x 2ms " + byEmail}},
	{"docker json", `{"log":"LOG:  duration: 2 ms  statement: select a from t\n"}` + "\n" +
		`{"log":"\twhere email = 'x'\n"}` + "\n", []string{"1x 2ms " + byEmail}},
	{"several in one message", "LOG:  duration: 4 ms  statement: BEGIN; " + byEmail + "; " + byEmail +
		"; ALTER ROLE r PASSWORD 'secret'\n", []string{twice}},
	{"old-style escapes", `LOG:  statement: select a from t where b = 'O\'secret secret' and c = 'O\'x'` + "\n",
		[]string{"line 1: syntax error"}},
}

func TestFormats(t *testing.T) {
	for _, format := range formats {
		for saving, save := range savings {
			t.Run(format.name+"/"+saving, func(t *testing.T) {
				w, err := readText(t, "input", save(format.text))
				if err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff(format.want, summary(w)); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestSQLIsNotTakenForAnExport(t *testing.T) {
	for _, name := range []string{"q.sql", "q.txt"} {
		w, err := readText(t, name,
			"-- LOG:  statement: select 1\nSELECT\n  query, calls,\n  query\nFROM t WHERE s = 'open'")
		if err != nil || len(w.Queries) != 1 || !strings.Contains(w.Queries[0].SQL, "'open'") {
			t.Errorf("%s: %v, %v", name, w, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"LOG:  checkpoint starting: time\n": "no statement was recognised",
		"calls,rows\n1,2\n":                 "no statement was recognised",
		"\x7fELF\x02\x00\x00\x01":           "not a text file",
		`[{"query": secret}]`:               "line 1: not valid JSON",
		`{"a":` + strings.Repeat("[", 1e5):  "nests deeper",
	} {
		if _, err := readText(t, "input", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func TestCutShortArchiveKeepsWhatIsWhole(t *testing.T) {
	archive := zipped(strings.Repeat("LOG:  statement: "+byEmail+"\n", 10000))
	w, err := readText(t, "log.gz", archive[:len(archive)-20])
	if err != nil || len(w.Queries) != 1 || len(w.Skipped) != 1 {
		t.Fatal(w, err)
	}
}

func TestFolderTakesWorkloadsOnly(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"a.log.1":    "LOG:  duration: 2 ms  statement: " + byEmail,
		"a.log.2.gz": zipped("LOG:  duration: 2 ms  statement: " + byEmail),
		"idle.log":   "",
		"stats.json": `{"tables": []}`,
		"sqlc.json":  "{\"version\": 2, // a comment\n}",
		"notes.txt":  "Select the best.",
		"q.sql.go":   "package db",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	w, err := Read(dir, []string{".", "a.log.1"})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{twice}, summary(w)); diff != "" {
		t.Error(diff)
	}
}

func FuzzRead(f *testing.F) {
	for _, format := range formats {
		f.Add(format.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := reading{recorded: newTally()}
		if err := r.read("input", strings.NewReader(text), false); err != nil {
			return
		}
		w := &Workload{}
		r.recorded.addTo(w)
		for _, q := range w.Queries {
			if q.Line < 1 || q.Calls < 0 || q.TotalMS < 0 {
				t.Errorf("line %d, %g calls, %g ms", q.Line, q.Calls, q.TotalMS)
			}
		}
	})
}

func FuzzEveryLogFormatTellsTheSame(f *testing.F) {
	f.Add("it's", "a")
	f.Add("\nLOG:  statement: select 1\n", "x\"\n2030-01-01 10:00:00 UTC,,,7,,s,1,,,,0,LOG,00000,")
	f.Fuzz(func(t *testing.T, value, comment string) {
		if !utf8.ValidString(value) || !utf8.ValidString(comment) || strings.Contains(value+comment, "\x00") ||
			strings.ContainsAny(comment, "*/:") {
			return
		}
		message := "duration: 2 ms  statement: select a /* " + comment + " */ from t where email = '" +
			strings.ReplaceAll(value, "'", "''") + "'"
		asJSON, _ := json.Marshal(map[string]string{"error_severity": "LOG", "message": message})
		for _, log := range []string{
			"[7] LOG:  " + strings.ReplaceAll(message, "\n", "\n\t"),
			`2030-01-01 10:00:00 UTC,,,7,,s,1,,,,0,LOG,00000,"` + strings.ReplaceAll(message, `"`, `""`) + `",,`,
			string(asJSON),
		} {
			r, w := reading{recorded: newTally()}, &Workload{}
			err := r.read("input", strings.NewReader(log+"\n"+log+"\n"), false)
			if r.recorded.addTo(w); err != nil || !cmp.Equal(summary(w), []string{twice}) {
				t.Errorf("%q reads as %q, %v", log, summary(w), err)
			}
		}
	})
}
