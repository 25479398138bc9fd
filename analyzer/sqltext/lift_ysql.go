package sqltext

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// ysql lifts YugabyteDB's own clauses.
func (l *lifter) ysql() {
	if parts, end := l.tableParts(); end > 0 {
		for _, part := range parts {
			if key := l.find(part, "primary", "key", "("); key >= 0 {
				l.primaryKey(key + 2)
			}
			if l.reads(part.from, "replica", "identity", "change") {
				l.YSQL = true
				l.replace(span{part.from + 2, part.from + 3}, "DEFAULT")
			}
		}
		l.placement(end)
		return
	}
	if index := l.past(1, "unique"); l.at(0).Is("create") && l.at(index).Is("index") {
		l.index(index + 1)
		return
	}
	l.tablespaces()
}

func (l *lifter) index(i int) {
	if l.at(i).Is("nonconcurrently") {
		l.YSQL, l.Nonconcurrently = true, true
		l.remove(span{i, i + 1})
	}
	open := l.find(span{i, len(l.tokens)}, "(")
	if open < 0 {
		return
	}
	if l.at(open-2).Is("using") && l.at(open-1).Is("lsm", "ybgin", "ybhnsw") {
		l.YSQL = true
	}
	for _, key := range l.items(l.inside(open)) {
		hashed := l.hash(key, false)
		if key.from == open+1 {
			l.HashColumns = hashed
		}
	}
	l.placement(l.next(open))
}

// hash flattens a hash group and drops the word HASH. It returns the number of columns hashed.
func (l *lifter) hash(key span, primary bool) int {
	hashed := 0
	for i := l.next(key.from); i < key.to; i = l.next(i) {
		if l.at(i).Is("hash") && !l.at(i-1).Is("collate", ".") && !l.at(i+1).Is("(", ".") {
			l.YSQL, hashed = true, 1
			l.remove(span{i, i + 1})
		}
	}
	if !l.at(key.from).Is("(") {
		return hashed
	}
	group := l.inside(key.from)
	members := l.items(group)
	if len(members) == 1 && !primary && (hashed == 0 || group.to > group.from+1) {
		return hashed
	}
	l.YSQL = true
	l.replace(span{key.from, group.from}, "")
	for _, member := range members {
		if member.to > member.from+1 {
			l.insert(member.from, "(")
			l.insertAfter(member.to-1, ")")
		}
	}
	l.replace(span{group.to, group.to + 1}, "")
	if len(members) == 1 && l.at(group.to+1).Is("asc", "desc") {
		return 0
	}
	return len(members)
}

func (l *lifter) primaryKey(open int) {
	var orders []KeyOrder
	before := len(l.edits)
	for _, key := range l.items(l.inside(open)) {
		order := KeyOrder{Ordering: pg.SortByDir_SORTBY_DEFAULT, Nulls: pg.SortByNulls_SORTBY_NULLS_DEFAULT}
		hashed := l.hash(key, true)
		order.Hash = hashed > 0
		for i := l.next(key.from); i < key.to && !l.at(i).Is("without"); i = l.next(i) {
			switch token := l.at(i); {
			case token.Is("hash"):
				continue
			case token.Is("asc"):
				order.Ordering = pg.SortByDir_SORTBY_ASC
			case token.Is("desc"):
				order.Ordering = pg.SortByDir_SORTBY_DESC
			case token.Is("first"):
				order.Nulls = pg.SortByNulls_SORTBY_NULLS_FIRST
			case token.Is("last"):
				order.Nulls = pg.SortByNulls_SORTBY_NULLS_LAST
			case token.Is("("):
				continue // An expression, which no primary key takes: let the parser refuse it.
			}
			l.remove(span{i, i + 1})
		}
		for range max(1, hashed) {
			orders = append(orders, order)
		}
	}
	if len(l.edits) > before {
		l.YSQL = true
		l.note(open, func(_ *pg.Constraint, c *ConstraintClauses) { c.Key = orders })
	}
}

