package capture

import (
	"strings"
	"testing"

	"schemagen/internal/pgserver"
	"schemagen/internal/pgtest"
	"schemagen/internal/testkit"
)

func TestTheDumpHoldsNoPasswordAndReplacesOnlyItsOwnFile(t *testing.T) {
	db := pgtest.Database(t)
	db.MustExec(`CREATE TABLE t (id int); CREATE FOREIGN DATA WRAPPER w;
		CREATE SERVER s FOREIGN DATA WRAPPER w OPTIONS (host 'h', api_key 'secret1');
		CREATE USER MAPPING FOR PUBLIC SERVER s OPTIONS (user 'u', password E'secret2'');\n);');
		CREATE VIEW v AS SELECT 'host=h password=secret3' AS remote`)
	// The URL is as SQLAlchemy and Prisma spell it.
	url := strings.Replace(db.URL(), "://", "+psycopg://", 1) + "&schema=public"
	c, err := Read(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	mine := testkit.Folder(t, testkit.Files{SchemaFile: "-- mine"})
	if err := c.Dump(t.Context(), mine, false); err != nil || c.Schema != "" || c.Dump(t.Context(), mine, true) == nil {
		t.Errorf("a file of the user's is in the way, and the error is %v", err)
	}
	if err := c.Dump(t.Context(), t.TempDir(), true); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(c.Schema, "secret") || strings.Contains(c.Schema, "restrict") {
		t.Error(c.Schema)
	}
	pgtest.Database(t).MustScript(c.Schema + "TABLE public.t;")
}

func TestAMissingOrOldClientIsNamed(t *testing.T) {
	testkit.Tool(t, "pg_dump")
	for name, want := range map[string]string{"pg_dump": "too old for a server of version 99", "no_dump": "not found"} {
		if _, err := pgserver.FindClient(t.Context(), name, 99); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNoPasswordGoesOnTheCommandLine(t *testing.T) {
	for _, address := range []string{
		"postgres://u:secret@h/d", "postgres://u@h/d?sslmode=require&password=secret", "postgres://u:secret@h:1,i:2/d",
		"host=h password='a secret' dbname=d", "password = secret host=h",
	} {
		if got := withoutPassword(address); strings.Contains(got, "secret") || !strings.Contains(got, "h") {
			t.Errorf("%s became %s", address, got)
		}
	}
}
