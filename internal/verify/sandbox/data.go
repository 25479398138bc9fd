package sandbox

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/scratch"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/verify/measure"
)

var (
	copyStatement = regexp.MustCompile(`^COPY ((?:"[^"]*"|[^ "])+) .*FROM stdin;?\n?$`)
	// dumpData matches the statements of a dump that hold data or say how to read it.
	dumpData = regexp.MustCompile(`^(COPY|INSERT|SET|SELECT pg_catalog\.(setval|set_config))\b`)
)

// LoadData runs a data script. Any failure is an error, since figures from half the data would mislead.
func (d *Database) LoadData(ctx context.Context, file sqltext.File) error {
	statements := sqltext.Schema(file)
	isDump := slices.ContainsFunc(statements, func(statement sqltext.Statement) bool {
		return strings.Contains(statement.Text, "set_config('search_path', ''")
	})
	connect := d.Session
	// A dump holds the rows that triggers wrote too, in an order that foreign keys may not accept.
	if isDump || slices.ContainsFunc(statements, func(statement sqltext.Statement) bool {
		return scratch.Classify(statement).Kind == scratch.Unchecked
	}) {
		connect = d.BulkSession
	}
	conn, err := connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		switch {
		case isDump && !dumpData.MatchString(statement.Text): // The schema is loaded already.
		// pg_dump --disable-triggers writes these for a superuser; the bulk session does their job.
		case strings.HasSuffix(statement.Text, "ABLE TRIGGER ALL") && !d.sandbox.options.Trusted:
		case isDump && copyStatement.MatchString(statement.Text):
			err = d.replaceRows(ctx, conn, statement.Text, strings.NewReader(statement.CopyData))
		default:
			err = d.run(ctx, conn, statement)
		}
		if err != nil {
			return fmt.Errorf("%s: %s", statement.Position, measure.Discreet(err))
		}
	}
	return nil
}

// replaceRows runs a dump's COPY, in place of any rows that migrations inserted. A database has tables that its
// schema files lack, such as the migration tool's own, and those are passed over.
func (d *Database) replaceRows(ctx context.Context, conn *pgx.Conn, statement string, rows io.Reader) error {
	table := copyStatement.FindStringSubmatch(statement)[1]
	_, err := conn.Exec(ctx, "DELETE FROM ONLY "+table)
	if state := measure.SQLState(err); state == undefinedTable || state == undefinedSchema {
		d.sandbox.leaveOut(sqltext.Position{File: "data"}, errors.New("the schema has no table "+table))
		_, err = io.Copy(io.Discard, rows)
		return err
	}
	if err == nil {
		_, err = conn.PgConn().CopyFrom(ctx, rows, statement)
	}
	return err
}

// LoadArchive loads the rows of a pg_dump archive. pg_restore only prints them, and connects to nothing.
func (d *Database) LoadArchive(ctx context.Context, path string) error {
	tool, err := d.Server.Tool("pg_restore")
	if err != nil {
		return fmt.Errorf("an archive needs pg_restore: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var complaint bytes.Buffer
	restore := exec.CommandContext(ctx, tool, "--data-only", "--file=-", "--", path)
	restore.Stderr = &complaint
	script, err := restore.StdoutPipe()
	if err != nil {
		return err
	}
	if err := restore.Start(); err != nil {
		return err
	}
	rest, err := d.streamCopies(ctx, bufio.NewReader(script))
	if err != nil {
		cancel()
	}
	if failure := restore.Wait(); failure != nil && (err == nil || complaint.Len() > 0) {
		return errors.New(cmp.Or(strings.TrimSpace(complaint.String()), failure.Error()))
	}
	if err != nil {
		return err
	}
	return d.LoadData(ctx, sqltext.File{Path: "the archive's script", Text: rest})
}

// streamCopies runs a dump's COPY statements without holding their rows in memory, and returns its other lines.
func (d *Database) streamCopies(ctx context.Context, script *bufio.Reader) (string, error) {
	conn, err := d.BulkSession(ctx)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	var rest strings.Builder
	for {
		line, err := script.ReadString('\n')
		switch {
		case err != nil:
			return rest.String(), nil //nolint:nilerr // pg_restore's status tells if the script was cut short.
		case strings.HasPrefix(line, "SET client_encoding = "):
			_, err = conn.Exec(ctx, line)
		case copyStatement.MatchString(line):
			err = pipe(func(w io.Writer) error { return copyUntilEnd(w, script) },
				func(rows io.Reader) error { return d.replaceRows(ctx, conn, line, rows) })
		default:
			rest.WriteString(line)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %s", strings.TrimSpace(line), measure.Discreet(err))
		}
	}
}

func copyUntilEnd(w io.Writer, script *bufio.Reader) error {
	for {
		line, err := script.ReadBytes('\n')
		if err != nil || string(line) == "\\.\n" {
			return err
		}
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
}

// pipe runs a writer and a reader side by side, and returns the reader's error before the writer's.
func pipe(write func(io.Writer) error, read func(io.Reader) error) error {
	reader, writer := io.Pipe()
	written := make(chan error)
	go func() {
		buffered := bufio.NewWriterSize(writer, 1<<16)
		err := cmp.Or(write(buffered), buffered.Flush())
		writer.CloseWithError(err)
		written <- err
	}()
	err := read(reader)
	reader.Close()
	failure := <-written
	if measure.SQLState(failure) != "" {
		return failure // The reader's error only repeats it.
	}
	return cmp.Or(err, failure)
}
