package index

import (
	"cmp"
	"slices"

	"schemagen/analyzer/access"
)

const (
	maxKeys = 5
	// maxSortKeys is the most keys to add only to save a sort of all the rows, unless the calls are known.
	maxSortKeys = 2
	// fewRows is the estimate under which one more key narrows nothing.
	fewRows = 10
	// maxPartners bounds the other scans that each one is merged with, heaviest first.
	maxPartners = 32
)

// keyFilters are the filters that are selective enough to justify a B-tree.
func (s *scan) keyFilters() []filter {
	return slices.DeleteFunc(s.keyableFilters(), func(f filter) bool { return f.coarse })
}

func (s *scan) keyableFilters() []filter {
	var keyable []filter
	var pinned filterSet
	for i, f := range s.filters {
		if pinned != 0 && !f.profile.tenant && s.rows(pinned) < fewRows {
			continue
		}
		if (f.pins() || f.ranges() || f.prefixes() || f.Test == access.IsNull && !f.coarse) &&
			s.table.keyable(f.Operand) &&
			!slices.ContainsFunc(keyable, func(k filter) bool { return sameOperand(k.Operand, f.Operand) }) {
			keyable = append(keyable, f)
			if f.pins() {
				pinned |= 1 << i
			}
		}
	}
	return keyable
}

func (t *table) keyable(operand access.Operand) bool {
	return t.canIndex(operand) && t.profile(operand).sortable(t.input.Yugabyte) &&
		(t.allowsLongKeys || !t.mayBeLong(operand))
}

// canIndex is true for an operand that an index can be built on.
func (t *table) canIndex(operand access.Operand) bool {
	if operand.Column == "" && len(operand.Columns) == 0 {
		return false
	}
	// Row-level security keeps a function that is not leakproof out of index conditions.
	if operand.Column == "" && t.RowSecurity && t.ForceRowSecurity {
		return false
	}
	stored := func(name string) bool { c := t.Column(name); return c != nil && !c.Virtual }
	return (operand.Indexable || operand.MayRaise && t.allowsLongKeys) &&
		(operand.Column == "" || stored(operand.Column)) &&
		!slices.ContainsFunc(operand.Columns, func(name string) bool { return !stored(name) })
}

// sketch is a candidate whose equality keys may still stand in any order.
type sketch struct {
	equal     []key
	tail      []key
	predicate []access.Condition
}

// btreeCandidates returns the indexes worth considering for a table's scans: those made for
// one, with their equality keys also arranged so that the same index serves another.
func (t *table) btreeCandidates(scans []*scan) []*shape {
	var candidates []*shape
	var sketches []sketch
	seen := map[string]bool{}
	add := func(x *shape) bool {
		signature := x.signature()
		fresh := !seen[signature]
		if fresh {
			seen[signature], candidates = true, append(candidates, x)
		}
		return fresh
	}
	for _, s := range scans {
		for _, sk := range s.sketches() {
			if add(t.build(sk)) {
				sketches = append(sketches, sk)
			}
		}
		for _, f := range s.filters {
			// A hash index stores only a hash code, so no value is too long for it.
			long := f.profile.long() || t.mayBeLong(f.Operand)
			if f.pins() && long && f.profile.hashable() && t.canIndex(f.Operand) && !t.repeatsOften(f) &&
				t.input.HasIndexMethod("hash") {
				add(&shape{method: hash, keys: []key{keyOn(f.Operand)}})
			}
		}
	}
	for _, sk := range sketches {
		for _, partner := range sketches[:min(len(sketches), maxPartners)] {
			if led, moved := sk.ledBy(partner); moved {
				add(t.build(led))
			}
		}
	}
	return candidates
}

func keyOn(operand access.Operand) key {
	return key{SortKey: &access.SortKey{Operand: operand}}
}

// sketches treats a scan's constant states in each of three ways: as a predicate, as keys, and not at all.
func (s *scan) sketches() []sketch {
	if s.constraint != nil && len(s.filters) > 1 && len(s.filters) <= maxKeys {
		return s.wholeForeignKey()
	}
	// A flag halves the rows at best, which is worth a key only ahead of an order.
	keyable := slices.DeleteFunc(s.keyableFilters(), func(f filter) bool {
		return f.share >= evenShare && s.limit == 0 || f.keepsLiveRows()
	})
	var states []access.Condition
	for _, f := range s.filters {
		if f.state && (f.Test == access.Or || s.table.canIndex(f.Operand)) && !implied(*f.Condition, states) {
			states = append(states, *f.Condition)
		}
	}
	stateless := slices.DeleteFunc(slices.Clone(keyable), func(f filter) bool { return f.state })
	sketches := s.sketchesOver(slices.DeleteFunc(slices.Clone(stateless), func(f filter) bool { return f.coarse }), nil)
	sketches = append(sketches, s.sketchesOver(keyable, nil)...)
	if len(states) == 0 {
		return sketches
	}
	partial := s.sketchesOver(stateless, states)
	if len(partial) == 0 && len(keyable) > 0 && !keyable[0].coarse && keyable[0].profile.distinct > 0 {
		// A rare state is all there is: index just its rows.
		partial = []sketch{{equal: []key{keyOn(keyable[0].Operand)}, predicate: states}}
	}
	return append(sketches, partial...)
}

