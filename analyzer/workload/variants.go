package workload

import (
	"slices"
	"strings"
)

const (
	// maxVariants is how many different sets of constants are kept for one shape.
	maxVariants = 16
	// maxKeptConstants limits those of all shapes together, so that memory does not grow with a log's size.
	maxKeptConstants = 500_000
)

// varies stands for the constant of a hole that has had too many different ones.
const varies = "?"

// variant counts the logged calls of a shape that had the same constants. Those are users' data until
// RestoreConstants has shown otherwise, and never leave this package.
type variant struct {
	// constants has the SQL in each hole: "" where it is unknown, or varies.
	constants []string
	calls     float64
}

func (v variant) matches(constants []string) bool {
	return slices.EqualFunc(v.constants, constants, func(mine, other string) bool {
		return mine == varies || mine == other
	})
}

// count adds a logged call to its shape's variants.
func (t *tally) count(s *shape, constants []string) {
	for i := range s.variants {
		if s.variants[i].matches(constants) {
			s.variants[i].calls++
			return
		}
	}
	added := variant{constants: make([]string, len(constants)), calls: 1}
	t.keptConstants += len(constants)
	for i, constant := range constants {
		if len(s.variants) > 0 && s.variants[0].constants[i] == varies || t.keptConstants > maxKeptConstants {
			constant = varies
		}
		added.constants[i] = strings.Clone(constant)
	}
	s.variants = append(s.variants, added)
	for len(s.variants) > maxVariants {
		before := len(s.variants)
		s.variants = withoutMostVaried(s.variants)
		t.keptConstants -= (before - len(s.variants)) * len(constants)
	}
}

// withoutMostVaried forgets the hole that has the most different constants, and merges the variants that are then
// equal.
func withoutMostVaried(variants []variant) []variant {
	worst, most := 0, 0
	for hole := range variants[0].constants {
		if count := distinctIn(variants, hole); count > most {
			worst, most = hole, count
		}
	}
	for _, v := range variants {
		v.constants[worst] = varies
	}
	return merged(variants)
}

func distinctIn(variants []variant, hole int) (count int) {
	for i, v := range variants {
		if !slices.ContainsFunc(variants[:i], func(u variant) bool { return u.constants[hole] == v.constants[hole] }) {
			count++
		}
	}
	return count
}

func merged(variants []variant) (distinct []variant) {
	for _, v := range variants {
		same := func(other variant) bool { return slices.Equal(other.constants, v.constants) }
		if i := slices.IndexFunc(distinct, same); i >= 0 {
			distinct[i].calls += v.calls
		} else {
			distinct = append(distinct, v)
		}
	}
	return distinct
}

// callsOf adds up the calls of the variants that pass a test.
func callsOf(variants []variant, test func(variant) bool) (calls float64) {
	for _, v := range variants {
		if test == nil || test(v) {
			calls += v.calls
		}
	}
	return calls
}
