package sqltext

import (
	"errors"
	"fmt"
	"strings"
)

// copyData moves past the rows of COPY ... FROM stdin.
func (s *splitter) copyData() (string, error) {
	if s.named {
		return "", nil
	}
	start := s.lineEnd(s.at)
	for at := start; ; {
		length := strings.Index(s.text[at:], "\n\\.")
		if length < 0 {
			return "", errors.New(`no line with \. ends the data of this COPY`)
		}
		if at += length + 3; s.lineEnd(at) == at {
			s.at = at
			_, data, _ := strings.Cut(s.text[start:at-2], "\n")
			return data, nil
		}
	}
}

// command handles a psql command, which runs to the end of its line.
func (s *splitter) command(backslash Token) {
	line := s.text[backslash.Start:s.lineEnd(backslash.Start)]
	name := s.text[backslash.End():s.skip(backslash.End(), classLetter)]
	inStatement := s.open.first.Kind != End
	if name == "" && inStatement && !s.inDeadBranch() {
		if s.byteAt(s.at) != ';' {
			s.add(backslash)
		}
		return
	}
	s.at = backslash.Start + len(line)
	if name == "if" || name == "elif" || name == "else" || name == "endif" {
		s.branch(Token{Kind: Symbol, Start: backslash.Start, Text: line}, name, line[1+len(name):])
	}
	if s.inDeadBranch() {
		return
	}
	switch name {
	case "g", "gx", "gset", "gdesc", "watch", "crosstabview":
		s.finish(nil)
	case "gexec":
		s.finish(errors.New(`the statements that \gexec would run are not known`))
	case "i", "ir", "include", "include_relative":
		s.finish(nil)
		s.add(Token{Kind: Symbol, Start: backslash.Start, Text: line})
		s.finish(fmt.Errorf(`\%s is not followed: give that file as an input too`, name))
	case "copy":
		if strings.Contains(strings.ToLower(line), "from stdin") {
			_, _ = s.copyData() // Rows without an end are reported when they fail to parse.
		}
	}
}
