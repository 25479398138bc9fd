package sqltext

import "strings"

// Lexer cuts SQL or PL/pgSQL into tokens. It allocates nothing and never fails.
type Lexer struct {
	text string
	at   int
}

// NewLexer starts at the beginning of text.
func NewLexer(text string) Lexer { return Lexer{text: text} }

// Tokens returns the tokens of text, without its comments.
func Tokens(text string) []Token {
	tokens := make([]Token, 0, min(len(text)/4+1, 1024))
	lexer := NewLexer(text)
	for token := lexer.Next(); token.Kind != End; token = lexer.Next() {
		if token.Kind != Comment {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

const (
	classSpace = 1 << iota
	classLetter
	classDigit
	classDollar
)

var classes = func() (table [256]uint8) {
	for c := range table {
		switch {
		case c >= 0x80, c == '_', 'a' <= c|0x20 && c|0x20 <= 'z':
			table[c] = classLetter
		case '0' <= c && c <= '9':
			table[c] = classDigit
		case c == ' ', '\t' <= c && c <= '\r':
			table[c] = classSpace
		case c == '$':
			table[c] = classDollar
		}
	}
	return table
}()

// Next returns the next token, comments included; its kind is End after the last.
func (l *Lexer) Next() Token {
	start := l.skip(l.at, classSpace)
	if start == len(l.text) {
		l.at = start
		return Token{Start: start}
	}
	kind, end := l.scan(start)
	if end < 0 {
		kind, end = Unterminated, len(l.text)
	}
	l.at = end
	return Token{Kind: kind, Start: start, Text: l.text[start:end]}
}

// scan returns the kind and the end of the token at start. The end is negative for an open quote.
func (l *Lexer) scan(start int) (Kind, int) {
	c, next := l.text[start], l.byteAt(start+1)
	switch {
	case classes[c] == classLetter:
		return l.word(start)
	case classes[c] == classDigit, c == '.' && classes[next] == classDigit:
		return Number, l.number(start)
	case c == '\'':
		return String, l.quoted(start)
	case c == '"':
		return QuotedName, l.quoted(start)
	case c == '$':
		return l.dollar(start)
	case c == '-' && next == '-':
		return Comment, l.lineEnd(start)
	case c == '/' && next == '*':
		return Comment, l.blockComment(start)
	case c == ':' && next == ':':
		return Symbol, start + 2
	}
	return Symbol, start + 1
}

func (l *Lexer) word(start int) (Kind, int) {
	end := l.skip(start, classLetter|classDigit|classDollar)
	if end > start+1 {
		return Word, end
	}
	switch prefix, next := l.text[start]|0x20, l.byteAt(end); {
	case prefix == 'e' && next == '\'':
		return String, l.escaped(end)
	case (prefix == 'b' || prefix == 'x' || prefix == 'n') && next == '\'':
		return String, l.quoted(end)
	case prefix == 'u' && next == '&' && l.byteAt(end+1) == '\'':
		return String, l.quoted(end + 1)
	case prefix == 'u' && next == '&' && l.byteAt(end+1) == '"':
		return QuotedName, l.quoted(end + 1)
	}
	return Word, end
}

func (l *Lexer) number(start int) int {
	end := l.skip(start, classDigit|classLetter)
	if l.byteAt(end) == '.' && l.byteAt(end+1) != '.' {
		end = l.skip(end+1, classDigit|classLetter)
	}
	sign := l.byteAt(end)
	if l.text[end-1]|0x20 == 'e' && (sign == '+' || sign == '-') && classes[l.byteAt(end+1)] == classDigit {
		end = l.skip(end+1, classDigit)
	}
	return end
}

func (l *Lexer) quoted(start int) int {
	for at := start + 1; ; at++ {
		length := strings.IndexByte(l.text[at:], l.text[start])
		if length < 0 {
			return -1
		}
		if at += length + 1; l.byteAt(at) != l.text[start] {
			return at
		}
	}
}

func (l *Lexer) escaped(start int) int {
	for at := start + 1; at < len(l.text); at++ {
		switch c := l.text[at]; {
		case c == '\\', c == '\'' && l.byteAt(at+1) == '\'':
			at++
		case c == '\'':
			// A string that goes on in the next line keeps its backslash escapes.
			more := l.skip(at+1, classSpace)
			if l.byteAt(more) != '\'' || !strings.Contains(l.text[at:more], "\n") {
				return at + 1
			}
			at = more
		}
	}
	return -1
}

func (l *Lexer) dollar(start int) (Kind, int) {
	if end := l.skip(start+1, classDigit); end > start+1 {
		return Parameter, end
	}
	body := l.skip(start+1, classLetter|classDigit) + 1
	if l.byteAt(body-1) != '$' {
		return Symbol, start + 1
	}
	length := strings.Index(l.text[body:], l.text[start:body])
	if length < 0 {
		return String, -1
	}
	return String, body + length + body - start
}

func (l *Lexer) blockComment(start int) int {
	depth := 0
	for at := start; at+1 < len(l.text); at++ {
		switch l.text[at : at+2] {
		case "/*":
			depth++
			at++
		case "*/":
			depth--
			if at++; depth == 0 {
				return at + 1
			}
		}
	}
	return -1
}

func (l *Lexer) lineEnd(at int) int {
	if length := strings.IndexAny(l.text[at:], "\r\n"); length >= 0 {
		return at + length
	}
	return len(l.text)
}

func (l *Lexer) skip(at int, class uint8) int {
	for at < len(l.text) && classes[l.text[at]]&class != 0 {
		at++
	}
	return at
}

func (l *Lexer) byteAt(at int) byte {
	if at < len(l.text) {
		return l.text[at]
	}
	return 0
}
