package rewrite_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/rewrite"
	"schemagen/internal/lists"
	"schemagen/internal/pgtest"
)

var schemas = flag.Int("schemas", 4, "the number of random schemas for the property test")

func TestMain(m *testing.M) { pgtest.Main(m) }

// callsPerQuery is the number of random sets of parameters for each query and schema.
const callsPerQuery = 6

func TestRewritesGiveTheSameRowsForRandomSchemasDataAndParameters(t *testing.T) {
	pgtest.SkipIfShort(t)
	db := pgtest.Database(t)
	db.MustExec("SET jit = off")
	withRows := map[string]int{}
	for seed := range *schemas {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		ddl := testdata(t, "schema.sql")
		if seed > 0 {
			ddl = vary(random, ddl)
		}
		r, queries := load(t, ddl, testdata(t, "queries.sql"))
		db.MustExec("DROP SCHEMA public CASCADE; CREATE SCHEMA public;" + ddl + randomRows(random, r.Catalog))
		for _, q := range queries {
			for sql, changes := range variants(r, q) {
				matched := compare(t, db.Conn.PgConn(), random, fmt.Sprintf("seed %d, %s", seed, q.Position), q.SQL,
					sql)
				for _, change := range changes {
					withRows[change.Rule] += matched
				}
			}
		}
	}
	_, queries := load(t, testdata(t, "schema.sql"), testdata(t, "queries.sql"))
	for _, q := range queries {
		if first, _, _ := strings.Cut(q.Name, " "); q.Name != "none" && withRows[first]+withRows[q.Name] == 0 {
			t.Errorf("%s was never compared on a result with rows", q.Name)
		}
	}
	t.Log("comparisons of results with rows:", withRows)
}

// variants returns the query with every change that the rules offer, and with those of each rule alone.
func variants(r *rewrite.Rewriter, q *access.Query) func(func(string, []rewrite.Change) bool) {
	return func(yield func(string, []rewrite.Change) bool) {
		rules, seen := []string{""}, []string{q.SQL}
		for i := 0; i < len(rules); i++ {
			r.Accept = func(c rewrite.Change) bool {
				rules = lists.With(rules, c.Rule)
				return i == 0 || c.Rule == rules[i]
			}
			if rewritten, changes := r.Rewrite(q); !slices.Contains(seen, rewritten.SQL) {
				seen = append(seen, rewritten.SQL)
				yield(rewritten.SQL, changes)
			}
		}
	}
}

// vary drops some constraints, and changes the types of some columns.
func vary(random *rand.Rand, ddl string) string {
	sometimes := func(pattern string, share float64, others ...string) {
		ddl = regexp.MustCompile(pattern).ReplaceAllStringFunc(ddl, func(text string) string {
			if random.Float64() < share {
				return others[random.IntN(len(others))]
			}
			return text
		})
	}
	sometimes(` PRIMARY KEY`, 0.3, "", " UNIQUE")
	sometimes(` NOT NULL`, 0.4, "")
	sometimes(` REFERENCES \w+`, 0.3, "")
	for _, table := range []string{"users", "posts"} {
		if !regexp.MustCompile(`TABLE ` + table + ` \(\n.*(KEY|UNIQUE)`).MatchString(ddl) {
			sometimes(` REFERENCES `+table, 1, "")
		}
	}
	sometimes(` integer`, 0.4, " bigint", " smallint")
	sometimes(` text`, 0.4, " varchar(9)")
	sometimes(` timestamp`, 0.3, " timestamptz")
	return ddl
}

// randomRows fills the tables with few values, so that they repeat and tie. Some rows are there twice.
func randomRows(random *rand.Rand, schema *catalog.Catalog) (sql string) {
	counts := map[string]int{"users": 6, "posts": 14, "comments": 24, "follows": 10, "profiles": 4}
	for _, name := range []string{"users", "posts", "comments", "follows", "profiles"} {
		table := schema.Table(catalog.Name{Name: name})
		var rows []string
		for id := 1; id <= counts[name]; id++ {
			values := lists.Map(table.Columns, func(column *catalog.Column) string {
				if !column.NotNull && random.IntN(6) == 0 {
					return "NULL"
				}
				return "'" + randomValue(random, column.Type.Base) + "'"
			})
			if name != "follows" {
				values[0] = strconv.Itoa(id)
			}
			rows = append(rows, "("+strings.Join(values, ", ")+")")
			if !table.IsUnique(table.Columns[0].Name) && random.IntN(4) == 0 {
				rows = append(rows, rows[len(rows)-1])
			}
		}
		sql += "INSERT INTO " + name + " VALUES " + strings.Join(rows, ", ") + ";"
	}
	return sql + "ANALYZE"
}

