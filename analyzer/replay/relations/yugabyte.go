package relations

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/sqltext"
)

var dumpVersion = regexp.MustCompile(`^\s*Dumped from database version (\d+)\S*?(-YB-|\s|$)`)

// DetectDialect looks for the server's version and dialect before any statement is replayed,
// because they decide what a key without an order means.
func DetectDialect(c *catalog.Catalog, statements []sqltext.Statement) {
	for _, statement := range statements {
		c.Yugabyte = c.Yugabyte || statement.Lifted.YSQL
		for _, comment := range statement.Comments {
			if match := dumpVersion.FindStringSubmatch(comment); match != nil {
				c.Version, _ = strconv.Atoi(match[1])
				if match[2] == "-YB-" {
					c.Yugabyte, c.YugabyteVersion = true, cmp.Or(c.YugabyteVersion, c.Version)
				}
			}
		}
		// Only a colocated database or a tablegroup lets a table be colocated.
		options := statement.Node.GetCreateStmt().GetOptions()
		if len(options) > 0 && statement.Lifted.Tablegroup == "" {
			if colocated, _ := statedColocation(catalog.WithOptions(nil, options)); colocated {
				c.Yugabyte, c.Colocated = true, true
			}
		}
	}
}

func statedColocation(options []catalog.Option) (colocated, stated bool) {
	for _, option := range options {
		switch option.Name {
		case "colocation", "colocated":
			return catalog.IsTrue(option.Value), true
		case "colocation_id":
			colocated, stated = true, true
		}
	}
	return colocated, stated
}

func CreateDatabase(s *session.Session, statement *pg.CreatedbStmt) {
	if colocated, stated := statedColocation(catalog.WithOptions(nil, statement.Options)); stated {
		s.Yugabyte, s.Colocated = true, colocated
	}
}

// setColocation decides whether a new table shares a tablet.
func setColocation(s *session.Session, table *catalog.Table) {
	table.Split, table.Tablegroup = s.Statement.Lifted.Split, s.Statement.Lifted.Tablegroup
	colocated, stated := statedColocation(table.Options)
	if !stated {
		colocated = s.Colocated && table.Kind != catalog.ForeignTable
	}
	table.Colocated = s.Yugabyte && (colocated || table.Tablegroup != "")
}

var yugabyteMethods = map[string]string{"lsm": "btree", "hash": "btree", "ybgin": "gin", "ybhnsw": "hnsw"}

func indexMethod(method string, yugabyte bool) string {
	if standard, ok := yugabyteMethods[method]; ok && yugabyte {
		return standard
	}
	if method == "" {
		return "btree"
	}
	return method
}

func shardIndex(s *session.Session, index *catalog.Index, statement *pg.IndexStmt) {
	index.Split = s.Statement.Lifted.Split
	markHashKeys(s, index, s.Statement.Lifted.HashColumns, statement.IndexParams[0].GetIndexElem().Ordering)
}

func shardKey(s *session.Session, index *catalog.Index, d declared) {
	hashed, leading := 0, pg.SortByDir_SORTBY_DEFAULT
	for i, order := range s.Statement.Lifted.Constraints[d.Constraint].Key {
		setOrder(&index.Keys[i], order.Ordering, order.Nulls)
		if order.Hash {
			hashed++
		}
		if i == 0 {
			leading = order.Ordering
		}
	}
	markHashKeys(s, index, hashed, leading)
}

// markHashKeys marks the keys that YugabyteDB hashes: those that the statement says, or by default the first.
func markHashKeys(s *session.Session, index *catalog.Index, hashed int, leading pg.SortByDir) {
	table := index.Table
	if !s.Yugabyte || index.Method != "btree" || table.Name.Schema == catalog.TemporarySchema {
		return
	}
	if hashed > 0 && table.Colocated {
		s.Skip(fmt.Sprintf("%q is colocated, where YugabyteDB refuses a HASH key", table.Name.String()), table)
	}
	index.Unstated = hashed == 0 && leading == pg.SortByDir_SORTBY_DEFAULT
	if index.Unstated && !table.Colocated && !s.RangeFirst {
		hashed = 1
	}
	for i := range min(hashed, len(index.Keys)) {
		index.Keys[i].Hash = true
	}
}
