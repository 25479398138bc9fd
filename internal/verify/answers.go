package verify

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"schemagen/analyzer/access"
	"schemagen/analyzer/scratch"
	"schemagen/internal/verify/measure"
)

const (
	// A query with ties has several right answers. Its variants are run to find them: at least fewestVariants,
	// and at most mostVariants or for variantTime.
	fewestVariants, mostVariants = 12, 60
	variantTime                  = 5 * time.Second
)

// Run is a call on some database.
type Run struct {
	Conn *pgx.Conn
	Call measure.Query
	// effect is a query for a digest of what the call wrote. It is compared in place of the call's result.
	effect string
	// without names the indexes that it is counted and timed without.
	without []string
}

// Sameness is how two answers compare.
type Sameness struct {
	// Difference says how they differ, with no value from any row; it is empty when they agree.
	Difference string
	// Loosely is set when they differ only where the original query can vary too, because it has ties,
	// or reads the clock or a sequence.
	Loosely bool
	// Original and Other are the answers.
	Original, Other measure.Rows
}

// CompareAnswers runs a query and another form of it. Row order counts where the query is sorted.
// The error is the original's; the other's failure is a difference, unless it ran out of time.
func CompareAnswers(ctx context.Context, subject *Subject, original, other Run) (same Sameness, err error) {
	if subject.Writes() && original.Call.SQL != other.Call.SQL {
		original.effect = effectOf(subject)
		other.effect = original.effect
	}
	if same.Original, err = original.rows(ctx); err != nil {
		return same, err
	}
	if same.Other, err = other.rows(ctx); err != nil {
		if state := measure.SQLState(err); state == "" || state == measure.TimedOut {
			return same, err
		}
		same.Difference = "it fails: " + measure.Discreet(err)
		return same, nil
	}
	if !slices.Equal(same.Original.Columns, same.Other.Columns) ||
		!slices.Equal(same.Original.Types, same.Other.Types) {
		same.Difference = "the names or types of the columns differ"
		return same, nil
	}
	answers := answers{variants: []measure.Rows{same.Original}, sorted: scratch.Sorted(subject.Statement)}
	if same.Difference = answers.difference(same.Other); same.Difference == "" {
		return same, nil
	}

	shuffled := original
	if sql, err := scratch.BreakTiesAtRandom(original.Call.SQL); err == nil {
		shuffled.Call.SQL = sql
	}
	if _, err := original.Conn.Exec(ctx, "SELECT setseed(0)"); err != nil {
		return same, err
	}
	for n, start := 0, time.Now(); same.Difference != "" && n < mostVariants &&
		(n < fewestVariants || time.Since(start) < variantTime); n++ {
		variant, err := shuffled.rows(ctx)
		if err != nil {
			shuffled = original
			continue
		}
		answers.variants = append(answers.variants, variant)
		same.Difference = answers.difference(same.Other)
	}
	same.Loosely = same.Difference == ""
	return same, ctx.Err()
}

// effectOf returns a query for a digest of the tables that a statement writes. The rewrite of a
// write may be a function call, whose row count says nothing.
func effectOf(subject *Subject) string {
	var digests []string
	for _, use := range subject.Accesses {
		if use.Action != access.Read {
			digests = append(digests,
				"SELECT count(*), sum(hashtext(ROW(t.*)::text)) AS rows FROM "+use.Table.Name.SQL()+" t")
		}
	}
	return strings.Join(digests, " UNION ALL ")
}

// rows rounds floats, whose sums depend on the order of their terms.
func (r Run) rows(ctx context.Context) (rows measure.Rows, err error) {
	err = measure.RolledBack(ctx, r.Conn, func() error {
		if rows, err = r.Call.Exec(ctx, r.Conn); err == nil && r.effect != "" && len(rows.Columns) == 0 {
			rows, err = measure.Fetch(ctx, r.Conn, r.effect)
		}
		return err
	})
	for column, oid := range rows.Types {
		digits := map[uint32]int{pgtype.Float4OID: 4, pgtype.Float8OID: 10}[oid]
		for _, row := range rows.Values {
			if number, err := strconv.ParseFloat(row[column], 64); digits > 0 && err == nil {
				row[column] = strconv.FormatFloat(number, 'g', digits, 64)
			}
		}
	}
	return rows, err
}

// answers are several right answers to one query. Any other right answer must have what these have in common.
type answers struct {
	variants []measure.Rows
	sorted   bool
}

func (a answers) difference(other measure.Rows) string {
	first := a.variants[0]
	if !a.agree(func(rows measure.Rows) []string { return []string{fmt.Sprint(rows.Affected)} }) {
		return ""
	}
	if first.Affected != other.Affected {
		return fmt.Sprintf("%d rows became %d", first.Affected, other.Affected)
	}
	settled := a.lines(first)
	for _, variant := range a.variants[1:] {
		loose, _ := measure.Difference(settled, a.lines(variant))
		settled, _ = measure.Difference(settled, loose)
	}
	missing, _ := measure.Difference(settled, a.lines(other))
	// With no ORDER BY, one of many tied rows may turn up in every variant by chance.
	if excused := len(first.Values) - len(settled); len(missing) > 0 && (a.sorted || len(missing) > excused) {
		if lost, _ := measure.Difference(first.Lines(), other.Lines()); len(lost) == 0 {
			return "the rows come in another order"
		}
		return fmt.Sprintf("%d of %d rows differ", len(missing), len(first.Values))
	}
	for i, name := range first.Columns {
		column := func(rows measure.Rows) []string { return a.column(rows, i) }
		if len(settled) == 0 && a.agree(column) && !slices.Equal(column(first), column(other)) {
			return "the values of " + name + " differ"
		}
	}
	return ""
}

func (a answers) agree(on func(measure.Rows) []string) bool {
	first := on(a.variants[0])
	return !slices.ContainsFunc(a.variants[1:], func(variant measure.Rows) bool {
		return !slices.Equal(first, on(variant))
	})
}

// lines returns each row as text, with its position if the order matters.
func (a answers) lines(rows measure.Rows) []string {
	lines := make([]string, len(rows.Values))
	for i, row := range rows.Values {
		if lines[i] = strings.Join(row, "\x00"); a.sorted {
			lines[i] += "\x00" + strconv.Itoa(i)
		}
	}
	return lines
}

func (a answers) column(rows measure.Rows, index int) []string {
	values := make([]string, len(rows.Values))
	for i, row := range rows.Values {
		values[i] = row[index]
	}
	if !a.sorted {
		slices.Sort(values)
	}
	return values
}
