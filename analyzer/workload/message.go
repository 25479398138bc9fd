package workload

import (
	"cmp"
	"strconv"
	"strings"
)

// The words of a log message in each language that the server ships.
var (
	durationWords = []string{
		"duration", "Dauer", "duración", "durata", "durée", "varaktighet", "продолжительность", "тривалість",
		"ხანგრძლივობა", "期間", "执行时间", "실행시간", "수행시간",
	}
	statementWords = []string{
		"statement", "Anweisung", "sentencia", "istruzione", "instruction", "sats", "оператор",
		"ოპერატორი", "გამოსახულება", "文", "语句", "명령 구문",
	}
	executeWords = []string{
		"execute ", "Ausführen ", "ejecutar ", "esecuzione di ", "exécute ", "kör ", "выполнение ", "виконувати ",
		"გაშვება ", "実行 ", "执行 ", "쿼리실행 ",
	}
	// fetchWords follow one of executeWords when a client asks for more rows of a call already counted.
	fetchWords = []string{"fetch ", "Fetch ", "hämtning "}
)

// maxSessions limits the sessions whose last statement is remembered.
const maxSessions = 10_000

// serverLog counts the messages of a log, which read the same in every log format.
type serverLog struct {
	*tally
	sessions map[string]*session
	// newestFirst is set while the messages come in reverse, as log services list them.
	newestFirst bool
}

// session is what a process logged last. Several messages can be about one call.
type session struct {
	// running is the statement whose duration log_duration may give in a later message.
	running *shape
	// earlyMS is a duration that came before its statement, in a log that is newest first.
	earlyMS float64
	// counted is the last statement, until both the server and pgaudit have logged it. audited says which one has.
	counted              *shape
	audited              bool
	auditID, auditObject string
}

func newServerLog(t *tally) *serverLog {
	return &serverLog{tally: t, sessions: map[string]*session{}}
}

func (l *serverLog) session(process string) *session {
	s := l.sessions[process]
	if s == nil {
		if len(l.sessions) > maxSessions {
			clear(l.sessions)
		}
		s = &session{}
		l.sessions[strings.Clone(process)] = s
	}
	return s
}

// message counts a call for "statement:" and "execute name:". The extended protocol's
// "parse" and "bind" belong to the same call.
func (l *serverLog) message(line int, process, text string) {
	if fields, isAudit := strings.CutPrefix(text, auditPrefix); isAudit {
		l.audit(line, process, parseAudit(fields))
		return
	}
	ms, text, timed := cutDuration(text)
	if sql, ok := cutLabel(text); ok {
		s := l.session(process)
		if l.call(s, entry{line: line, text: sql, totalMS: ms}, false); timed {
			s.running = nil
		}
	} else if !timed {
		l.bind(text)
	} else if text == "" {
		s := l.session(process)
		if l.newestFirst {
			s.earlyMS = ms
		} else if s.running != nil {
			s.running.totalMS += ms
			s.running = nil
		}
	}
}

// call counts a statement that the server or pgaudit has logged, unless the other has just done so.
func (l *serverLog) call(s *session, e entry, audited bool) {
	if len(e.text) > maxEntryBytes-headBytes {
		l.skip(e.line, errEntryTooLong.Error())
		return
	}
	e.calls, e.logged, e.totalMS = 1, true, cmp.Or(e.totalMS, s.earlyMS)
	if audited != s.audited {
		e.counted = s.counted
	}
	s.running, s.earlyMS = l.add(e), 0
	s.counted, s.audited = s.running, audited
	if s.counted == e.counted {
		s.counted = nil
	}
}

// isStatementMessage holds for a message about a statement that has no prefix and no severity before it.
func isStatementMessage(text string) bool {
	_, _, timed := cutDuration(text)
	_, labelled := cutLabel(text)
	return timed || labelled || strings.HasPrefix(text, auditPrefix)
}

// cutDuration takes "duration: 1.5 ms" off the front of a message.
func cutDuration(text string) (ms float64, rest string, found bool) {
	rest, found = cutAny(text, durationWords)
	if !found {
		return 0, text, false
	}
	number, rest, _ := strings.Cut(strings.TrimLeft(rest, " :\u00a0"), " ")
	_, rest, _ = strings.Cut(rest, " ")
	if ms, err := strconv.ParseFloat(number, 64); err == nil && ms >= 0 && ms < maxNumber {
		return ms, strings.TrimLeft(rest, " "), true
	}
	return 0, strings.TrimLeft(rest, " "), true
}

func cutLabel(text string) (sql string, found bool) {
	if rest, found := cutAny(text, statementWords); found {
		return strings.CutPrefix(strings.TrimLeft(rest, " \u00a0"), ":")
	}
	rest, found := cutAny(text, executeWords)
	if _, fetches := cutAny(rest, fetchWords); !found || fetches {
		return "", false
	}
	_, sql, found = strings.Cut(rest, ": ")
	return sql, found
}

func cutAny(text string, prefixes []string) (string, bool) {
	for _, prefix := range prefixes {
		if rest, found := strings.CutPrefix(text, prefix); found {
			return rest, true
		}
	}
	return text, false
}
