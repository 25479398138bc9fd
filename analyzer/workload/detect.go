package workload

import (
	"bufio"
	"regexp"
	"strings"

	"schemagen/analyzer/sqltext"
)

// reader streams one format of export or log into a tally.
type reader func(text *bufio.Reader, into *tally) error

var (
	csvLogLine = regexp.MustCompile(`(?m)^"?\d{4}-\d\d-\d\d[ T][\d:.]+ ?[\w+:/-]*"?([,;\t]).*` +
		`[,;\t]"?[\pL\d]+"?[,;\t]"?(?:[0-9A-Z]{5}|0)"?[,;\t]`)
	jsonLogLine = regexp.MustCompile(
		`(?m)^\{.*"(error_severity|@?[mM]essage|textPayload|log|logger|auditType)"\s*:.*\}\s*$`)
	// logKey matches the fields that only a log has, and a line of a log inside a string.
	logKey = regexp.MustCompile(`(?i)"(error_severity|errorLevel(_s)?|textPayload|auditType|ingestionTime)"\s*:|LOG: `)
	// workloadKey distinguishes an export or a log from other JSON.
	workloadKey = regexp.MustCompile(`(?i)"calls"|` + logKey.String())
	exportKey   = regexp.MustCompile(`(?i)"calls"\s*:`)
	jsonStart   = regexp.MustCompile(`^\s*(\{\s*"|\[\s*[{\]["])`)
	// documentStart matches JSON whose first value goes on in the next line.
	documentStart = regexp.MustCompile(`^\s*(\[|\{(.*[{[])?\s*\n)`)
)

// detect chooses a reader by the start of a file. It returns nil for SQL.
func detect(head string, isSQLName bool) reader {
	head = strings.TrimLeft(head, "\x00")
	lexer := sqltext.NewLexer(head)
	first := lexer.Next()
	commented := first.Kind == sqltext.Comment && !strings.HasPrefix(first.Text, "---")
	if isSQLName && (commented || startsStatement(first)) {
		return nil
	}
	isLog := logKey.MatchString(head) && !exportKey.MatchString(head)
	switch {
	case isLog && jsonStart.MatchString(head) && (documentStart.MatchString(head) || !jsonLogLine.MatchString(head)):
		return readJSONDocument
	case isMostlyTextLog(head):
		return readTextLog
	case jsonLogLine.MatchString(head):
		return readJSONLines
	case jsonStart.MatchString(head):
		return readJSONExport
	}
	if match := csvLogLine.FindStringSubmatch(head); match != nil && !strings.Contains(match[0], afterSeverity) {
		return func(text *bufio.Reader, into *tally) error { return readCSVLog(text, into, rune(match[1][0])) }
	}
	hasSQL := false
	for line := range strings.Lines(head) {
		lexer = sqltext.NewLexer(line)
		first := lexer.Next()
		if _, _, isEntry := cutSeverity(line); isEntry && !hasSQL && first.Kind != sqltext.Comment {
			return readTextLog
		}
		if read := exportStartingAt(line, hasSQL); read != nil {
			return read
		}
		hasSQL = hasSQL || startsStatement(first) && line[0] != '\t'
	}
	if hasSQL || isSQLName || commented {
		return nil
	}
	return readTextLog
}

// isMostlyTextLog recognises a stderr log with a few csvlog or jsonlog records, as after a change of log_destination.
func isMostlyTextLog(head string) bool {
	records, entries := 0, 0
	for line := range strings.Lines(head) {
		if isLogRecord(line) {
			records++
		} else if _, _, isEntry := cutSeverity(line); isEntry {
			entries++
		}
	}
	return records > 0 && entries > records
}

// isLogRecord is true for the first line of a record of csvlog or jsonlog.
func isLogRecord(line string) bool {
	return strings.HasPrefix(line, "{") && jsonLogLine.MatchString(line) ||
		strings.HasPrefix(strings.TrimPrefix(line, `"`), "2") && csvLogLine.MatchString(line) &&
			!strings.Contains(line, afterSeverity)
}

// afterSeverity tells a stderr line of pgaudit, which has commas too, from a csvlog record.
const afterSeverity = ":  " + auditPrefix

var (
	queryWords = sqltext.NewKeywords(`select with insert update delete merge values table`)
	// utilityWords start the other statements of PostgreSQL.
	utilityWords = sqltext.NewKeywords(`
		abort alter analyse analyze begin call checkpoint close cluster comment commit copy create deallocate
		declare discard do drop end execute explain fetch grant import listen load lock move notify prepare
		reassign refresh reindex release reset revoke rollback savepoint security set show start truncate unlisten
		vacuum`)
)

func startsQuery(first sqltext.Token) bool {
	return queryWords.Has(first) || first.Is("(")
}

func startsStatement(first sqltext.Token) bool {
	return startsQuery(first) || utilityWords.Has(first)
}
