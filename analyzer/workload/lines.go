package workload

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
)

var errEntryTooLong = fmt.Errorf("the entry is longer than the limit of %d MiB", maxEntryBytes>>20)

// eachLine calls do with each line, without its line end. The line is only valid during the
// call. A line longer than maxEntryBytes is truncated shortly after that length.
func eachLine(text *bufio.Reader, do func(number int, line []byte)) error {
	var long []byte
	for number := 1; ; {
		line, err := text.ReadSlice('\n')
		if len(long) > 0 || errors.Is(err, bufio.ErrBufferFull) {
			if len(long) <= maxEntryBytes {
				long = append(long, line...)
			}
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			line, long = long, long[:0]
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(line) > 0 {
			do(number, bytes.TrimRight(line, "\r\n"))
			number++
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
	}
}

// eachRecord calls do with each record of CSV text, and reports those that are malformed.
func eachRecord(text io.Reader, separator rune, t *tally, do func(line int, fields []string)) error {
	budget := &budgeted{Reader: text}
	records := csv.NewReader(budget)
	records.Comma, records.FieldsPerRecord, records.LazyQuotes, records.ReuseRecord = separator, -1, true, true
	for {
		budget.left = maxEntryBytes
		fields, err := records.Read()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errEntryTooLong):
			t.skip(t.line, "after this line, "+err.Error())
		case err != nil:
			return err
		default:
			line, _ := records.FieldPos(0)
			do(line, fields)
		}
	}
}

// budgeted limits how much is read, so that an unclosed quote cannot pull the whole file into memory.
type budgeted struct {
	io.Reader
	left int
}

func (b *budgeted) Read(buffer []byte) (int, error) {
	if b.left < 0 {
		return 0, errEntryTooLong
	}
	n, err := b.Reader.Read(buffer)
	b.left -= n
	return n, err
}
