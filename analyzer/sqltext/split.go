package sqltext

import "strings"

// splitter cuts a file into statements as psql would, without parsing them.
type splitter struct {
	Lexer
	path string
	// named is set for query files, where a "-- name:" comment always starts a statement.
	named      bool
	statements []Statement
	comments   []string

	// line is the line number at the offset counted.
	line, counted int
	// ended is the offset after the last semicolon.
	ended int
	open  pending
	// abandoned counts the open quotes met so far.
	abandoned int
	// conditionals are the open \if blocks, and lastBranch is the last of their commands outside a dead branch.
	conditionals []conditional
	lastBranch   Token
}

// pending is the state of the statement that is being read.
type pending struct {
	first, last Token
	// suspect is the first quoted text that contains what looks like the end of a statement.
	suspect  Token
	comments []string
	words    int
	// creates is the kind of object after CREATE [OR REPLACE].
	creates Token
	// parens counts open parentheses, and blocks the open BEGIN ATOMIC and CASE.
	parens, blocks int
	copiesIn       bool
	// values is set by VALUES outside parentheses.
	values bool
}

func split(file File, named bool) []Statement {
	s := splitter{Lexer: NewLexer(file.Text), path: file.Path, named: named, line: 1}
	for token := s.Next(); token.Kind != End; token = s.Next() {
		switch {
		case s.inDeadBranch() && token.Text != `\`:
		case token.Kind == Unterminated, (token.Kind == String || token.Kind == QuotedName) && s.wasLeftOpen(token):
			s.abandon(token)
		case token.Kind == Comment:
			s.comment(token)
		case token.Text == ";" && !s.open.holdsSemicolons():
			s.finish(nil)
		case token.Text == `\`:
			s.command(token)
		default:
			s.add(token)
		}
	}
	s.finish(nil)
	s.reportOpenBranch()
	return s.statements
}

func (s *splitter) add(token Token) {
	p := &s.open
	if p.first.Kind == End {
		p.first, p.comments = token, s.comments
	}
	s.comments = nil
	switch {
	case token.Kind == Word:
		p.word(token)
	case token.Text == "(":
		p.parens++
	case token.Text == ")":
		p.parens--
	}
	p.last = token
}

func (p *pending) word(token Token) {
	p.words++
	switch {
	case p.first.Is("create") && (p.words == 2 || p.words == 4 && p.last.Is("replace")):
		p.creates = token
	case p.creates.Is("function", "procedure") && !p.last.Is(".", "as"):
		if token.Is("atomic") && p.last.Is("begin") || token.Is("case") && p.blocks > 0 {
			p.blocks++
		} else if token.Is("end") && p.blocks > 0 {
			p.blocks--
		}
	case token.Is("stdin"):
		p.copiesIn = p.first.Is("copy") && p.last.Is("from")
	case token.Is("values"):
		p.values = p.values || p.parens == 0
	}
}

// holdsSemicolons reports whether a semicolon here is inside the statement. Parentheses
// count only in CREATE RULE, so that an unclosed one spoils just one statement.
func (p *pending) holdsSemicolons() bool {
	return p.blocks > 0 || p.parens > 0 && p.creates.Is("rule")
}

func (s *splitter) comment(token Token) {
	text := commentText(token.Text)
	isName := s.named && startsWithName.MatchString(token.Text)
	switch {
	case s.open.first.Kind != End:
		if isName && s.startsLine(token) {
			s.finish(nil)
		}
	case !isName && s.ended > 0 && len(s.statements) > 0 && token.Start == s.skipBlanks(s.ended):
		last := &s.statements[len(s.statements)-1]
		last.Comments = append(last.Comments, text)
		return
	}
	s.comments = append(s.comments, text)
}

func (s *splitter) startsLine(token Token) bool {
	before := strings.TrimRight(s.text[:token.Start], " \t")
	return strings.HasSuffix(before, "\n")
}

func (s *splitter) skipBlanks(at int) int {
	return len(s.text) - len(strings.TrimLeft(s.text[at:], " \t"))
}

func (s *splitter) finish(err error) {
	p := s.open
	s.open, s.ended = pending{}, s.at
	if p.first.Kind == End {
		return
	}
	s.line += strings.Count(s.text[s.counted:p.first.Start], "\n")
	s.counted = p.first.Start
	if err == nil && (p.parens > 0 || p.blocks > 0) {
		err = ErrCutShort
	}
	statement := Statement{
		Position: Position{File: s.path, Line: s.line},
		Text:     s.text[p.first.Start:p.last.End()],
		Comments: p.comments,
		Err:      err,
		offset:   p.first.Start,
		Data:     !s.named && p.values && p.first.Is("insert"),
	}
	if p.copiesIn && err == nil {
		statement.CopyData, statement.Err = s.copyData()
	}
	s.statements = append(s.statements, statement)
}
