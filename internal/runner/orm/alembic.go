package orm

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"schemagen/analyzer/catalog"
	"schemagen/internal/lists"
	"schemagen/internal/runner/pack"
)

// revision is one file of Alembic's.
type revision struct {
	file, id string
	parents  []string
}

// revisions returns the folder's revisions, each after its parents.
func revisions(folder Folder) []revision {
	var all []revision
	for _, name := range folder.Names {
		if path.Ext(name) != ".py" {
			continue
		}
		code := parsePython(text(folder.Files, name))
		if id := code.assigned("revision").strings(); len(id) == 1 {
			all = append(all, revision{name, id[0], code.assigned("down_revision").strings()})
		}
	}
	return inOrder(all, func(r revision) (string, []string) { return r.id, r.parents })
}

// inOrder sorts the nodes of a graph so that each follows those that it needs.
func inOrder[T any, K comparable](nodes []T, edges func(T) (K, []K)) []T {
	pending := map[K]T{}
	for _, node := range nodes {
		key, _ := edges(node)
		pending[key] = node
	}
	var sorted []T
	var visit func(K)
	visit = func(key K) {
		if node, ok := pending[key]; ok {
			delete(pending, key)
			_, needs := edges(node)
			for _, need := range needs {
				visit(need)
			}
			sorted = append(sorted, node)
		}
	}
	for _, node := range nodes {
		key, _ := edges(node)
		visit(key)
	}
	return sorted
}

// AlembicOrder lists the revisions' files in the order in which they run.
func AlembicOrder(folder Folder) []string {
	return lists.Map(revisions(folder), func(r revision) string { return r.file })
}

type alembic struct {
	None
	head revision
	// prefix starts the name of a new file: its folder, and the date if the head's name starts with one.
	prefix string
}

// OpenAlembic opens the versions folder, or the one above it.
func OpenAlembic(folder Folder, rules *pack.Rules, now time.Time) (Writer, error) {
	rules.Repeats = true
	all, followed := revisions(folder), map[string]bool{}
	for _, r := range all {
		for _, parent := range r.parents {
			followed[parent] = true
		}
	}
	heads := slices.DeleteFunc(all, func(r revision) bool { return followed[r.id] })
	a := &alembic{}
	switch {
	case len(heads) > 1:
		return nil, fmt.Errorf("the revisions have several heads (%s); run `alembic merge heads` first",
			strings.Join(lists.Map(heads, func(r revision) string { return r.id }), ", "))
	case len(heads) == 1:
		dir, base := path.Split(heads[0].file)
		a.head, a.prefix = heads[0], dir+datePrefix(base, heads[0].id, now)
	case slices.Contains(folder.Names, "env.py"):
		a.prefix = "versions/"
	}
	return a, nil
}

// datePrefix follows the usual values of file_template, which put the date before the revision.
func datePrefix(file, id string, now time.Time) string {
	before, _, found := strings.Cut(file, id)
	for _, layout := range []string{"2006_01_02_1504", "2006_01_02", "2006-01-02", "20060102_1504", "20060102"} {
		if found && len(before) == len(layout)+1 {
			if _, err := time.Parse(layout, before[:len(layout)]); err == nil {
				return now.UTC().Format(layout) + before[len(layout):]
			}
		}
	}
	return ""
}

// nextID continues a counter. Otherwise it looks like Alembic's random ids, but is the same for the same input.
func (a *alembic) nextID(m pack.Migration) string {
	const longestCounter = 6
	if n, err := strconv.Atoi(a.head.id); err == nil && len(a.head.id) <= longestCounter {
		return fmt.Sprintf("%0*d", len(a.head.id), n+1)
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(a.head.id+m.Name+m.Steps[len(m.Steps)-1].Up)))
}

func (a *alembic) Add(m pack.Migration, _ string) ([]File, error) {
	id, parent := a.nextID(m), "None"
	if a.head.id != "" {
		parent = Python.str(a.head.id)
	}
	a.head = revision{id: id}

	s := &source{Language: Python}
	s.lines(`"""`+strings.ReplaceAll(m.Name, "_", " ")+`"""`, "")
	if slices.ContainsFunc(m.Steps, isOrdinary) {
		s.lines("import sqlalchemy as sa")
	}
	s.lines("from alembic import op", "")
	s.comments(m.Header)
	s.lines("", "revision = "+s.str(id), "down_revision = "+parent, "branch_labels = None", "depends_on = None")
	s.lines("", "", "def execute(sql):", "    # SQLAlchemy would take :name for a parameter.",
		`    op.execute(sql.replace(":", "\\:"))`)
	if slices.ContainsFunc(m.Steps, func(step pack.Step) bool { return step.IfMissing && isOrdinary(step) }) {
		s.lines("", "", "def is_missing(index):",
			`    query = sa.text("SELECT to_regclass(:index) IS NULL")`,
			`    return op.get_context().as_sql or op.get_bind().scalar(query, {"index": index})`)
	}
	a.function(s, "upgrade", m, m.Up())
	a.function(s, "downgrade", m, m.Down())
	return []File{{Name: a.prefix + id + "_" + m.Name + ".py", Text: s.String()}}, nil
}

const indent = "    "

