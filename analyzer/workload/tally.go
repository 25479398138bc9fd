package workload

import (
	"fmt"
	"regexp"
	"strings"

	"schemagen/analyzer/sqltext"
)

// The limits on what is kept of exports and logs, so that memory does not grow with their size.
const (
	maxShapes     = 50_000
	maxShapeBytes = 16 << 20
	maxEntryBytes = 16 << 20
)

// tally groups the statements of exports and logs by shape.
type tally struct {
	shaper sqltext.Shaper
	// bySpelling finds a shape by its origin and exact text. byTokens ignores spacing and letter case.
	bySpelling, byTokens map[origin]map[string]*shape
	shapes               []*shape
	bytes, keptConstants int

	file *recording
	// line is that of the last entry.
	line int
	// statements counts all that were recognised, and utility those left out.
	statements, utility int
	problems            []*problem
	// touched is scratch space for the shapes of one entry.
	touched []*shape
	// unbound is the last entry's call, if it is wanted as a sample and the log has yet to give its parameters.
	unbound      *sample
	sampledBytes int
}

// recording is one export or log.
type recording struct {
	path string
	// longest is the length of its longest entry. longestBroken is that of the longest entry that does not parse.
	longest, longestBroken int
	problems               map[string]*problem
}

// cutsAt reports whether the file's text seems to have been cut to this length.
// Such text may still parse, and would then give wrong advice.
func (r *recording) cutsAt(length int) bool {
	const trackActivityQuerySize = 1024
	return length == r.longest && (length == r.longestBroken || length == trackActivityQuerySize-1)
}

type shape struct {
	sql, name      string
	file           *recording
	line, length   int
	entries        int
	calls, totalMS float64
	callsKnown     bool
	origin         origin
	variants       []variant
	// samples are the values of a few calls, and slowestMS the time of the slowest.
	samples   [][]string
	slowestMS float64
}

// problem is one reason to skip input, reported once for each file.
type problem struct {
	sqltext.Skipped
	count int
}

// entry is a row of an export or a message of a log.
type entry struct {
	line int
	text string
	// calls is negative when an export does not say.
	calls, totalMS float64
	logged         bool
	// counted is a shape that the log has counted this call for already, in another message.
	counted *shape
}

func (e entry) origin() origin {
	if e.logged {
		return fromLog
	}
	return fromExport
}

func newTally() *tally {
	index := func() map[origin]map[string]*shape { return map[origin]map[string]*shape{fromLog: {}, fromExport: {}} }
	return &tally{bySpelling: index(), byTokens: index()}
}

func (t *tally) startFile(path string) {
	t.file, t.line = &recording{path: path, problems: map[string]*problem{}}, 1
}

func (t *tally) skip(line int, reason string) {
	p := t.file.problems[reason]
	if p == nil {
		p = &problem{
			Skipped: sqltext.Skipped{Position: sqltext.Position{File: t.file.path, Line: line}, Reason: reason},
		}
		t.file.problems[reason], t.problems = p, append(t.problems, p)
	}
	p.count++
}

// add counts the statements of an entry, which share its time. It returns the last query among them, if any.
func (t *tally) add(e entry) *shape {
	t.line, t.touched, t.unbound = e.line, t.touched[:0], nil
	t.file.longest = max(t.file.longest, len(e.text))
	t.shaper.Each(e.text, func(text sqltext.Shape, whole bool) {
		if s := t.find(text, whole, e); s != nil {
			t.touched = append(t.touched, s)
			if e.logged && s != e.counted {
				t.count(s, t.shaper.Constants())
				t.sample(s, e)
			}
		}
	})
	var last *shape
	for _, last = range t.touched {
		last.entries++
		last.totalMS += e.totalMS / float64(len(t.touched))
		if e.calls < 0 {
			last.calls++
		} else if last != e.counted {
			last.calls, last.callsKnown = last.calls+e.calls, true
		}
	}
	return last
}

var (
	wrapper    = regexp.MustCompile(`(?i)^(prepare \S+?( ?\(.*?\))? as|declare \S+ [a-z ]*?cursor [a-z ]*?for) ?`)
	subquery   = regexp.MustCompile(`(?i)\((select|with) `)
	assignment = regexp.MustCompile(`^[\w.]+ ?:= ?`)
	sqlcName   = regexp.MustCompile(`^\s*-- name: (\w+) :[a-z]+\s`)
)

// find returns the record of a query's shape, or nil for a statement that is left out.
func (t *tally) find(text sqltext.Shape, whole bool, e entry) *shape {
	if known := t.bySpelling[e.origin()][string(text)]; known != nil && whole {
		t.statements++
		return known
	}
	first := firstToken(text)
	if first.Is("prepare", "declare") {
		if prefix := wrapper.Find(text); prefix != nil && !strings.Contains(string(prefix), "\x00") {
			return t.find(text[len(prefix):], whole, e)
		}
	}
	// From PostgreSQL 14, an assignment or a condition in PL/pgSQL is recorded without a SELECT.
	if !startsStatement(first) && subquery.Match(text) {
		return t.find(append([]byte("SELECT "), text[len(assignment.Find(text)):]...), whole, e)
	}
	switch {
	case utilityWords.Has(first) && !first.Is("call"):
		t.statements++
		t.utility++
	case strings.HasPrefix(e.text, "<insufficient privilege>"):
		t.skip(e.line, "the server hid the text: export as a role that has pg_read_all_stats")
	case !startsStatement(first):
		t.skip(e.line, "the text is not an SQL statement")
	case !whole || hasEllipsis(text):
		t.statements++
		t.file.longestBroken = max(t.file.longestBroken, len(e.text))
		t.skip(e.line, sqltext.ErrCutShort.Error())
	case len(t.shapes) >= maxShapes || t.bytes+len(text) > maxShapeBytes:
		t.statements++
		t.skip(e.line, fmt.Sprintf("past the limit of %d distinct statements or %d MiB of their text", maxShapes,
			maxShapeBytes>>20))
	default:
		t.statements++
		return t.create(text, e)
	}
	return nil
}

func firstToken(text sqltext.Shape) sqltext.Token {
	lexer := sqltext.NewLexer(string(text[:min(len(text), 16)]))
	return lexer.Next()
}

func hasEllipsis(text sqltext.Shape) bool {
	end := string(text[max(0, len(text)-3):])
	return end == "..." || end == "…"
}

func (t *tally) create(text sqltext.Shape, e entry) *shape {
	sql := text.SQL()
	var key strings.Builder
	for _, token := range sqltext.Tokens(sql) {
		if token.Kind == sqltext.Word {
			token.Text = token.Name()
		}
		key.WriteString(token.Text + " ")
	}
	s := t.byTokens[e.origin()][key.String()]
	if s == nil {
		s = &shape{sql: sql, file: t.file, line: e.line, length: len(e.text), origin: e.origin()}
		if match := sqlcName.FindStringSubmatch(e.text); match != nil {
			s.name = strings.Clone(match[1])
		}
		t.byTokens[e.origin()][key.String()], t.shapes = s, append(t.shapes, s)
	}
	t.bySpelling[e.origin()][string(text)] = s
	t.bytes += len(text)
	return s
}
