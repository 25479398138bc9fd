package workload

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// maxJSONDepth is how deep rows may lie within arrays and wrapping objects.
const maxJSONDepth = 64

// readJSONExport treats each object that has a query as a row, whether it is in an array, in
// another object or on a line of its own.
func readJSONExport(text *bufio.Reader, into *tally) error {
	walker := newJSONWalker(text, 1)
	row := func(line int, names, values []string) {
		if c, ok := columnsOf(names); ok {
			c.addRow(into, line, values, "")
		}
	}
	walker.object = func(bool) func(int, []string, []string) { return row }
	return walker.run()
}

// jsonWalker streams JSON values of any size.
type jsonWalker struct {
	*json.Decoder
	lines *lineCounter
	// object is called at the start of each object, which may be a field of another. What it returns is called at
	// the end, with the fields. A value that is no string or number is "".
	object func(isField bool) func(line int, names, values []string)
	// item, if set, is called for each string in an array.
	item func(line int, text string)
}

func newJSONWalker(text io.Reader, firstLine int) *jsonWalker {
	lines := &lineCounter{Reader: text, line: firstLine}
	w := &jsonWalker{Decoder: json.NewDecoder(lines), lines: lines}
	w.UseNumber()
	return w
}

func (w *jsonWalker) run() error {
	for {
		_, err := w.value(0, false)
		var syntax *json.SyntaxError
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.As(err, &syntax):
			// The error's own text would quote the input.
			return fmt.Errorf("line %d: not valid JSON", w.line())
		case err != nil:
			return err
		}
	}
}

func (w *jsonWalker) line() int { return w.lines.at(w.InputOffset()) }

// value reads one value, and returns the text of a string or number.
func (w *jsonWalker) value(depth int, isField bool) (string, error) {
	token, err := w.Token()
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
		return strings.TrimSuffix(fmt.Sprintf("%f", number), ".000000"), err
	case json.Delim:
		if depth > maxJSONDepth {
			return "", fmt.Errorf("the JSON nests deeper than the limit of %d levels", maxJSONDepth)
		}
		if token == '[' {
			return "", w.members(depth+1, nil)
		}
		return "", w.members(depth+1, w.object(isField))
	}
	return "", nil
}

// members reads the rest of an object, and passes its fields to done. For an array, done is nil.
func (w *jsonWalker) members(depth int, done func(line int, names, values []string)) error {
	line := w.line()
	var texts [2][]string // An object's names, and its values.
	for n := 0; w.More(); n++ {
		text, err := w.value(depth, done != nil)
		switch {
		case err != nil:
			return err
		case done != nil:
			texts[n%2] = append(texts[n%2], text)
		case w.item != nil && text != "":
			w.item(w.line(), text)
		}
	}
	if _, err := w.Token(); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	if done != nil && len(texts[0]) == len(texts[1]) {
		done(line, texts[0], texts[1])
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
