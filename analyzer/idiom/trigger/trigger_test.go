package trigger_test

import (
	"fmt"
	"slices"
	"testing"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/trigger"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
)

const ddl = `
CREATE TABLE orders (id int, total int, "Touched" timestamptz, version int, note text);
CREATE TABLE totals (id int PRIMARY KEY, sum int, low int, high int, changed bool, hits int);
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	NEW."Touched" := now(); -- NEW.note := 'no';
	IF NEW.total = 0 THEN new.VERSION = 1; END IF;
	RETURN NEW;
END $$;
CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	PERFORM FROM totals FOR UPDATE;
	SET LOCAL work_mem = '1MB';
	UPDATE ONLY public.totals t SET changed = sum IS DISTINCT FROM NEW.total, (low, high) = (SELECT 1, 2),
		sum = CASE WHEN low = 0 THEN coalesce(sum, 0) END WHERE id = NEW.id;
	INSERT INTO totals (id) VALUES (NEW.id) ON CONFLICT (id) DO UPDATE SET hits = totals.hits + 1;
	RETURN NULL;
END $$;
CREATE TRIGGER touch BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION touch();
CREATE TRIGGER tally AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION tally();`

func TestWhatTriggersChange(t *testing.T) {
	schema := catalog.New()
	if skipped := replay.Apply(schema, sqltext.Schema(sqltext.File{Text: ddl})); len(skipped) > 0 {
		t.Fatal(skipped[0].Reason)
	}
	orders := schema.Table(catalog.Name{Name: "orders"})
	if got := trigger.Assigned(schema, orders); !slices.Equal(got, []string{"Touched", "version"}) {
		t.Errorf("assigned %q", got)
	}
	for event, want := range map[string]string{"insert": "totals[changed low high sum]totals[hits]", "delete": ""} {
		got := ""
		for _, update := range trigger.Updates(schema, orders, event) {
			got += fmt.Sprintf("%s%v", update.Table.Name.Name, update.Columns)
		}
		if got != want {
			t.Errorf("on %s: got %q, want %q", event, got, want)
		}
	}
}