func (a *alembic) function(s *source, name string, m pack.Migration, statements []pack.Statement) {
	const autocommit = "with op.get_context().autocommit_block():"
	body := func() {
		for _, statement := range statements {
			s.explain(statement.Comment)
			if statement.IsUp && isOrdinary(statement.Step) {
				createIndex(s, statement.Step)
				continue
			}
			// asyncpg takes one statement at a time.
			for _, sql := range pack.Split(statement.SQL) {
				s.lines("execute(" + s.literal(pack.Statement{SQL: sql, IsUp: statement.IsUp}, "") + ")")
			}
		}
	}
	s.lines("", "", "def "+name+"():")
	s.indented(indent, func() {
		switch {
		case len(statements) == 0:
			s.lines("pass  # Nothing to do in this direction.")
		case m.Shared:
			body()
		case m.Transactional():
			s.lines(autocommit, indent+"pass  # Commits earlier revisions, so that their locks are released.")
			body()
		default:
			s.lines(autocommit)
			s.indented(indent, body)
		}
	})
}

// createIndex does without if_not_exists, which Alembic has only from 1.12.
func createIndex(s *source, step pack.Step) {
	index := step.Index
	keys, options := sqlAlchemyIndex(index)
	arguments := slices.Concat(
		[]string{s.str(index.Name), s.str(index.Table.Name.Name), "[" + strings.Join(keys, ", ") + "]"},
		options, []string{"postgresql_concurrently=True"})
	call := func() {
		s.lines("op.create_index(")
		s.lines(lists.Map(arguments, func(argument string) string { return indent + argument + "," })...)
		s.lines(")")
	}
	s.states(step.Up)
	if !step.IfMissing {
		call()
		return
	}
	s.lines("if is_missing(" + s.str(regclass(index.FullName())) + "):")
	s.indented(indent, call)
}

// regclass spells a name for to_regclass, which reads no Unicode escapes.
func regclass(name catalog.Name) string {
	if sql := name.SQL(); !strings.Contains(sql, `U&"`) {
		return sql
	}
	double := strings.NewReplacer(`"`, `""`)
	return `"` + double.Replace(name.Schema) + `"."` + double.Replace(name.Name) + `"`
}

var bindParameter = regexp.MustCompile(`(^|[^:\w]):(\w)`)

func sqlAlchemyText(sql string) string {
	return "sa.text(" + Python.str(bindParameter.ReplaceAllString(sql, `$1\:$2`)) + ")"
}

// sqlAlchemyIndex returns the arguments that Index and create_index share.
func sqlAlchemyIndex(index *catalog.Index) (keys, options []string) {
	var opclasses []string
	for _, key := range index.Keys {
		switch {
		case isExpression(key) || key.Collation != "" || key.Opclass != "" && (key.Descending || key.NullsFirst):
			keys = append(keys, sqlAlchemyText(keySQL(key)))
		case key.Descending || key.NullsFirst:
			sorted := "sa.column(" + Python.str(key.Column) + ")"
			if key.Descending {
				sorted += ".desc()"
			}
			if !hasUsualNulls(key) {
				sorted += map[bool]string{true: ".nullsfirst()", false: ".nullslast()"}[key.NullsFirst]
			}
			keys = append(keys, sorted)
		default:
			if keys = append(keys, Python.str(key.Column)); key.Opclass != "" {
				opclasses = append(opclasses, Python.str(key.Column)+": "+Python.str(key.Opclass))
			}
		}
	}
	option := func(set bool, text string) {
		if set {
			options = append(options, text)
		}
	}
	option(index.Unique, "unique=True")
	option(index.Method != "btree", "postgresql_using="+Python.str(index.Method))
	option(opclasses != nil, "postgresql_ops={"+strings.Join(opclasses, ", ")+"}")
	option(len(index.Include) > 0, "postgresql_include=["+Python.strs(index.Include)+"]")
	option(index.Predicate != nil, "postgresql_where="+sqlAlchemyText(index.Predicate.SQL()))
	return keys, options
}

// printedAsWritten matches the expressions that the server prints as we do, casts apart: a call, or one operator.
var printedAsWritten = regexp.MustCompile(`^(?:\w+\([\w"':, ]*\)|[\w":]+ [-#>]+ '\w*'(?:::\w+)?)$`)

// Declare gives the Index for the model. Autogenerate compares expressions as text, so it must skip the others.
func (a *alembic) Declare(c pack.Change) []Declaration {
	incomparable := func(key catalog.IndexKey) bool {
		return key.Collation != "" || key.Opclass != "" && (isExpression(key) || key.Descending || key.NullsFirst) ||
			isExpression(key) && !printedAsWritten.MatchString(key.Expr.SQL())
	}
	var declarations []Declaration
	skip := func(name string) {
		declarations = append(declarations, Declaration{"In env.py, pass include_object=lambda o, name, *_: " +
			"name not in UNDECLARED to context.configure, and list in UNDECLARED:", Python.str(name) + ","})
	}
	for _, index := range c.Indexes {
		if slices.ContainsFunc(index.Keys, incomparable) {
			skip(index.Name)
			continue
		}
		keys, options := sqlAlchemyIndex(index)
		declarations = append(declarations, Declaration{
			"Add to __table_args__ of " + shown(index.Table.Name) + ", with `import sqlalchemy as sa`:",
			"sa.Index(" + strings.Join(slices.Concat([]string{Python.str(index.Name)}, keys, options), ", ") + "),",
		})
	}
	for _, table := range c.Tables {
		if table.Query == nil {
			skip(table.Name.Name)
		}
	}
	return append(declarations, removals(c, "the model of")...)
}
