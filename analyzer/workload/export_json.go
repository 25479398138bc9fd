package workload

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// maxJSONDepth is how deep rows may lie within arrays and wrapping objects.
const maxJSONDepth = 64

// readJSONExport treats each object that has a query as a row, whether it is in an array, in
// another object or on a line of its own.
func readJSONExport(text *bufio.Reader, into *tally) error {
	lines := &lineCounter{Reader: text, line: 1}
	export := jsonExport{Decoder: json.NewDecoder(lines), lines: lines, into: into}
	export.UseNumber()
	for {
		_, err := export.value(0)
		var syntax *json.SyntaxError
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.As(err, &syntax):
			// The error's own text would quote the input.
			return fmt.Errorf("line %d: not valid JSON", lines.at(export.InputOffset()))
		case err != nil:
			return err
		}
	}
}

type jsonExport struct {
	*json.Decoder
	lines *lineCounter
	into  *tally
}

// value reads one value, and returns the text of a string or number.
func (e *jsonExport) value(depth int) (string, error) {
	token, err := e.Token()
	if errors.Is(err, io.EOF) && depth > 0 {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return "", err
	}
	switch token := token.(type) {
	case string:
		return token, nil
	case json.Number:
		number, err := token.Float64()
		return fmt.Sprintf("%f", number), err
	case json.Delim:
		if depth > maxJSONDepth {
			return "", fmt.Errorf("the JSON nests deeper than the limit of %d levels", maxJSONDepth)
		}
		return "", e.members(token == '{', depth+1)
	}
	return "", nil
}

func (e *jsonExport) members(isObject bool, depth int) error {
	line := e.lines.at(e.InputOffset())
	var texts [2][]string // An object's names, and its values.
	for n := 0; e.More(); n++ {
		text, err := e.value(depth)
		if err != nil {
			return err
		}
		if isObject {
			texts[n%2] = append(texts[n%2], text)
		}
	}
	if _, err := e.Token(); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	if c, ok := columnsOf(texts[0]); ok && len(texts[1]) == c.count {
		c.addRow(e.into, line, texts[1], "")
	}
	return nil
}

// lineCounter converts offsets to line numbers. The offsets must not decrease.
type lineCounter struct {
	io.Reader
	// unseen is the text that has been read beyond the offset seen.
	unseen []byte
	seen   int64
	line   int
}

func (c *lineCounter) Read(buffer []byte) (int, error) {
	if len(c.unseen) > maxEntryBytes {
		return 0, errEntryTooLong
	}
	n, err := c.Reader.Read(buffer[:min(len(buffer), headBytes)])
	c.unseen = append(c.unseen, buffer[:n]...)
	return n, err
}

func (c *lineCounter) at(offset int64) int {
	passed := c.unseen[:offset-c.seen]
	c.line += bytes.Count(passed, []byte("\n"))
	c.unseen, c.seen = c.unseen[len(passed):], offset
	return c.line
}