// placement lifts SPLIT and TABLEGROUP from the tail of CREATE TABLE or CREATE INDEX.
func (l *lifter) placement(i int) {
	for ; i < len(l.tokens) && !l.at(i).Is("where", "as"); i = l.next(i) {
		clause := span{i, i}
		switch {
		case l.at(i-1).Is("tablespace", "using", "server"):
		case l.reads(i, "split", "into"), l.reads(i, "split", "at", "values"), l.reads(i, "split", "("):
			clause.to = i + 4
			if open := l.past(i+1, "at", "values"); l.at(open).Is("(") {
				clause.to = l.next(open)
			}
			l.Split = l.textOf(clause)
		case l.reads(i, "no", "tablegroup"):
			clause.to = i + 2
		case l.at(i).Is("tablegroup") && l.at(i+1).IsName() && !l.at(i-1).Is("no"):
			clause.to = i + 2
			l.Tablegroup = l.at(i + 1).Name()
		}
		if clause.to > i {
			l.YSQL = true
			l.remove(clause)
		}
	}
	if l.reads(0, "alter", "table", "all", "in") && l.at(i-1).Is("cascade") {
		l.YSQL = true
		l.remove(span{i - 1, i})
	}
}

// tablespaces rewrites a tablegroup as a tablespace, and adds the LOCATION that YSQL does not require.
func (l *lifter) tablespaces() {
	all := span{0, len(l.tokens)}
	word := 1
	if l.at(0).Is("grant", "revoke", "comment") {
		word = l.find(all, "on") + 1
	} else if !l.at(0).Is("create", "alter", "drop") {
		return
	}
	name := l.past(word+1, "if", "exists")
	if l.at(word).Is("tablegroup") && l.at(name).IsName() && !l.at(name).Is("to", "from") {
		l.YSQL, l.Tablegroup = true, l.at(name).Name()
		l.replace(span{word, word + 1}, "TABLESPACE")
		if l.at(0).Is("create", "drop") {
			l.remove(span{name + 1, all.to})
		}
		if l.at(0).Is("create") {
			l.insertAfter(all.to-1, " LOCATION ''")
		}
	} else if l.reads(0, "create", "tablespace") && l.find(all, "location") < 0 {
		l.YSQL = true
		if with := l.find(all, "with"); with >= 0 {
			l.insert(with, "LOCATION '' ")
		} else {
			l.insertAfter(all.to-1, " LOCATION ''")
		}
	}
}

// ysqlOptions drops what parses but PostgreSQL would refuse to run: access methods,
// storage options, settings, tablegroups and tablespaces without a location.
func (l *lifter) ysqlOptions() {
	isSetting := l.at(0).Is("set", "reset") && isYSQLOption(l.at(l.past(l.past(1, "local"), "session")))
	if isSetting || l.YSQL && !l.at(1).Is("table", "index", "unique", "temp", "temporary", "unlogged") {
		l.edits = nil
		l.remove(span{0, len(l.tokens)})
		return
	}
	if !l.at(0).Is("create", "alter") {
		return
	}
	methods := map[string]string{"lsm": "btree", "ybgin": "gin", "ybhnsw": "hnsw"}
	for i, token := range l.tokens {
		if method, ok := methods[strings.ToLower(token.Text)]; ok && l.at(i-1).Is("using") {
			l.replace(span{i, i + 1}, method)
		}
		if token.Is("with") && l.at(i+1).Is("(") {
			l.storageOptions(i)
		}
	}
}

func (l *lifter) storageOptions(with int) {
	var kept []string
	options := l.items(l.inside(with + 1))
	for _, option := range options {
		if !isYSQLOption(l.at(option.from)) {
			kept = append(kept, l.textOf(option))
		}
	}
	if len(kept) == 0 {
		l.remove(span{with, l.next(with + 1)})
	} else if len(kept) < len(options) {
		l.replace(l.inside(with+1), strings.Join(kept, ", "))
	}
}

func isYSQLOption(name Token) bool {
	return name.Is("colocation", "colocated", "colocation_id", "table_oid", "tablegroup_oid") ||
		strings.HasPrefix(strings.ToLower(name.Text), "yb_")
}