func randomValue(random *rand.Rand, typ string) string {
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	switch typ {
	case "text", "varchar":
		return pick("a", "a", "b", "B")
	case "timestamp", "timestamptz":
		return pick("2020-01-01", "2020-01-02", "2020-01-04", "infinity")
	case "numeric", "float8":
		return pick("1", "1.0", "2", "2.5", "3.4")
	}
	return strconv.Itoa(1 + random.IntN(4))
}

// otherTypes holds those that a driver may bind in the place of one that the server infers.
var otherTypes = map[uint32][]uint32{
	pgtype.Int2OID:      {pgtype.Int8OID, pgtype.NumericOID},
	pgtype.Int4OID:      {pgtype.Int8OID, pgtype.NumericOID, pgtype.Float8OID},
	pgtype.Int8OID:      {pgtype.Int4OID, pgtype.NumericOID},
	pgtype.Int4ArrayOID: {pgtype.Int8ArrayOID, pgtype.NumericArrayOID},
	pgtype.Int8ArrayOID: {pgtype.Int4ArrayOID, pgtype.NumericArrayOID},
	pgtype.TextOID:      {pgtype.VarcharOID},
	pgtype.TextArrayOID: {pgtype.VarcharArrayOID},
	pgtype.TimestampOID: {pgtype.TimestamptzOID},
}

var types = pgtype.NewMap()

func randomArgument(random *rand.Rand, oid uint32) []byte {
	typ, _ := types.TypeForOID(oid)
	element, isArray := strings.CutPrefix(typ.Name, "_")
	switch {
	case random.IntN(12) == 0:
		return nil
	case element == "int8" && !isArray && random.IntN(8) == 0:
		return []byte([]string{"0", "-1", "9223372036854775807"}[random.IntN(3)])
	case !isArray:
		return []byte(randomValue(random, element))
	}
	members := make([]string, random.IntN(6))
	for i := range members {
		if members[i] = randomValue(random, element); random.IntN(6) == 0 {
			members[i] = "NULL"
		}
	}
	return []byte("{" + strings.Join(members, ",") + "}")
}

// compare runs both statements with the same arguments, and returns how often the result had rows.
func compare(t *testing.T, conn *pgconn.PgConn, random *rand.Rand, where, original, rewritten string) (withRows int) {
	want, err := conn.Prepare(t.Context(), "", original, nil)
	if err != nil {
		return 0 // The schema lacks a key that its GROUP BY needs.
	}
	got, err := conn.Prepare(t.Context(), "", rewritten, nil)
	if err != nil || !slices.Equal(got.ParamOIDs, want.ParamOIDs) ||
		!slices.EqualFunc(got.Fields, want.Fields, sameField) {
		t.Errorf("%s: other parameters or columns: %v\n%s", where, err, rewritten)
		return 0
	}
	for call := range min(callsPerQuery, 1+callsPerQuery*len(want.ParamOIDs)) {
		oids := slices.Clone(want.ParamOIDs)
		for i, oid := range oids {
			if others := otherTypes[oid]; others != nil && call%2 == 1 {
				oids[i] = others[random.IntN(len(others))]
			}
		}
		arguments := lists.Map(oids, func(oid uint32) []byte { return randomArgument(random, oid) })
		wantRows, err := run(t, conn, original, arguments, oids)
		if err != nil {
			continue
		}
		gotRows, err := run(t, conn, rewritten, arguments, oids)
		if !orderedAtTop.MatchString(original) {
			slices.Sort(wantRows)
			slices.Sort(gotRows)
		}
		if err != nil || !slices.Equal(gotRows, wantRows) {
			t.Errorf("%s with %q of types %v: %v\n got %s\nwant %s\n%s", where, arguments, oids, err, gotRows, wantRows,
				rewritten)
			break
		}
		withRows += min(1, len(wantRows))
	}
	return withRows
}

// orderedAtTop matches a statement whose rows must also come in the same order.
var orderedAtTop = regexp.MustCompile(`(?s)^SELECT [^*]*ORDER BY[^()]*\bid( DESC)? LIMIT[^()]*$`)

func sameField(a, b pgconn.FieldDescription) bool {
	return a.Name == b.Name && a.DataTypeOID == b.DataTypeOID && a.TypeModifier == b.TypeModifier
}

func run(t *testing.T, conn *pgconn.PgConn, sql string, arguments [][]byte, oids []uint32) ([]string, error) {
	if strings.Contains(sql, "RETURNING") {
		_ = conn.Exec(t.Context(), "BEGIN").Close()
		defer func() { _ = conn.Exec(t.Context(), "ROLLBACK").Close() }()
	}
	result := conn.ExecParams(t.Context(), sql, arguments, oids, nil, nil).Read()
	return lists.Map(result.Rows, func(row [][]byte) string { return fmt.Sprintf("%s", row) }), result.Err
}
