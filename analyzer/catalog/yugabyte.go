package catalog

import (
	"regexp"
	"slices"

	"schemagen/analyzer/tree"
)

// FitSplit removes a SPLIT clause that does not fit a new primary key. A table without a key is sharded by hash.
func (t *Table) FitSplit(key *Index) {
	if hashed := key == nil || key.HashColumns() > 0; t.Split != "" && hashed != splitsByHash.MatchString(t.Split) {
		t.Split = ""
	}
}

var splitsByHash = regexp.MustCompile(`(?i)^split[\s(]+into\b`)

// UnbucketedKeys returns the index's keys without a leading yb_hash_code(...) % n, which
// only spreads the index over tablets.
func (i *Index) UnbucketedKeys() []IndexKey {
	bucket := i.Keys[0].Expr.Tree().GetAExpr()
	if len(i.Keys) > 1 && DottedName(bucket.GetName()).Name == "%" && tree.OutputName(bucket.Lexpr) == "yb_hash_code" &&
		!i.Keys[0].Hash {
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
