package index

import (
	"cmp"
	"slices"

	"schemagen/patterns/index/cost"

	"schemagen/analyzer/access"
)

const (
	maxKeys = 5
	// maxSortKeys is the most keys to add only to save a sort of all the rows, unless the calls are known.
	maxSortKeys = 2
	// maxPartners bounds the other scans that each one is merged with, heaviest first.
	maxPartners = 32
)

// sketch is a candidate whose equality keys may still stand in any order.
type sketch struct {
	equal     []cost.Key
	tail      []cost.Key
	predicate []access.Condition
}

// btreeCandidates returns the indexes worth considering for a table's scans: those made for
// one, with their equality keys also arranged so that the same index serves another.
func btreeCandidates(t *cost.Table, scans []*cost.Scan) []*cost.Index {
	var candidates []*cost.Index
	var sketches []sketch
	seen := map[string]bool{}
	add := func(x *cost.Index) bool {
		signature := x.Signature()
		fresh := !seen[signature]
		if fresh {
			seen[signature], candidates = true, append(candidates, x)
		}
		return fresh
	}
	for _, s := range scans {
		for _, sk := range sketchesFor(s) {
			if add(build(t, sk)) {
				sketches = append(sketches, sk)
			}
		}
		for _, f := range s.Filters {
			// A hash index stores only a hash code, so no value is too long for it.
			long := f.Profile.Long() || t.MayBeLong(f.Operand)
			if f.Pins() && long && f.Profile.Hashable() && t.CanIndex(f.Operand) && !repeatsOften(t, f) &&
				t.Input.HasIndexMethod("hash") {
				add(&cost.Index{Method: cost.Hash, Keys: []cost.Key{cost.KeyOn(f.Operand)}})
			}
		}
	}
	for _, sk := range sketches {
		for _, partner := range sketches[:min(len(sketches), maxPartners)] {
			if led, moved := sk.ledBy(partner); moved {
				add(build(t, led))
			}
		}
	}
	return candidates
}

// sketchesFor treats a scan's constant states in each of three ways: as a predicate, as keys, and not at all.
func sketchesFor(s *cost.Scan) []sketch {
	if s.Constraint != nil && len(s.Filters) > 1 && len(s.Filters) <= maxKeys {
		return wholeForeignKey(s)
	}
	// A flag halves the rows at best, which is worth a key only ahead of an order.
	keyable := slices.DeleteFunc(s.KeyableFilters(), func(f cost.Filter) bool {
		return f.Share >= cost.EvenShare && s.Limit == 0 || f.KeepsLiveRows()
	})
	var states []access.Condition
	for _, f := range s.Filters {
		if f.State && (f.Test == access.Or || s.Table.CanIndex(f.Operand)) && !cost.Implied(*f.Condition, states) {
			states = append(states, *f.Condition)
		}
	}
	stateless := slices.DeleteFunc(slices.Clone(keyable), func(f cost.Filter) bool { return f.State })
	selective := slices.DeleteFunc(slices.Clone(stateless), func(f cost.Filter) bool { return f.Coarse })
	sketches := sketchesOver(s, selective, nil)
	sketches = append(sketches, sketchesOver(s, keyable, nil)...)
	if len(states) == 0 {
		return sketches
	}
	partial := sketchesOver(s, stateless, states)
	if len(partial) == 0 && len(keyable) > 0 && !keyable[0].Coarse && keyable[0].Profile.Distinct > 0 {
		// A rare state is all there is: index just its rows.
		partial = []sketch{{equal: []cost.Key{cost.KeyOn(keyable[0].Operand)}, predicate: states}}
	}
	return append(sketches, partial...)
}

// wholeForeignKey keeps all the columns of a composite foreign key, since nothing says which of them tell rows apart.
func wholeForeignKey(s *cost.Scan) []sketch {
	var keys []cost.Key
	for _, c := range s.Conditions {
		if s.Table.Keyable(c.Operand) {
			keys = append(keys, cost.KeyOn(c.Operand))
		}
	}
	if len(keys) == 0 {
		return nil
	}
	return []sketch{{equal: keys}}
}

