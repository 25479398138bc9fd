package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

const hashSplittingSetting = "yb_use_hash_splitting_by_default"

var dumpVersion = regexp.MustCompile(`^\s*Dumped from database version (\d+)\S*?(-YB-|\s|$)`)

// detectDialect reads what the files show about their server before any is replayed, since
// it decides what a key with no order means.
func (c *Catalog) detectDialect(statements []sqltext.Statement) {
	for _, statement := range statements {
		c.Yugabyte = c.Yugabyte || statement.Lifted.YSQL
		for _, comment := range statement.Comments {
			if match := dumpVersion.FindStringSubmatch(comment); match != nil {
				c.Version, _ = strconv.Atoi(match[1])
				c.Yugabyte = c.Yugabyte || match[2] == "-YB-"
			}
		}
		// Only a colocated database or a tablegroup lets a table be colocated.
		if options := statement.Node.GetCreateStmt().GetOptions(); len(options) > 0 && statement.Lifted.Tablegroup == "" {
			if colocated, _ := statedColocation(withOptions(nil, options)); colocated {
				c.Yugabyte, c.Colocated = true, true
			}
		}
	}
}

func statedColocation(options []Option) (colocated, stated bool) {
	for _, option := range options {
		switch option.Name {
		case "colocation", "colocated":
			return isTrue(option.Value), true
		case "colocation_id":
			colocated, stated = true, true
		}
	}
	return colocated, stated
}

func (r *replay) createDatabase(statement *pg.CreatedbStmt) {
	if colocated, stated := statedColocation(withOptions(nil, statement.Options)); stated {
		r.Yugabyte, r.Colocated = true, colocated
	}
}

// placeTable decides whether a new table shares a tablet.
func (r *replay) placeTable(table *Table) {
	table.Split, table.Tablegroup = r.statement.Lifted.Split, r.statement.Lifted.Tablegroup
	colocated, stated := statedColocation(table.Options)
	if !stated {
		colocated = r.Colocated && table.Kind != ForeignTable
	}
	table.Colocated = r.Yugabyte && (colocated || table.Tablegroup != "")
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

func (r *replay) layOutIndex(index *Index, statement *pg.IndexStmt) {
	index.Split = r.statement.Lifted.Split
	r.shard(index, r.statement.Lifted.HashColumns, statement.IndexParams[0].GetIndexElem().Ordering)
}

func (r *replay) layOutKey(index *Index, d declared) {
	hashed, leading := 0, pg.SortByDir_SORTBY_DEFAULT
	for i, order := range r.statement.Lifted.Constraints[d.Constraint].Key {
		index.Keys[i].setOrder(order.Ordering, order.Nulls)
		if order.Hash {
			hashed++
		}
		if i == 0 {
			leading = order.Ordering
		}
	}
	r.shard(index, hashed, leading)
}

// shard marks an index's hash group: the one stated, or by default the first column.
func (r *replay) shard(index *Index, hashed int, leading pg.SortByDir) {
	table := index.Table
	if !r.Yugabyte || index.Method != "btree" || table.Name.Schema == temporarySchema {
		return
	}
	if hashed > 0 && table.Colocated {
		r.skip(fmt.Sprintf("%q is colocated, where YugabyteDB refuses a HASH key", table.Name.String()), table)
	}
	index.Unstated = hashed == 0 && leading == pg.SortByDir_SORTBY_DEFAULT
	if index.Unstated && !table.Colocated && !r.rangeFirst {
		hashed = 1
	}
	for i := range min(hashed, len(index.Keys)) {
		index.Keys[i].Hash = true
	}
}

// fitSplit forgets a SPLIT clause that a change of the primary key has made meaningless.
// Without a key, rows are hashed.
func (t *Table) fitSplit(key *Index) {
	if hashed := key == nil || key.HashColumns() > 0; t.Split != "" && hashed != splitsByHash.MatchString(t.Split) {
		t.Split = ""
	}
}

var splitsByHash = regexp.MustCompile(`(?i)^split[\s(]+into\b`)

// UnbucketedKeys returns the keys after a leading yb_hash_code(...) % n, which only spreads
// the index over tablets; all of them for any other index.
func (i *Index) UnbucketedKeys() []IndexKey {
	bucket := i.Keys[0].Expr.node().GetAExpr()
	if len(i.Keys) > 1 && dotted(bucket.GetName()).Name == "%" && tree.OutputName(bucket.Lexpr) == "yb_hash_code" && !i.Keys[0].Hash {
		return i.Keys[1:]
	}
	return i.Keys
}

// HashColumns counts the leading keys that YugabyteDB hashes.
func (i *Index) HashColumns() int {
	if ranged := slices.IndexFunc(i.Keys, func(key IndexKey) bool { return !key.Hash }); ranged >= 0 {
		return ranged
	}
	return len(i.Keys)
}
