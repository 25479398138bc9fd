package sqltext

import (
	"slices"
	"strings"
)

// editor reads a statement by token and collects changes to its text.
type editor struct {
	text   string
	tokens []Token
	// partner holds, for each bracket, the index of the one that matches it.
	partner []int32
	edits   []edit
}

type edit struct {
	start, end int
	text       string
}

func newEditor(text string) *editor {
	e := &editor{text: text, tokens: Tokens(text)}
	e.partner = make([]int32, len(e.tokens))
	var open []int32
	for i, token := range e.tokens {
		e.partner[i] = int32(i)
		if token.Kind != Symbol {
			continue
		}
		switch c := token.Text[0]; {
		case c == '(' || c == '[':
			open = append(open, int32(i))
		case (c == ')' || c == ']') && len(open) > 0:
			last := open[len(open)-1]
			open = open[:len(open)-1]
			e.partner[i], e.partner[last] = last, int32(i)
		}
	}
	return e
}

// at returns token i, or an End token if i is outside the statement.
func (e *editor) at(i int) Token {
	if i < 0 || i >= len(e.tokens) {
		return Token{Start: len(e.text)}
	}
	return e.tokens[i]
}

// reads reports whether the tokens from i on are the given ones.
func (e *editor) reads(i int, words ...string) bool {
	for offset, word := range words {
		if !e.at(i + offset).Is(word) {
			return false
		}
	}
	return true
}

// past returns the index after the given words if they start at i, and otherwise i.
func (e *editor) past(i int, words ...string) int {
	if e.reads(i, words...) {
		return i + len(words)
	}
	return i
}

// pastName returns the index after the qualified name at i.
func (e *editor) pastName(i int) int {
	for e.at(i + 1).Is(".") {
		i += 2
	}
	return i + 1
}

// next steps over one token, or over a whole pair of brackets.
func (e *editor) next(i int) int {
	if i < len(e.partner) {
		return max(i, int(e.partner[i])) + 1
	}
	return i + 1
}

// span is a range of tokens. It includes from and excludes to.
type span struct{ from, to int }

// inside returns the tokens between the bracket at open and the matching one.
func (e *editor) inside(open int) span {
	return span{open + 1, max(open+1, e.next(open)-1)}
}

// find returns the first index of the words in s outside brackets, or -1.
func (e *editor) find(s span, words ...string) int {
	for i := s.from; i < s.to; i = e.next(i) {
		if e.reads(i, words...) {
			return i
		}
	}
	return -1
}

// items splits s at its commas.
func (e *editor) items(s span) []span {
	var items []span
	for comma := e.find(s, ","); comma >= 0; comma = e.find(s, ",") {
		items = append(items, span{s.from, comma})
		s.from = comma + 1
	}
	return append(items, s)
}

func (e *editor) textOf(s span) string {
	if s.to = min(s.to, len(e.tokens)); s.from >= s.to {
		return ""
	}
	return e.text[e.tokens[s.from].Start:e.tokens[s.to-1].End()]
}

// replace puts text in the place of s. Line breaks are kept, so that errors name the right line.
func (e *editor) replace(s span, text string) {
	old, start := e.textOf(s), e.at(s.from).Start
	e.edits = append(e.edits, edit{start, start + len(old), text + strings.Repeat("\n", strings.Count(old, "\n"))})
}

// remove takes s out, with the blanks before it.
func (e *editor) remove(s span) {
	if s.from >= min(s.to, len(e.tokens)) {
		return
	}
	e.replace(s, "")
	last := &e.edits[len(e.edits)-1]
	if after := e.at(s.to); after.Start > last.end || after.Kind == End || after.Is(",", ")", ";") {
		last.start = len(strings.TrimRight(e.text[:last.start], " \t"))
	} else {
		last.text += " "
	}
}

// insert puts text before token i.
func (e *editor) insert(i int, text string) {
	e.replace(span{i, i}, text)
}

// insertAfter puts text right after token i.
func (e *editor) insertAfter(i int, text string) {
	end := e.at(i).End()
	e.edits = append(e.edits, edit{end, end, text})
}

// result applies the edits. One that lies within an earlier one is dropped.
func (e *editor) result() string {
	if len(e.edits) == 0 {
		return e.text
	}
	slices.SortStableFunc(e.edits, func(a, b edit) int { return a.start - b.start })
	var out strings.Builder
	out.Grow(len(e.text))
	done := 0
	for _, change := range e.edits {
		if change.end < done {
			continue
		}
		out.WriteString(e.text[done:max(done, change.start)])
		out.WriteString(change.text)
		done = change.end
	}
	out.WriteString(e.text[done:])
	return out.String()
}

// apply applies the edits, and continues with the result as the text.
func (e *editor) apply() {
	if len(e.edits) > 0 {
		*e = *newEditor(e.result())
	}
}

// moved returns where token i starts in the result.
func (e *editor) moved(i int) int {
	start := e.at(i).Start
	offset := start
	for _, change := range e.edits {
		if change.end <= start {
			offset += len(change.text) - (change.end - change.start)
		}
	}
	return offset
}