// sketchesOver puts the equalities first, then either the order, or the lists and one range.
func sketchesOver(s *cost.Scan, filters []cost.Filter, predicate []access.Condition) []sketch {
	var equal, lists []cost.Key
	var tails [][]cost.Key
	selective := false
	// Tenants lead, as they do in most scans of their table; coarse filters never do.
	slices.SortStableFunc(filters, func(a, b cost.Filter) int { return cmp.Compare(rank(a), rank(b)) })
	for _, f := range filters {
		if !f.Pins() && (s.Limit == 0 || s.Purges) && s.Table.IsOftenUpdated(f.Operand) && !f.Prefixes() {
			continue
		}
		// A state that is a parameter is coarse, unless statistics show a rare one.
		selective = selective ||
			!f.Coarse && (f.Test != access.Equal && f.Test != access.In || !f.Profile.IsState() || f.Predicate == "")
		switch f.Test {
		case access.Equal, access.IsNull:
			equal = append(equal, cost.KeyOn(f.Operand))
		case access.In:
			lists = append(lists, cost.KeyOn(f.Operand))
		default:
			tails = append(tails, rangeKeys(s.Table, f))
		}
	}
	var sketches []sketch
	if order := orderKeys(s); len(order) > 0 && (s.Limit > 0 ||
		selective && !s.Table.IsOftenUpdated(order[0].Operand) && (len(order) <= maxSortKeys || s.Matters())) {
		sketches = append(sketches, sketch{equal, order, predicate})
	}
	if !selective {
		return sketches
	}
	pinned := slices.Concat(equal, lists)
	if len(pinned) > 0 {
		sketches = append(sketches, sketch{pinned, nil, predicate})
	}
	for _, tail := range tails {
		sketches = append(sketches, sketch{pinned, tail, predicate})
	}
	return sketches
}

func rank(f cost.Filter) int {
	switch {
	case f.Coarse || f.State || f.FromPolicy:
		return 2
	case f.Profile.Tenant:
		return 0
	default:
		return 1
	}
}

func rangeKeys(t *cost.Table, f cost.Filter) []cost.Key {
	first := cost.KeyOn(f.Operand)
	switch collation := t.CollationOf(f.Operand); {
	case !f.Prefixes() || collation == cost.ByteCollation:
	case t.Input.Yugabyte && (collation != "" || f.Operand.Column == "" || f.Profile.Type.Defined != nil):
		// YugabyteDB refuses the pattern operator classes under a collation, which an expression or domain may have.
		first.Collation = cost.ByteCollation
	case f.Profile.Type.Base == "bpchar":
		first.Opclass = "bpchar_pattern_ops"
	default:
		first.Opclass = "text_pattern_ops"
	}
	return []cost.Key{first}
}

func orderKeys(s *cost.Scan) []cost.Key {
	var keys []cost.Key
	for i := range s.Order {
		k := &s.Order[i]
		if !s.Table.Keyable(k.Operand) {
			break
		}
		keys = append(keys, cost.Key{SortKey: k})
	}
	return keys
}

// ledBy moves to the front the equality keys that another sketch starts with, and tells whether that changes any.
func (sk sketch) ledBy(partner sketch) (sketch, bool) {
	if len(sk.equal) < 2 {
		return sk, false
	}
	moved := false
	for place, wanted := range slices.Concat(partner.equal, partner.tail) {
		i := place + slices.IndexFunc(sk.equal[place:], func(k cost.Key) bool {
			return cost.SameOperand(k.Operand, wanted.Operand)
		})
		if i < place {
			break
		}
		if i > place || !wanted.SortsLike(sk.equal[i]) {
			sk.equal = slices.Concat(sk.equal[:place], []cost.Key{wanted}, sk.equal[place:i], sk.equal[i+1:])
			moved = true
		}
	}
	return sk, moved
}

// build turns a sketch into an index whose bounded keys always fit a B-tree row.
func build(t *cost.Table, sk sketch) *cost.Index {
	x := &cost.Index{Method: cost.BTree, Predicate: sk.predicate}
	bytes := cost.EntryOverhead
	wanted := slices.Concat(sk.equal[:min(len(sk.equal), maxKeys-min(len(sk.tail), 1))], sk.tail)
	x.Keys = wanted[:0]
	for _, k := range wanted {
		if slices.ContainsFunc(x.Keys, func(has cost.Key) bool { return cost.SameOperand(has.Operand, k.Operand) }) {
			continue
		}
		bytes += t.Profile(k.Operand).KeyBytes()
		if len(x.Keys) == maxKeys || bytes > cost.MaxRowBytes && len(x.Keys) > 0 {
			break
		}
		x.Keys = append(x.Keys, k)
	}
	// Hashing spreads writes over tablets, but only a key of many values that is always given can be hashed.
	first := &x.Keys[0]
	if t.Input.HasHashSharding() && !t.Colocated && len(sk.equal) > 0 && !listsPartitionsBy(t, first.Column) &&
		!t.Profile(first.Operand).IsState() && !first.PatternOps() {
		*first = cost.Key{SortKey: &access.SortKey{Operand: first.Operand}, Hashed: true}
	}
	return x
}

// listsPartitionsBy is true for a LIST partition key, which has very few values within each partition.
func listsPartitionsBy(t *cost.Table, column string) bool {
	return column != "" && t.PartitionKey != nil && t.PartitionKey.Strategy == "list" &&
		t.PartitionKey.Keys[0].Column == column
}
