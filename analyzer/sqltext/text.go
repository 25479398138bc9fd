package sqltext

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes bounds a file of SQL, which is held in memory whole.
const maxFileBytes = 1 << 30

// Decoder turns UTF-8, or UTF-16 with a byte order mark, into UTF-8 without one.
func Decoder() transform.Transformer {
	return unicode.BOMOverride(unicode.UTF8.NewDecoder())
}

// Read reads and decodes a file of SQL.
func Read(path string, from io.Reader) (File, error) {
	data, err := io.ReadAll(io.LimitReader(from, maxFileBytes+1))
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	if len(data) > maxFileBytes {
		return File{}, fmt.Errorf("%s: larger than the limit of 1 GiB for a file of SQL (dump with "+
			"--schema-only)", path)
	}
	return Decode(path, data)
}

// Decode turns a file's bytes into text with \n line ends.
func Decode(path string, data []byte) (File, error) {
	data, _, err := transform.Bytes(Decoder(), data)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return File{}, NotText(path)
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
	return File{Path: path, Text: text}, nil
}

// plainSpaces replaces the no-break spaces that text copied from a web page has between its words.
// The parser would take them for letters. Those in quotes stay, and so do all offsets.
func plainSpaces(sql string) string {
	const noBreak = "\u00a0"
	if !strings.Contains(sql, noBreak) {
		return sql
	}
	plain := []byte(sql)
	lexer := NewLexer(sql)
	for token := lexer.Next(); token.Kind != End; token = lexer.Next() {
		if token.Kind == Word || token.Kind == Number {
			copy(plain[token.Start:], strings.ReplaceAll(token.Text, noBreak, "  "))
		}
	}
	return string(plain)
}

// NotText is the error for a file that holds NUL bytes.
func NotText(path string) error {
	return fmt.Errorf("%s: not a text file: save it as UTF-8 (for a pg_dump archive, use pg_restore --schema-only "+
		"--file)", path)
}
