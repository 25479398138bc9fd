package workload

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	timed     = `duration: 2.000 ms  statement: select a from t\n\twhere email = 'secret'`
	rdsLine   = `2030-01-01 10:00:00 UTC:10.0.0.1(5):app@db:[7]:LOG:  ` + timed
	cloudLine = `2030-01-01 10:00:00.1 UTC [7]: [1-1] db=shop,user=app LOG:  `
	auditSQL  = `select a from t where email = 'secret'`
)

// two joins two entries, in which # stands for 1 and then 2.
func two(entry, separator string) string {
	return strings.ReplaceAll(entry, "#", "1") + separator + strings.ReplaceAll(entry, "#", "2")
}

func cloudEntry(second, payload string) string {
	return "  {\n    \"textPayload\": \"" + payload + "\",\n    \"resource\": {\"type\": \"cloudsql_database\"},\n" +
		"    \"timestamp\": \"2030-01-01T10:00:0" + second + "Z\"\n  }"
}

func cloudAudit(fields string) string {
	return `{"protoPayload": {"status": {"message": "OK"}, "request": {"auditClass": "READ", "auditType": "SESSION", ` +
		`"databaseSessionId": 7, "substatementId": 1, "parameter": "secret", ` + fields + `}}}`
}

func TestLogServices(t *testing.T) {
	untimed := "2x 0ms " + byEmail
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"cloud sql": {"[\n" + two(cloudEntry("#", cloudLine+timed), ",\n") + "\n]", []string{twice}},
		"cloud sql, a line an entry and newest first": {"[\n" + strings.Join([]string{
			cloudEntry("6", cloudLine+"duration: 2 ms"), cloudEntry("5", `\twhere email = 'secret'`),
			cloudEntry("5", `\tfrom t`), cloudEntry("5", cloudLine+"statement: select a"),
			cloudEntry("2", `\tfrom t where email = 'secret'`),
			cloudEntry("2", cloudLine+"duration: 2 ms  statement: select a"),
		}, ",\n") + "\n]", []string{twice}},
		"cloud sql, ending in a further line": {"[\n" + strings.Join([]string{
			cloudEntry("5", `\twhere email = 'secret'`), cloudEntry("5", cloudLine+"statement: select a from t"),
			cloudEntry("2", cloudLine+"statement: "+auditSQL),
		}, ",\n") + "\n]", []string{untimed}},
		"cloud sql audit in pieces": {strings.Join([]string{
			cloudAudit(`"statementId": 1, "chunkCount": "1", "chunkIndex": "1", "statement": "` + auditSQL + `"`),
			cloudAudit(`"statementId": 2, "chunkCount": 2, "chunkIndex": 2, "statement": "` + auditSQL[12:] + `"`),
			cloudAudit(`"statementId": 2, "chunkCount": 2, "chunkIndex": 1, "statement": "` + auditSQL[:12] + `"`),
			cloudAudit(`"statementId": 3, "chunkCount": 2, "chunkIndex": 1, "statement": "select a from t"`),
		}, "\n"), []string{untimed, "line 3: a piece of an audited statement is missing"}},
		"cloudwatch events": {"{\n \"events\": [\n" +
			two(`{"timestamp": 1893492000000, "message": "`+rdsLine+`", "ingestionTime": 1}`, ",\n") +
			"\n ],\n \"nextToken\": \"x\"\n}", []string{twice}},
		"cloudwatch subscription": {two(`{"messageType": "DATA_MESSAGE", "logEvents": [{"id": "#", "message": "`+
			rdsLine+`"}]}`, ""), []string{twice}},
		"cloudwatch insights": {`{"results": [` + two(`[{"field": "@ptr", "value": "x"}, `+
			`{"field": "@message", "value": "`+
			rdsLine+`"}]`, ", ") + `], "status": "Complete"}`, []string{twice}},
		"cloudwatch console": {"[" + two(`{"@timestamp": "2030-01-01 10:00:0#.000", "@message": "`+rdsLine+`"}`,
			",\n") + "]", []string{twice}},
		"cloudwatch messages": {"[\n" + two(`"`+rdsLine+`"`, ",\n") + "\n]", []string{twice}},
		"azure storage": {two(`{"category": "PostgreSQLLogs", "properties": {"processId": 7, "errorLevel": "LOG", `+
			`"statement": "secret", "message": "2030-01-01 10:00:00 UTC-6a.7-LOG:  `+timed+`"}}`, "\n"),
			[]string{twice}},
		"azure event hubs, with no prefix": {`{"records": [` + two(`{"properties": {"errorLevel": "LOG", "message": "`+
			timed+`"}}, {"properties": {"errorLevel": "LOG", "message": "connection received"}}`, ", ") + "]}",
			[]string{twice}},
		"azure log analytics": {"[\n" + two(`{"ErrorLevel": "LOG", "ProcessId": 7, "Query": "", "Message": "x-LOG:  `+
			timed+`"}`, ",\n") + "\n]", []string{twice}},
		"cloudnativepg": {two(`{"level": "info", "logger": "wal-archive", "msg": "Archived"}`+"\n"+
			`{"logger": "postgres", "msg": "record", "record": {"process_id": "7", "error_severity": "LOG", `+
			`"query": "", "message": "`+timed+`"}}`, "\n"), []string{twice}},
		"cloudnativepg audit": {two(`{"logger": "pgaudit", "record": {"process_id": "#", "error_severity": "LOG", `+
			`"audit": {"audit_type": "SESSION", "statement_id": "1", "substatement_id": "1", "class": "READ", `+
			`"statement": "`+auditSQL+`", "parameter": "secret"}}}`, "\n"), []string{untimed}},
		"jsonlog inside a collector's": {two(`{"log": "{\"pid\":7,\"error_severity\":\"LOG\",\"message\":\"statement: `+
			auditSQL+`\"}\n"}`, "\n"), []string{untimed}},
		"pgaudit, a line for each object": {two(
			"[7] LOG:  AUDIT: SESSION,#,1,READ,SELECT,TABLE,\"public.\"\"a,b\"\"\",\"select a from \"\"t\"\"\n"+
				"\twhere email = $1\",secret\n"+
				"[7] LOG:  AUDIT: SESSION,#,1,READ,SELECT,TABLE,public.u,<previously logged>,<previously logged>\n"+
				"[7] LOG:  AUDIT: OBJECT,#,1,READ,SELECT,TABLE,public.v,\"select a from \"\"t\"\" where email = "+
				"$1\",\n[7] LOG:  AUDIT: SESSION,#,2,FUNCTION,EXECUTE,FUNCTION,public.f,select 1,<none>", "\n"),
			[]string{`2x 0ms select a from "t" where email = $1`}},
		"pgaudit beside the server's own lines": {two(
			"[7] LOG:  AUDIT: SESSION,#,1,READ,SELECT,,,"+auditSQL+",<not logged>\n"+
				"[7] LOG:  AUDIT: SESSION,#,2,READ,SELECT,,,n := (select 1 from u),<not logged>\n"+
				"[7] LOG:  duration: 2 ms  statement: "+auditSQL, "\n"),
			[]string{twice, "2x 0ms SELECT (select $1 from u)"}},
		"pgaudit that looks like csvlog": {two("2030-01-01 10:00:00.1 UTC [#] LOG:  AUDIT: SESSION,1,1,WRITE,DELETE,,,"+
			"delete from t,<none>", "\n"), []string{"2x 0ms delete from t"}},
		"pgaudit without statements": {"[7] LOG:  statement: " + auditSQL +
			"\n[7] LOG:  AUDIT: SESSION,1,1,READ,SELECT,,,<not logged>,<not logged>",
			[]string{"1x 0ms " + byEmail, "line 2: pgaudit left out the statement: turn on pgaudit.log_statement"}},
	} {
		for saving, save := range savings {
			w, err := readText(t, "input", save(c.text+"\n"))
			if err != nil {
				t.Errorf("%s, %s: %v", name, saving, err)
			} else if diff := cmp.Diff(c.want, summary(w)); diff != "" {
				t.Errorf("%s, %s: %s", name, saving, diff)
				break
			}
		}
	}
}
