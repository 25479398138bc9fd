package workload

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"time"
)

// jsonLog reads jsonlog, and the JSON that log services wrap a server's log in. All of them put each entry in an
// object, in an array or by itself, and differ only in the names and the nesting of its fields.
type jsonLog struct {
	textLog
	// last is the time of the previous entry. trend counts the steps forward in time, less those backward.
	last  time.Time
	trend int
	// tail holds the further lines of a message that come before its first, in a log that is newest first.
	tail []string
	// chunks holds the pieces of the audited statements that Cloud SQL has split.
	chunks map[string]map[string]string
}

// record holds an entry's fields at any depth, by their names in lower case without punctuation.
type record map[string]string

func (r record) get(names ...string) string {
	for _, name := range names {
		if value := r[name]; value != "" {
			return value
		}
	}
	return ""
}

func newJSONLog(into *tally) *jsonLog {
	return &jsonLog{textLog: textLog{serverLog: newServerLog(into)}, chunks: map[string]map[string]string{}}
}

// readJSONLines reads a log that has a whole value on each line, so that a broken line costs only itself.
func readJSONLines(text *bufio.Reader, into *tally) error {
	log := newJSONLog(into)
	err := eachLine(text, log.takeLine)
	log.finish()
	return err
}

// readJSONDocument reads a log that is one or more values of any layout.
func readJSONDocument(text *bufio.Reader, into *tally) error {
	log := newJSONLog(into)
	err := log.walk(text, 1)
	log.finish()
	return err
}

func (l *jsonLog) finish() {
	l.flush()
	l.dropChunks()
}

func (l *jsonLog) takeLine(number int, line []byte) {
	// The server's own jsonlog is the largest by far, and is read faster this way.
	var plain struct {
		Process  int    `json:"pid"`
		Message  string `json:"message"`
		Detail   string `json:"detail"`
		Severity string `json:"error_severity"`
	}
	if json.Unmarshal(line, &plain) == nil && plain.Severity != "" {
		l.message(number, strconv.Itoa(plain.Process), plain.Message)
		l.bind(plain.Detail)
	} else if l.walk(bytes.NewReader(line), number) != nil {
		l.skip(number, "the line is not a whole jsonlog record")
	}
}

func (l *jsonLog) walk(text io.Reader, firstLine int) error {
	walker := newJSONWalker(text, firstLine)
	// open holds a record for each enclosing object that is not a field of another.
	var open []record
	walker.object = func(isField bool) func(line int, names, values []string) {
		if !isField {
			open = append(open, record{})
		}
		return func(line int, names, values []string) {
			r := open[len(open)-1]
			for i, name := range names {
				name = plainName(name)
				r[name] = cmp.Or(r[name], values[i])
			}
			if !isField {
				open = open[:len(open)-1]
				l.takeRecord(line, r)
			}
		}
	}
	walker.item = func(line int, text string) {
		if _, _, isEntry := cutSeverity(text); isEntry {
			l.takeText(line, text)
		}
	}
	return walker.run()
}

func (l *jsonLog) takeRecord(line int, r record) {
	process := r.get("pid", "processid", "processidd", "databasesessionid")
	text := r.get("message", "textpayload", "log")
	if r["field"] == "@message" {
		text = r["value"]
	}
	if at, err := time.Parse(time.RFC3339Nano, strings.Replace(r["timestamp"], " ", "T", 1)); err == nil {
		if !l.last.IsZero() {
			l.trend += at.Compare(l.last)
		}
		l.last, l.newestFirst = at, l.trend < 0
	}
	// Google Cloud's own audit entries have messages too.
	_, isCloudAudit := r["protopayload"]
	switch {
	case r["audittype"] != "":
		l.takeAudit(line, process, r)
	case strings.HasPrefix(text, `{"`) && json.Valid([]byte(text)):
		l.takeLine(line, []byte(text))
	case isStatementMessage(text) && r.get("errorseverity", "errorlevel", "errorlevels") != "":
		l.message(line, process, text)
	case r["errorseverity"] == "" && text != "" && !isCloudAudit:
		l.takeText(line, text)
		l.process = process
	}
}

// takeText reads one or more lines of a stderr log.
func (l *jsonLog) takeText(number int, text string) {
	text = strings.TrimSuffix(text, "\n")
	_, _, isEntry := cutSeverity(text)
	if (!isEntry || text[0] == '\t') && (l.newestFirst || l.start == 0) {
		if len(l.tail) < maxSessions {
			l.tail = append(l.tail, text)
		}
		return
	}
	for i := len(l.tail) - 1; i >= 0 && l.trend <= 0 && !l.last.IsZero(); i-- {
		text += "\n" + l.tail[i]
	}
	l.tail = nil
	for line := range strings.SplitSeq(text, "\n") {
		l.take(number, strings.TrimSuffix(line, "\r"))
	}
}

// takeAudit reads a line of pgaudit that CloudNativePG or Cloud SQL has turned into fields.
func (l *jsonLog) takeAudit(line int, process string, r record) {
	a := audit{
		id: r["statementid"] + "," + r["substatementid"], class: r.get("class", "auditclass"),
		object: r["audittype"] + r.get("objectname", "object"), statement: r["statement"],
	}
	if count, _ := strconv.Atoi(r["chunkcount"]); count > 1 {
		key := process + "," + a.id + "," + a.object
		if l.chunks[key] == nil {
			l.chunks[key] = map[string]string{}
		}
		pieces := l.chunks[key]
		if pieces[r["chunkindex"]] = a.statement; len(pieces) < count {
			if len(pieces)+len(l.chunks) > maxChunks {
				l.dropChunks()
			}
			return
		}
		delete(l.chunks, key)
		a.statement = ""
		for i := range count {
			a.statement += pieces[strconv.Itoa(i+1)]
		}
	}
	l.audit(line, process, a)
}

func (l *jsonLog) dropChunks() {
	if len(l.chunks) > 0 {
		l.skip(l.line, "a piece of an audited statement is missing")
	}
	clear(l.chunks)
}

// maxChunks limits the pieces that wait for the rest of their statements.
const maxChunks = 256
