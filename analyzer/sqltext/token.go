package sqltext

import "strings"

// Kind is a kind of token.
type Kind uint8

const (
	// End follows the last token.
	End Kind = iota
	// Word is a keyword or an unquoted name.
	Word
	QuotedName
	// String is a constant in any kind of quotes, dollar quotes included.
	String
	Number
	// Parameter is $n.
	Parameter
	// Symbol is "::" or any other single character, so ">=" is two tokens.
	Symbol
	Comment
	// Unterminated is a quote or comment that runs to the end of the text.
	Unterminated
)

// Token is a piece of SQL text. Start is its byte offset.
type Token struct {
	Kind  Kind
	Start int
	Text  string
}

// End is the offset just after the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// Is reports whether the token is one of the given keywords or symbols, in any letter case.
func (t Token) Is(texts ...string) bool {
	for _, text := range texts {
		if len(text) == len(t.Text) && strings.EqualFold(text, t.Text) {
			return true
		}
	}
	return false
}

// IsName reports whether the token can be an identifier.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == QuotedName }

// Name is the identifier as the server reads it: folded, or without its quotes.
func (t Token) Name() string {
	if t.Kind == Word {
		return foldASCII(t.Text)
	}
	if t.Kind == QuotedName && t.Text[0] == '"' {
		return strings.ReplaceAll(t.Text[1:len(t.Text)-1], `""`, `"`)
	}
	statement, _ := parseAt("SELECT "+t.Text, 1)
	targets := statement.GetSelectStmt().GetTargetList()
	if len(targets) == 0 {
		return ""
	}
	node := targets[0].GetResTarget().Val
	if fields := node.GetColumnRef().GetFields(); len(fields) == 1 {
		return fields[0].GetString_().GetSval()
	}
	return node.GetAConst().GetSval().GetSval()
}

func foldASCII(word string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r | 0x20
		}
		return r
	}, word)
}

// commentText strips a comment of its markers.
func commentText(comment string) string {
	if strings.HasPrefix(comment, "/*") {
		comment = comment[:len(comment)-2]
	}
	return strings.TrimSpace(comment[2:])
}

// Keywords is a set of words in lower case.
type Keywords map[string]bool

// NewKeywords makes a set of the words in list, which blanks separate.
func NewKeywords(list string) Keywords {
	set := Keywords{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// Has reports whether the token is one of the words, in any letter case.
func (k Keywords) Has(token Token) bool {
	var lower [24]byte
	if token.Kind != Word || len(token.Text) > len(lower) {
		return false
	}
	for i, c := range []byte(token.Text) {
		if lower[i] = c; 'A' <= c && c <= 'Z' {
			lower[i] |= 0x20
		}
	}
	return k[string(lower[:len(token.Text)])]
}

// Spelling is a query without its comments, layout and letter case, none of which changes its meaning.
func Spelling(sql string) string {
	var text strings.Builder
	for _, token := range Tokens(sql) {
		if token.Kind == Word {
			token.Text = token.Name()
		}
		text.WriteString(token.Text + " ")
	}
	return text.String()
}
