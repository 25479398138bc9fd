package synth

import (
	"bytes"
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/verify/measure"
)

const (
	// leastShare bounds how many extra rows are drawn to make up for those that break a check.
	leastShare = 0.2
	// hopelessShare is the share of rows below which a check is given up.
	hopelessShare = 0.02
	// attempts bounds how often a row is drawn again because its key is taken.
	attempts = 6
)

var copyEscapes = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`, measure.Null, `\N`)

// Filled is what Fill did.
type Filled struct {
	// Largest is the size that was asked of the largest tables.
	Largest int
	// Rows counts the rows of each table that was filled.
	Rows map[catalog.Name]int
	// Problems lists the tables left empty and the checks that were dropped.
	Problems []sqltext.Skipped
}

// Fill loads rows through sessions that fire no triggers, and tells progress of each table.
// Each session loads one table at a time, once the tables that it refers to are done.
func Fill(ctx context.Context, sessions []*pgx.Conn, request Request, progress func(done, total int)) (Filled, error) {
	m := newModel(request)
	loaders := make(map[*table]*loader, len(m.tables))
	for _, t := range m.tables {
		loaders[t] = &loader{table: t, done: make(chan struct{})}
	}
	idle := make(chan *pgx.Conn, len(sessions))
	for _, conn := range sessions {
		idle <- conn
	}
	var group errgroup.Group
	for _, l := range loaders {
		group.Go(func() error {
			defer close(l.done)
			for _, link := range l.links {
				if !link.circular {
					<-loaders[link.parent].done
				}
			}
			l.conn = <-idle
			defer func() { idle <- l.conn }()
			return l.run(ctx, request.Seed)
		})
	}
	filled := Filled{Largest: m.Rows, Rows: map[catalog.Name]int{}}
	for i, t := range m.tables {
		progress(i, len(m.tables))
		<-loaders[t].done
		filled.Rows[t.Name] = t.rows
		for _, problem := range loaders[t].problems {
			filled.Problems = append(filled.Problems, sqltext.Skipped{Position: t.Position, Reason: problem})
		}
	}
	return filled, group.Wait()
}

func (l *loader) run(ctx context.Context, seed uint64) error {
	if l.Kind != catalog.PlainTable && l.Kind != catalog.ForeignTable || len(l.columns) == 0 || l.rows == 0 {
		return nil
	}
	name := fnv.New64()
	name.Write([]byte(l.Name.String()))
	l.random = rand.New(rand.NewPCG(seed, name.Sum64()))
	err := pgx.BeginFunc(ctx, l.conn, func(pgx.Tx) error { return l.load(ctx) })
	if l.taken = nil; measure.SQLState(err) != "" {
		l.problems = []string{fmt.Sprintf("no rows could be made for %s: %s", l.Name, measure.Message(err))}
		return nil
	}
	return err
}

// loader passes one table's rows through a staging table, so that the server decides which rows are valid.
type loader struct {
	*table
	conn     *pgx.Conn
	random   *rand.Rand
	taken    map[string]bool
	problems []string
	done     chan struct{}
}

func (l *loader) load(ctx context.Context) error {
	names := columnList(l.columns)
	if err := l.exec(ctx, "CREATE TEMP TABLE schemagen_stage ON COMMIT DROP AS SELECT %s FROM %s LIMIT 0", names,
		l.Name.SQL()); err != nil {
		return err
	}
	unbatch, err := l.batchRemoteInserts(ctx)
	if err != nil {
		return err
	}
	if err := l.stage(ctx, l.rows); err != nil {
		return err
	}
	fits, err := l.rules(ctx)
	if err != nil {
		return err
	}
	share, err := l.share(ctx, fits)
	if err == nil && share == 0 {
		l.problems = append(l.problems, fmt.Sprintf(
			"no made-up row fits the types, checks and partitions of %s", l.Name))
	} else if err == nil && share < 0.8 {
		err = l.stage(ctx, int(float64(l.rows)/max(share, leastShare)))
	}
	if err != nil {
		return err
	}
	if err := l.exec(ctx, "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT * FROM schemagen_stage WHERE %s %s",
		l.Name.SQL(), names, fits, skipConflicts(l.Table)); err != nil {
		return err
	}
	if err := l.exec(ctx, "%s", unbatch+l.advanceSequences()); err != nil {
		return err
	}
	return l.readBack(ctx)
}

func (l *loader) stage(ctx context.Context, rows int) error {
	if err := l.exec(ctx, "TRUNCATE schemagen_stage"); err != nil {
		return err
	}
	l.taken = map[string]bool{}
	_, err := l.conn.PgConn().CopyFrom(ctx, l.batch(rows), "COPY schemagen_stage FROM stdin")
	return err
}

// share is the part of the staged rows that meet a condition.
func (l *loader) share(ctx context.Context, condition string) (share float64, err error) {
	err = l.conn.QueryRow(ctx, "SELECT coalesce(avg(("+condition+")::int), 1) FROM schemagen_stage").Scan(&share)
	return share, err
}

func (l *loader) exec(ctx context.Context, format string, arguments ...any) error {
	_, err := l.conn.Exec(ctx, fmt.Sprintf(format, arguments...))
	return err
}

// regclass quotes a name without the Unicode escapes that a regclass value cannot hold.
func regclass(name catalog.Name) string { return pgx.Identifier{name.Schema, name.Name}.Sanitize() }

func columnList(columns []*column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = quote.Ident(c.Name)
	}
	return strings.Join(names, ", ")
}

// skipConflicts is the clause that passes over duplicate rows, where the table allows one.
func skipConflicts(of *catalog.Table) string {
	if slices.ContainsFunc(of.Constraints, func(c *catalog.Constraint) bool { return c.Index != nil && c.Deferrable }) {
		return ""
	}
	return "ON CONFLICT DO NOTHING"
}

// batchRemoteInserts speeds up the load of foreign tables, and returns the SQL that puts them back.
func (l *loader) batchRemoteInserts(ctx context.Context) (undo string, err error) {
	for _, of := range append([]*catalog.Table{l.Table}, l.Partitions...) {
		set := slices.ContainsFunc(of.Options, func(option catalog.Option) bool { return option.Name == "batch_size" })
		if of.Kind == catalog.ForeignTable && !set && err == nil {
			err = l.exec(ctx, "ALTER FOREIGN TABLE %s OPTIONS (ADD batch_size '500')", of.Name.SQL())
			undo += "ALTER FOREIGN TABLE " + of.Name.SQL() + " OPTIONS (DROP batch_size);"
		}
	}
	return undo, err
}

// batch returns rows in COPY's text format.
func (l *loader) batch(rows int) *bytes.Buffer {
	var text bytes.Buffer
	row := make([]string, len(l.columns))
	for number := range rows {
		at := place{random: l.random, row: number, rows: rows, unusual: l.random.Float64() < l.unusualShare}
		if l.queue {
			// The rows that wait are the newest, behind all those that are done.
			at.unusual = float64(number) >= float64(rows)*(1-l.unusualShare)
		}
		for attempt := range attempts {
			if l.drawRow(row, at) && l.claimKeys(row) {
				for i, value := range row {
					_, _ = copyEscapes.WriteString(&text, value)
					text.WriteByte("\t\n"[count(i == len(row)-1)])
				}
				break
			}
			at.unusual = at.unusual || attempt >= attempts/2 // Such a row is drawn from other values.
		}
	}
	return &text
}

func (l *loader) drawRow(row []string, at place) bool {
	for _, link := range l.links {
		if !link.fill(l.table, row, at) {
			return false
		}
	}
	for i, c := range l.columns {
		if !c.linked {
			row[i] = c.draw(at)
		}
	}
	return true
}

// claimKeys reports whether a row's unique keys are free, and takes them.
func (l *loader) claimKeys(row []string) bool {
	var claims []string
	for i, key := range l.keys {
		claim := string(rune(i))
		for _, c := range key {
			claim += "\t" + row[c.position]
		}
		if l.taken[claim] {
			return false
		}
		if !strings.Contains(claim, measure.Null) {
			claims = append(claims, claim)
		}
	}
	for _, claim := range claims {
		l.taken[claim] = true
	}
	return true
}

// rulesSQL lists a table's checks, and then with no name the rows that its partitions accept.
const rulesSQL = `
	WITH RECURSIVE tree (relid) AS (
		SELECT $1::regclass::oid UNION ALL SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = relid)
	SELECT conname::text, pg_get_expr(conbin, conrelid)
	FROM pg_constraint WHERE conrelid = $1::regclass AND contype = 'c'
	UNION ALL
	SELECT '', string_agg(coalesce(pg_get_partition_constraintdef(relid), 'true'), ' OR ')
	FROM tree JOIN pg_class ON oid = relid WHERE relispartition AND relkind <> 'p' AND relid <> $1::regclass
	HAVING count(*) > 0`

// rules returns the condition that staged rows must meet. A check that hardly any row meets is dropped.
func (l *loader) rules(ctx context.Context) (string, error) {
	rules, err := measure.Fetch(ctx, l.conn, rulesSQL, regclass(l.Name))
	if err != nil {
		return "", err
	}
	conditions := []string{"true"}
	for _, c := range l.columns {
		if c.NotNull {
			conditions = append(conditions, quote.Ident(c.Name)+" IS DISTINCT FROM NULL")
		}
	}
	for _, rule := range rules.Values {
		name, condition := rule[0], "("+rule[1]+") IS NOT FALSE"
		share, err := l.share(ctx, condition)
		if err != nil {
			return "", err
		}
		if share >= hopelessShare || name == "" {
			conditions = append(conditions, condition)
			continue
		}
		l.problems = append(l.problems, fmt.Sprintf("check %s of %s was dropped, since made-up rows do not meet it",
			name, l.Name))
		if err := l.exec(ctx, "ALTER TABLE %s DROP CONSTRAINT %s", l.Name.SQL(), quote.Ident(name)); err != nil {
			return "", err
		}
	}
	return strings.Join(conditions, " AND "), nil
}

func (l *loader) advanceSequences() string {
	var script string
	for _, c := range l.columns {
		if sequence := c.sequence(); sequence != "" && c.family == numbers {
			script += fmt.Sprintf("SELECT setval(%s, greatest(nextval(%[1]s), max(%s)::bigint)) FROM %s;", sequence,
				quote.Ident(c.Name), l.Name.SQL())
		}
	}
	return script
}

// readBack keeps the values that other tables will copy.
func (l *loader) readBack(ctx context.Context) error {
	columns := slices.SortedFunc(maps.Keys(l.stored), func(a, b *column) int { return a.position - b.position })
	if len(columns) == 0 {
		return nil
	}
	rows, err := measure.Fetch(ctx, l.conn, "SELECT "+columnList(columns)+" FROM "+l.Name.SQL())
	for _, row := range rows.Values {
		for i, c := range columns {
			l.stored[c] = append(l.stored[c], row[i])
		}
	}
	return err
}
