package orm

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
	"schemagen/internal/runner/pack"
)

// DrizzleJournal lists the migrations that Drizzle runs.
const DrizzleJournal = "meta/_journal.json"

// drizzle keeps the journal and the snapshots. The migrations themselves are SQL.
type drizzle struct {
	journal, oldJournal string
	// snapshot is what drizzle-kit generate compares the schema files with. A project that only pushes has none.
	snapshot string
	// schemas holds the text of the files that declare tables.
	schemas []string
	now     time.Time
}

// OpenDrizzle opens the folder that drizzle.config.ts calls out.
func OpenDrizzle(folder Folder, rules *pack.Rules, now time.Time) (Writer, error) {
	rules.OneTransaction, rules.MayCommit, rules.Repeats = true, !rules.OneTransaction, true
	old, _ := fs.ReadFile(folder.Files, DrizzleJournal) // A new folder has none.
	d := &drizzle{oldJournal: string(old), now: now}
	d.journal = cmp.Or(text(folder.Files, DrizzleJournal), `{"version": "7", "dialect": "postgresql", "entries": []}`)
	if !gjson.Valid(d.journal) || !gjson.Get(d.journal, "entries").IsArray() {
		return nil, errors.New(DrizzleJournal + " is not a valid journal")
	}
	if dialect := gjson.Get(d.journal, "dialect").Str; dialect != "postgresql" && dialect != "pg" {
		return nil, fmt.Errorf("%s is for the dialect %q, not for PostgreSQL", DrizzleJournal, dialect)
	}
	last := ""
	for _, name := range folder.Names {
		if path.Dir(name) == "meta" && strings.HasSuffix(name, "_snapshot.json") {
			last = max(last, name)
		}
	}
	d.snapshot = text(folder.Files, last)
	if last != "" && (!gjson.Valid(d.snapshot) || gjson.Get(d.snapshot, "version").Str != "7") {
		return nil, fmt.Errorf("%s is not a snapshot of version 7; run `drizzle-kit up` first", last)
	}
	isCode := func(name string) bool { return slices.Contains([]string{".ts", ".mts", ".js", ".mjs"}, path.Ext(name)) }
	d.schemas = slices.DeleteFunc(folder.sources(isCode), func(code string) bool {
		return !strings.Contains(code, "drizzle-orm/pg-core")
	})
	return d, nil
}

// tablePath is where a snapshot keeps a table.
func tablePath(name catalog.Name) string { return "tables." + gjson.Escape(name.Schema+"."+name.Name) }

func indexPath(table catalog.Name, index string) string {
	// The colon keeps a name of digits from being taken for a position in a list.
	return tablePath(table) + ".indexes.:" + gjson.Escape(index)
}

func (d *drizzle) declares(table catalog.Name) bool {
	return d.snapshot == "" || gjson.Get(d.snapshot, tablePath(table)).Exists()
}

// drizzleIndex is an index as drizzle-kit records the declaration that Declare gives.
type drizzleIndex struct {
	Name         string       `json:"name"`
	Columns      []drizzleKey `json:"columns"`
	IsUnique     bool         `json:"isUnique"`
	Where        string       `json:"where,omitempty"`
	Concurrently bool         `json:"concurrently"`
	Method       string       `json:"method"`
	With         struct{}     `json:"with"`
}

type drizzleKey struct {
	Expression   string `json:"expression"`
	IsExpression bool   `json:"isExpression"`
	Asc          bool   `json:"asc"`
	Nulls        string `json:"nulls"`
	Opclass      string `json:"opclass,omitempty"`
}

// newDrizzleIndex follows what drizzle-kit push sees in the database: INCLUDE columns are keys,
// and if one key is an expression, all are.
func newDrizzleIndex(index *catalog.Index) drizzleIndex {
	recorded := drizzleIndex{
		Name: index.Name, IsUnique: index.Unique, Where: index.Predicate.SQL(), Method: index.Method,
	}
	for _, key := range keysAsRead(index) {
		column := drizzleKey{Expression: key.Column, Asc: !key.Descending, Nulls: "last", Opclass: key.Opclass}
		if key.NullsFirst {
			column.Nulls = "first"
		}
		if slices.ContainsFunc(index.Keys, isExpression) {
			column = drizzleKey{Expression: keySQL(key), IsExpression: true, Asc: true, Nulls: "last"}
		}
		recorded.Columns = append(recorded.Columns, column)
	}
	return recorded
}

func (d *drizzle) Declare(c pack.Change) []Declaration {
	var declarations []Declaration
	for _, index := range c.Indexes {
		if d.declares(index.Table.Name) {
			declarations = append(declarations, Declaration{
				"Add to the list that ends the table " + shown(index.Table.Name) + ", as in (t) => [...]:",
				d.declaration(index.Table.Name, newDrizzleIndex(index)) + ",",
			})
		}
	}
	for _, table := range c.Tables {
		declarations = append(declarations, Declaration{
			"If you use drizzle-kit push, add to tablesFilter in drizzle.config.ts:",
			JavaScript.str("!"+table.Name.Name) + ",",
		})
	}
	return append(declarations, removals(c, "the table")...)
}

