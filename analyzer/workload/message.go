package workload

import (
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

// maxSessions limits the statements that are kept until their duration is logged.
const maxSessions = 10_000

// serverLog counts the messages of a log, which read the same in every log format.
type serverLog struct {
	*tally
	// running has each process's last statement, whose duration log_duration may give in a later message.
	running map[string]*shape
}

func newServerLog(t *tally) *serverLog {
	return &serverLog{tally: t, running: map[string]*shape{}}
}

// message counts a call for "statement:" and "execute name:". The extended protocol's
// "parse" and "bind" belong to the same call.
func (l *serverLog) message(line int, process, text string) {
	ms, text, timed := cutDuration(text)
	if timed && text == "" {
		if s := l.running[process]; s != nil {
			s.totalMS += ms
			l.running[process] = nil
		}
		return
	}
	sql, ok := cutLabel(text)
	if !ok {
		return
	}
	if len(sql) > maxEntryBytes-headBytes {
		l.skip(line, errEntryTooLong.Error())
		return
	}
	s := l.add(entry{line: line, text: sql, calls: 1, totalMS: ms})
	if !timed {
		if len(l.running) > maxSessions {
			clear(l.running)
		}
		l.running[strings.Clone(process)] = s
	}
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
