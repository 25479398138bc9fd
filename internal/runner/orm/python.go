package orm

import (
	"regexp"
	"slices"
	"strings"
)

// python is a run of Python's tokens, which is enough to read the literals and calls of a migration.
type python []pythonToken

// pythonToken is a dotted name, a string, a symbol, or a pair of brackets with what they hold.
type pythonToken struct {
	// text is a string's value, or else the token as written. For brackets it is the opening one.
	text     string
	isString bool
	// items holds what stands between the brackets' commas.
	items []python
}

var pythonLexeme = regexp.MustCompile(
	`#.*|[rbuRBU]{0,2}(?:"""(?s:\\.|[^\\])*?"""|'''(?s:\\.|[^\\])*?'''|` + shortString + `)|[\pL\pN_.]+|\S`)

func parsePython(text string) python {
	// Each open bracket has a token on the stack, whose last item is being filled.
	stack := []pythonToken{{items: []python{nil}}}
	add := func(token pythonToken) {
		items := stack[len(stack)-1].items
		items[len(items)-1] = append(items[len(items)-1], token)
	}
	for _, lexeme := range pythonLexeme.FindAllString(text, -1) {
		top := len(stack) - 1
		switch {
		case lexeme[0] == '#':
		case len(lexeme) > 1 && strings.ContainsAny(lexeme, `"'`):
			body := strings.TrimLeft(lexeme, "rbuRBU")
			add(pythonToken{text: Python.unescape(strings.Trim(body, body[:1])), isString: true})
		case lexeme == "(", lexeme == "[", lexeme == "{":
			stack = append(stack, pythonToken{text: lexeme, items: []python{nil}})
		case top > 0 && (lexeme == ")" || lexeme == "]" || lexeme == "}"):
			closed := stack[top]
			stack = stack[:top]
			add(closed)
		case top > 0 && lexeme == ",":
			stack[top].items = append(stack[top].items, nil)
		default:
			add(pythonToken{text: lexeme})
		}
	}
	return stack[0].items[0]
}

func (t pythonToken) is(text string) bool { return !t.isString && t.text == text }

// assigned returns the first token of the value that is assigned to a name, with or without a type.
func (p python) assigned(name string) python {
	for i, token := range p[:max(0, len(p)-1)] {
		if token.is(name) && (p[i+1].is("=") || p[i+1].is(":")) {
			if equals := slices.IndexFunc(p[i:len(p)-1], func(t pythonToken) bool { return t.is("=") }); equals > 0 {
				return p[i+equals+1 : i+equals+2]
			}
		}
	}
	return nil
}

// items returns what the first pair of brackets holds.
func (p python) items() []python {
	for _, token := range p {
		if token.items != nil {
			return token.items
		}
	}
	return nil
}

// strings lists the strings at any depth.
func (p python) strings() []string {
	var found []string
	for _, token := range p {
		if token.isString {
			found = append(found, token.text)
		}
		for _, item := range token.items {
			found = append(found, item.strings()...)
		}
	}
	return found
}

// text is the first token's: a string's value, or a name such as True.
func (p python) text() string {
	if len(p) == 0 {
		return ""
	}
	return p[0].text
}

// callee is the last part of the name that a call starts with.
func (p python) callee() string { return p.text()[strings.LastIndex(p.text(), ".")+1:] }

// argument returns an argument of a call, or an entry of a dictionary. The position is -1 if it must be named.
func (p python) argument(name string, position int) python {
	for i, item := range p.items() {
		named := len(item) > 2 && (item[1].is("=") || item[1].is(":"))
		if named && item[0].text == name {
			return item[2:]
		}
		if !named && i == position {
			return item
		}
	}
	return nil
}
