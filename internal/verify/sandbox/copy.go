package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/pgserver"
	"schemagen/internal/verify/measure"
)

// Both ends of a copy must write and read values in the same way. Row-level security would hide rows silently.
const copySettings = `SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL row_security = off;
	SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;
	SET LOCAL client_encoding = UTF8; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = '30s'`

// storedSQL lists the tables, with a partitioned one standing for its partitions, and the columns that COPY takes.
const storedSQL = `
	SELECT c.oid::regclass::text, CASE relkind WHEN 'r' THEN 'ONLY ' ELSE '' END,
	       ARRAY(SELECT quote_ident(attname) FROM pg_attribute a
	             WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
	               AND coalesce(to_jsonb(a) ->> 'attgenerated', '') = '' ORDER BY attnum)
	FROM pg_class c
	WHERE relkind IN ('r', 'p') AND NOT relispartition AND relpersistence <> 't' AND c.oid >= 16384
	  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
	ORDER BY c.oid`

const sequencesSQL = `
	SELECT format('%I.%I', schemaname, sequencename), last_value FROM pg_sequences WHERE last_value IS NOT NULL`

type storedTable struct {
	Name, Only string
	Columns    []string
}

// CopyRows fills the tables from those of another database, which it reads in one read-only transaction.
func (d *Database) CopyRows(ctx context.Context, from *pgserver.Database, progress func(done, total int)) error {
	source, err := from.Connect(ctx)
	if err != nil {
		return err
	}
	defer source.Close(ctx)
	conn, err := d.BulkSession(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	theirs, err := storedTables(ctx, source, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "+copySettings)
	if err != nil {
		return err
	}
	ours, err := storedTables(ctx, conn, strings.ReplaceAll(copySettings, "LOCAL ", ""))
	if err != nil {
		return err
	}
	var waiting []storedTable
	for _, table := range ours {
		i := slices.IndexFunc(theirs, func(other storedTable) bool { return other.Name == table.Name })
		if i < 0 {
			d.sandbox.leaveOut(sqltext.Position{File: "data"}, errors.New("the database has no table "+table.Name))
			continue
		}
		table.Only, table.Columns = theirs[i].Only, slices.DeleteFunc(table.Columns, func(column string) bool {
			return !slices.Contains(theirs[i].Columns, column)
		})
		waiting = append(waiting, table)
	}
	if len(waiting) == 0 {
		return errors.New("it has none of the schema's tables")
	}
	// Only a superuser can switch foreign keys off. Otherwise a table must wait for those that it refers to.
	for total, refused := len(waiting), 0; len(waiting) > 0; waiting = waiting[1:] {
		progress(total-len(waiting), total)
		switch err := d.copyTable(ctx, source, conn, waiting[0]); {
		case err == nil:
			refused = 0
		case measure.SQLState(err) == foreignKeyViolation && refused < len(waiting):
			refused, waiting = refused+1, append(waiting, waiting[0])
		default:
			return fmt.Errorf("%s: %s", waiting[0].Name, measure.Discreet(err))
		}
	}
	sequences, err := measure.Fetch(ctx, source, sequencesSQL)
	for _, row := range sequences.Values {
		// The schema files may lack a sequence.
		_, _ = conn.Exec(ctx, "SELECT setval("+quote.Literal(row[0])+", "+quote.Literal(row[1])+")")
	}
	return err
}

func storedTables(ctx context.Context, conn *pgx.Conn, setup string) ([]storedTable, error) {
	if _, err := conn.Exec(ctx, setup); err != nil {
		return nil, err
	}
	rows, _ := conn.Query(ctx, storedSQL)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[storedTable])
}

func (d *Database) copyTable(ctx context.Context, source, conn *pgx.Conn, table storedTable) error {
	columns := strings.Join(table.Columns, ", ")
	if columns == "" {
		return nil
	}
	return pipe(func(w io.Writer) error {
		_, err := source.PgConn().CopyTo(ctx, lenient{w},
			"COPY (SELECT "+columns+" FROM "+table.Only+table.Name+") TO STDOUT")
		return err
	}, func(rows io.Reader) error {
		return d.replaceRows(ctx, conn, "COPY "+table.Name+" ("+columns+") FROM stdin", rows)
	})
}

// lenient drops what its reader no longer takes. A failed write would end the source's session, and its snapshot.
type lenient struct{ io.Writer }

func (l lenient) Write(data []byte) (int, error) {
	_, _ = l.Writer.Write(data)
	return len(data), nil
}
