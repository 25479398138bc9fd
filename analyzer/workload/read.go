package workload

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"schemagen/analyzer/sqltext"
)

// headBytes is how much of a file is examined to detect its format.
const headBytes = 64 << 10

// Read reads query files, pg_stat_statements exports and server logs. A path is a file, a folder,
// a glob or "-", relative to root.
func Read(root string, paths []string) (*Workload, error) {
	r := reading{recorded: newTally(), seen: map[string]bool{}}
	for _, path := range paths {
		if err := r.readPath(root, path); err != nil {
			return nil, err
		}
	}
	w := Parse(r.files...)
	r.recorded.addTo(w)
	w.join()
	return w, nil
}

// reading gathers query files whole, and exports and logs as a tally.
type reading struct {
	files    []sqltext.File
	recorded *tally
	seen     map[string]bool
}

// readPath fails if none of the files that a path names has a statement. A single empty log among many is fine.
func (r *reading) readPath(root, path string) error {
	inputs, err := sqltext.Find(root, []string{path}, mayHoldWorkload)
	if err != nil {
		return err
	}
	found := false
	for _, input := range inputs {
		files, statements := len(r.files), r.recorded.statements
		location, _ := filepath.Abs(input.Location) // Without a working directory, the file does not open either.
		if r.seen[location] {
			found = true
			continue
		}
		r.seen[location] = true
		if err := r.readFile(input); err != nil {
			return err
		}
		found = found || len(r.files) > files || r.recorded.statements > statements
	}
	if !found {
		return fmt.Errorf("%s: no statement was recognised: expected SQL, a pg_stat_statements export with a query "+
			"column, "+
			"or a server log written with log_min_duration_statement or log_statement", path)
	}
	return nil
}

func mayHoldWorkload(name string) bool {
	name = strings.ToLower(strings.TrimSuffix(name, ".gz"))
	return sqltext.IsSQL(name) || strings.Contains(name, ".log") ||
		slices.Contains([]string{".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".txt"}, filepath.Ext(name))
}

func (r *reading) readFile(input sqltext.Input) error {
	file, err := input.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	return r.read(input.Path, file, input.InFolder)
}

// read reads one file. It skips a file found in a folder that has no SQL extension and is not an export or a log.
func (r *reading) read(path string, file io.Reader, inFolder bool) error {
	text, err := decoded(file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	head, _ := text.Peek(headBytes) // An error comes again when the text is read.
	isSQLName := sqltext.IsSQL(strings.TrimSuffix(path, ".gz"))
	// Rotation by truncation leaves NULs at the start.
	isBinary := bytes.IndexByte(bytes.TrimLeft(head, "\x00"), 0) >= 0
	read := detect(string(head), isSQLName)
	switch {
	case inFolder && !isSQLName && (read == nil || isBinary || jsonStart.Match(head) && !workloadKey.Match(head)):
		return nil
	case read == nil && slices.Contains([]string{".csv", ".tsv"}, strings.ToLower(filepath.Ext(path))):
		return fmt.Errorf("%s: no statement was recognised: an export needs a header that names its query column", path)
	case read == nil:
		return r.readSQL(path, text)
	case isBinary:
		return sqltext.NotText(path)
	}
	r.recorded.startFile(path)
	err = read(text, r.recorded)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		r.recorded.skip(r.recorded.line, "the file is cut short after this line")
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (r *reading) readSQL(path string, text io.Reader) error {
	file, err := sqltext.Read(path, text)
	r.files = append(r.files, file)
	return err
}

var macLineEnds = runes.Map(func(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
})

// decoded undoes gzip, UTF-16 and the bare CR that Excel for Mac ends lines with, and drops a byte order mark.
func decoded(file io.Reader) (*bufio.Reader, error) {
	raw := bufio.NewReader(file)
	var plain io.Reader = raw
	if magic, _ := raw.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(raw)
		if err != nil {
			return nil, err
		}
		plain = unzipped
	}
	text := bufio.NewReaderSize(transform.NewReader(plain, sqltext.Decoder()), headBytes)
	if head, _ := text.Peek(headBytes); bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 {
		text = bufio.NewReaderSize(transform.NewReader(text, macLineEnds), headBytes)
	}
	return text, nil
}