// wholeForeignKey keeps all the columns of a composite foreign key, since nothing says which of them tell rows apart.
func (s *scan) wholeForeignKey() []sketch {
	var keys []key
	for _, c := range s.conditions {
		if s.table.keyable(c.Operand) {
			keys = append(keys, keyOn(c.Operand))
		}
	}
	if len(keys) == 0 {
		return nil
	}
	return []sketch{{equal: keys}}
}

// sketchesOver puts the equalities first, then either the order, or the lists and one range.
func (s *scan) sketchesOver(filters []filter, predicate []access.Condition) []sketch {
	var equal, lists []key
	var tails [][]key
	selective := false
	// Tenants lead, as they do in most scans of their table; coarse filters never do.
	slices.SortStableFunc(filters, func(a, b filter) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, f := range filters {
		if !f.pins() && (s.limit == 0 || s.purges) && s.table.isOftenUpdated(f.Operand) && !f.prefixes() {
			continue
		}
		selective = selective || !f.coarse && (f.Test != access.Equal && f.Test != access.In || !f.profile.isState())
		switch f.Test {
		case access.Equal, access.IsNull:
			equal = append(equal, keyOn(f.Operand))
		case access.In:
			lists = append(lists, keyOn(f.Operand))
		default:
			tails = append(tails, s.table.rangeKeys(f))
		}
	}
	var sketches []sketch
	if order := s.orderKeys(); len(order) > 0 && (s.limit > 0 ||
		selective && !s.table.isOftenUpdated(order[0].Operand) && (len(order) <= maxSortKeys || s.matters())) {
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

func (f *filter) rank() int {
	switch {
	case f.coarse || f.state || f.FromPolicy:
		return 2
	case f.profile.tenant:
		return 0
	default:
		return 1
	}
}

func (t *table) rangeKeys(f filter) []key {
	first := keyOn(f.Operand)
	switch collation := t.collationOf(f.Operand); {
	case !f.prefixes() || collation == byteCollation:
	case t.input.Yugabyte && (collation != "" || f.Operand.Column == "" || f.profile.typ.Defined != nil):
		// YugabyteDB refuses the pattern operator classes under a collation, which an expression or domain may have.
		first.Collation = byteCollation
	case f.profile.typ.Base == "bpchar":
		first.opclass = "bpchar_pattern_ops"
	default:
		first.opclass = "text_pattern_ops"
	}
	return []key{first}
}

func (t *table) collationOf(operand access.Operand) string {
	if column := t.Column(operand.Column); column != nil && operand.Collation == "" {
		return column.Collation
	}
	return operand.Collation
}

func (s *scan) orderKeys() []key {
	var keys []key
	for i := range s.order {
		k := &s.order[i]
		if !s.table.keyable(k.Operand) {
			break
		}
		keys = append(keys, key{SortKey: k})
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
		i := place + slices.IndexFunc(sk.equal[place:], func(k key) bool {
			return sameOperand(k.Operand, wanted.Operand)
		})
		if i < place {
			break
		}
		if i > place || !wanted.sortsLike(sk.equal[i]) {
			sk.equal, moved = slices.Concat(sk.equal[:place], []key{wanted}, sk.equal[place:i], sk.equal[i+1:]), true
		}
	}
	return sk, moved
}

// build turns a sketch into an index whose bounded keys always fit a B-tree row.
func (t *table) build(sk sketch) *shape {
	x := &shape{method: btree, predicate: sk.predicate}
	bytes := entryOverhead
	wanted := slices.Concat(sk.equal[:min(len(sk.equal), maxKeys-min(len(sk.tail), 1))], sk.tail)
	x.keys = wanted[:0]
	for _, k := range wanted {
		if slices.ContainsFunc(x.keys, func(other key) bool { return sameOperand(other.Operand, k.Operand) }) {
			continue
		}
		bytes += t.profile(k.Operand).keyBytes()
		if len(x.keys) == maxKeys || bytes > maxRowBytes && len(x.keys) > 0 {
			break
		}
		x.keys = append(x.keys, k)
	}
	// Hashing spreads writes over tablets, but only a key of many values that is always given can be hashed.
	first := &x.keys[0]
	if t.input.HasHashSharding() && !t.Colocated && len(sk.equal) > 0 && !t.listsPartitionsBy(first.Column) &&
		!t.profile(first.Operand).isState() && !first.patternOps() {
		*first = key{SortKey: &access.SortKey{Operand: first.Operand}, hashed: true}
	}
	return x
}

// listsPartitionsBy is true for a LIST partition key, which has very few values within each partition.
func (t *table) listsPartitionsBy(column string) bool {
	return column != "" && t.PartitionKey != nil && t.PartitionKey.Strategy == "list" &&
		t.PartitionKey.Keys[0].Column == column
}
