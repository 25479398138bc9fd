package workload

import "strings"

// auditPrefix starts a message of pgaudit.
const auditPrefix = "AUDIT: "

// audit is what pgaudit says of a statement.
type audit struct {
	// id numbers the statement within its session, and then the substatement.
	// It repeats for each object that the statement uses.
	id, object       string
	class, statement string
}

// parseAudit reads the comma-separated fields: the type, two ids, class, command, object type, object and statement.
func parseAudit(text string) audit {
	var fields [8]string
	for i := range fields {
		fields[i], text = cutField(text)
	}
	return audit{id: fields[1] + "," + fields[2], object: fields[0] + fields[6], class: fields[3], statement: fields[7]}
}

// cutField takes a field off a line of CSV. Unlike encoding/csv, it lets a field without quotes span lines.
func cutField(text string) (field, rest string) {
	if !strings.HasPrefix(text, `"`) {
		field, rest, _ = strings.Cut(text, ",")
		return field, rest
	}
	for end := 1; end < len(text); end++ {
		if strings.HasPrefix(text[end:], `""`) {
			end++
		} else if text[end] == '"' {
			return strings.ReplaceAll(text[1:end], `""`, `"`), strings.TrimPrefix(text[end+1:], ",")
		}
	}
	// An open quote makes the statement count as cut short.
	return text[1:] + " (", ""
}

func (l *serverLog) audit(line int, process string, a audit) {
	// A line about a function repeats the text of the statement that called it.
	if a.class == "FUNCTION" || a.statement == "<previously logged>" {
		return
	}
	s := l.session(process)
	// Without a process id, only a new object tells a repeat from the same statement in the next session.
	if a.id == s.auditID && (process != "" || a.object != s.auditObject) {
		return
	}
	s.auditID, s.auditObject = strings.Clone(a.id), strings.Clone(a.object)
	if a.statement == "<not logged>" {
		l.skip(line, "pgaudit left out the statement: turn on pgaudit.log_statement")
		return
	}
	if !strings.HasSuffix(a.id, ",1") {
		// It runs inside a function, and only pgaudit logs it. The session's own statement is still under way.
		s = &session{}
	}
	l.call(s, entry{line: line, text: a.statement}, true)
}
