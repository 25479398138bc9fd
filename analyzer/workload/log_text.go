package workload

import (
	"bufio"
	"cmp"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// readTextLog reads the stderr format, with any log_line_prefix, also as syslog or a container runtime passes it on.
func readTextLog(text *bufio.Reader, into *tally) error {
	log := textLog{serverLog: newServerLog(into)}
	err := eachLine(text, func(number int, line []byte) { log.take(number, string(line)) })
	if err == nil {
		log.flush()
	}
	return err
}

// textLog joins the lines of each entry.
type textLog struct {
	*serverLog
	start         int
	prefix, first string
	// process is set where the entry has it outside its prefix.
	process string
	rest    []byte
}

// continuation matches what syslog or a container runtime puts before a further line of a message.
var continuation = regexp.MustCompile(`^.*?\[\d+-(?:[2-9]|\d\d+)\] (?:#011)?|^[^\t]*(?:\||:|Z|\d) (?:\t|#011)`)

func (l *textLog) take(number int, line string) {
	if !strings.HasPrefix(line, "\t") {
		prefix, message, isEntry := cutSeverity(line)
		if isEntry && !strings.Contains(prefix, "#011") && !strings.Contains(prefix, " \t") {
			l.flush()
			l.start, l.prefix, l.first = number, prefix, message
			return
		}
		if isLogRecord(line) {
			l.flush()
			l.skip(number, "the line is a csvlog or jsonlog record, in a log of another format")
			return
		}
		line = line[len(continuation.FindString(line)):]
	}
	// A stray line is treated as part of the statement, which then fails to parse and is
	// reported. Leaving it out could turn the statement into a shorter one that is valid.
	if len(l.rest) < maxEntryBytes {
		l.rest = append(append(l.rest, '\n'), line...)
	}
}

func (l *textLog) flush() {
	if l.start > 0 {
		l.message(l.start, cmp.Or(l.process, processIn(l.prefix)), l.first+string(l.rest))
	}
	l.start, l.process, l.rest = 0, "", l.rest[:0]
}

// cutSeverity splits a line at "LOG:  " or the like, in any language.
func cutSeverity(line string) (prefix, message string, found bool) {
	for at := 0; ; at++ {
		length := strings.Index(line[at:], ": ")
		if length < 0 || at+length > 1024 {
			return "", "", false
		}
		at += length
		prefix, message = line[:at], line[at+2:]
		last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(prefix, " 12345"))
		// Scripts from Georgian on have no capitals.
		capital := unicode.IsUpper(last) || unicode.IsLetter(last) && last >= 0x10a0
		if capital && strings.HasPrefix(message, " ") || endsInEnglishSeverity(prefix) {
			return prefix, cutErrorCode(strings.TrimLeft(message, " ")), true
		}
	}
}

// endsInEnglishSeverity recognises the severity in a log whose double spaces were collapsed.
func endsInEnglishSeverity(prefix string) bool {
	for _, severity := range []string{"LOG", "DETAIL", "STATEMENT", "ERROR", "CONTEXT", "HINT", "WARNING", "FATAL"} {
		if strings.HasSuffix(prefix, severity) {
			return true
		}
	}
	return false
}

// cutErrorCode drops the code that log_error_verbosity = verbose adds.
func cutErrorCode(message string) string {
	return strings.TrimPrefix(message, "00000: ")
}

// processIn returns the first number in square brackets, which is the process id in the usual prefixes.
func processIn(prefix string) string {
	_, rest, _ := strings.Cut(prefix, "[")
	process, _, _ := strings.Cut(rest, "]")
	process, _, _ = strings.Cut(process, "-")
	return process
}