func (d *drizzle) declaration(table catalog.Name, index drizzleIndex) string {
	template := func(sql string) string {
		return "sql`" + escapeControls(strings.ReplaceAll(sql, `\`, `\\`), "", changedInComments+"`") + "`"
	}
	keys := lists.Map(index.Columns, func(key drizzleKey) string {
		if key.IsExpression {
			return template(key.Expression)
		}
		code := d.property(table.Name, key.Expression)
		if !key.Asc {
			code += ".desc()"
		}
		if key.Nulls == "first" {
			code += ".nullsFirst()"
		}
		if key.Opclass != "" {
			code += ".op(" + JavaScript.str(key.Opclass) + ")"
		}
		return code
	})
	code := map[bool]string{true: "uniqueIndex(", false: "index("}[index.IsUnique] + JavaScript.str(index.Name) + ")"
	if index.Method == "btree" {
		code += ".on(" + strings.Join(keys, ", ") + ")"
	} else {
		code += ".using(" + JavaScript.str(index.Method) + ", " + strings.Join(keys, ", ") + ")"
	}
	if index.Where != "" {
		code += ".where(" + template(index.Where) + ")"
	}
	return code
}

var drizzleTable = regexp.MustCompile("[Tt]able\\(\\s*[\"'`]([^\"'`]*)")

// property finds a column's name in the code: in its table, or else in columns that tables share.
func (d *drizzle) property(table, column string) string {
	all := strings.Join(d.schemas, "\n")
	own := ""
	starts := drizzleTable.FindAllStringSubmatchIndex(all, -1)
	for i, start := range starts {
		if all[start[2]:start[3]] == table {
			if own = all[start[1]:]; i+1 < len(starts) {
				own = all[start[1]:starts[i+1][0]]
			}
		}
	}
	named := regexp.MustCompile(`(\w+)["']?\s*:\s*[\w.]+\s*\(\s*["'` + "`]" + regexp.QuoteMeta(column) + "[\"'`]")
	name := lowerCamel(column)
	unnamed := regexp.MustCompile(`\b(` + regexp.QuoteMeta(column) + "|" + regexp.QuoteMeta(name) + `)\s*:`)
	for _, code := range []string{all, own} {
		for _, pattern := range []*regexp.Regexp{unnamed, named} {
			if match := pattern.FindStringSubmatch(code); match != nil {
				name = match[1]
			}
		}
	}
	if word.MatchString(name) {
		return "t." + name
	}
	return "t[" + JavaScript.str(name) + "]"
}

type drizzleEntry struct {
	Index       int64  `json:"idx"`
	Version     string `json:"version"`
	When        int64  `json:"when"`
	Tag         string `json:"tag"`
	Breakpoints bool   `json:"breakpoints"`
}

func (d *drizzle) Add(m pack.Migration, version string) (files []File, err error) {
	entry := drizzleEntry{Version: "7", When: d.now.UnixMilli(), Tag: version + "_" + m.Name, Breakpoints: true}
	// Drizzle skips a migration whose time is not after that of the last one applied.
	for _, earlier := range gjson.Get(d.journal, "entries").Array() {
		entry.Index, entry.When = earlier.Get("idx").Int()+1, max(entry.When, earlier.Get("when").Int()+1)
	}
	if d.journal, err = sjson.Set(d.journal, "entries.-1", entry); err != nil || d.snapshot == "" {
		return nil, err
	}
	if err := d.record(m, entry.Tag); err != nil {
		return nil, err
	}
	return []File{{Name: "meta/" + version + "_snapshot.json", Text: indentJSON(d.snapshot)}}, nil
}

// record moves the snapshot on to the state after a migration.
func (d *drizzle) record(m pack.Migration, tag string) error {
	var errs []error
	edit := func(snapshot string, err error) { d.snapshot, errs = snapshot, append(errs, err) }
	previous := gjson.Get(d.snapshot, "id").Str
	id := sha256.Sum256([]byte(previous + tag))
	edit(sjson.Set(d.snapshot, "id", fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])))
	edit(sjson.Set(d.snapshot, "prevId", previous))
	edit(sjson.SetRaw(d.snapshot, "_meta", `{"columns": {}, "schemas": {}, "tables": {}}`))
	for _, step := range m.Steps {
		if step.Drops.Name != "" {
			edit(sjson.Delete(d.snapshot, indexPath(step.Table, step.Drops.Name)))
		}
	}
	for _, index := range m.Indexes {
		if d.declares(index.Table.Name) {
			edit(sjson.Set(d.snapshot, indexPath(index.Table.Name, index.Name), newDrizzleIndex(index)))
		}
	}
	return errors.Join(errs...)
}

func (d *drizzle) Lists() []File {
	return []File{{Name: DrizzleJournal, Text: indentJSON(d.journal), Replaces: d.oldJournal}}
}

func indentJSON(text string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(text), "", "  ") // It was valid when it was read.
	return out.String()
}
