package index

import (
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/patterns/index/blockrange"
	"schemagen/patterns/index/nearest"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	searchID         = "search-index"
	trigramExtension = "pg_trgm"
	gist             = "gist"
	trigramOps       = "gin_trgm_ops"
)

// Search proposes the indexes that serve what a B-tree cannot.
var Search = pattern.Pattern{
	ID:      searchID,
	Summary: "text, jsonb, array, range, network, spatial and vector searches get a GIN, GiST or HNSW index",
	Find:    findSearch,
}

var (
	// pathOperators are those that the smaller jsonb_path_ops can serve.
	pathOperators = []string{"@>", "@?", "@@"}
	keyOperators  = []string{"?", "?|", "?&"}
	trigram       = regexp.MustCompile(`[\pL\pN]{3}|^\^?[\pL\pN]{2}`)
)

func findSearch(in *pattern.Input) []pattern.Finding {
	m := newModel(in)
	m.addQueries(searchID, func(a *access.Access) bool { return slices.ContainsFunc(a.Conditions, searches) })
	var findings []pattern.Finding
	for _, c := range m.choose((*table).searchCandidates) {
		findings = append(findings, c.searchFinding(in))
	}
	findings = nearest.Add(in, findings)
	if in.Tuning {
		findings = append(findings, blockrange.RunnersUp(in, searchID)...)
	}
	return findings
}

func searches(c access.Condition) bool {
	return c.Test == access.Match || c.Test == access.Search || slices.ContainsFunc(slices.Concat(c.Arms...), searches)
}

func (t *table) searchCandidates(scans []*scan) []*shape {
	var candidates []*shape
	for _, s := range scans {
		for _, f := range s.filters {
			method, opclass := searchMethod(f)
			if method == "" || !t.canIndex(f.Operand) || t.RowSecurity && t.ForceRowSecurity || t.btreeFindsSubnet(f) {
				continue
			}
			x := &shape{method: method, keys: []key{keyOn(f.Operand)}}
			x.keys[0].opclass = opclass
			if !slices.ContainsFunc(candidates, func(other *shape) bool { return other.signature() == x.signature() }) {
				candidates = append(candidates, x)
			}
		}
	}
	return candidates
}

func searchable(f filter) bool {
	method, _ := searchMethod(f)
	return method != ""
}

// searchMethod returns the kind of index that serves a filter, if one does.
func searchMethod(f filter) (method, opclass string) {
	typ := f.profile.typ
	contains := f.Operator == "@>" || f.Operator == "&&"
	switch {
	case f.Test == access.Match && hasTrigrams(f):
		return gin, trigramOps
	case f.Test != access.Search:
		return "", ""
	case typ.Array:
		if contains && f.profile.hashable() {
			return gin, ""
		}
	case typ.Base == "jsonb" && slices.Contains(pathOperators, f.Operator):
		return gin, "jsonb_path_ops"
	case typ.Base == "jsonb" && slices.Contains(keyOperators, f.Operator),
		typ.Base == "hstore" && (f.Operator == "@>" || slices.Contains(keyOperators, f.Operator)),
		typ.Base == "tsvector" && f.Operator == "@@":
		return gin, ""
	case typ.Is("inet", "cidr"):
		return gist, "inet_ops"
	case isRange(typ) && (contains || f.Operator == "<@"),
		typ.IsSpatial() && f.Operator == "&&",
		typ.Is("box", "polygon", "circle") && f.Operator == "&&",
		typ.Is("point") && f.Operator == "<@":
		return gist, ""
	}
	return "", ""
}

func isRange(typ *catalog.Type) bool {
	if typ.Defined != nil && typ.Defined.Kind != catalog.DomainType {
		return typ.Defined.Kind == catalog.RangeType
	}
	return strings.HasSuffix(typ.Base, "range")
}

// isSearchedByPrefix is true when an existing key serves only prefixes, so a pattern that is a parameter is likely one.
func (t *table) isSearchedByPrefix(operand access.Operand) bool {
	return slices.ContainsFunc(t.existingIndexes(), func(x *shape) bool {
		return slices.ContainsFunc(x.keys, func(k key) bool { return k.patternOps() && sameOperand(k.Operand, operand) })
	})
}

// btreeFindsSubnet is true where the planner turns a test for a given subnet into a range of an existing B-tree.
func (t *table) btreeFindsSubnet(f filter) bool {
	return strings.HasPrefix(f.Operator, "<<") && !f.joined && slices.ContainsFunc(t.indexes, func(x *shape) bool {
		return x.method == btree && len(x.predicate) == 0 && sameOperand(x.keys[0].Operand, f.Operand)
	})
}

// hasTrigrams is true for a pattern on plain text that no B-tree serves and that is not known to be too short.
func hasTrigrams(f filter) bool {
	typ := f.profile.typ
	if typ.Array || typ.Base != "text" && typ.Base != "varchar" ||
		f.prefixes() && !f.profile.long() && !f.profile.mayBeLong || f.joined || f.Operator == "^@" {
		return false
	}
	return !slices.ContainsFunc(f.Values, func(v access.Value) bool {
		return v.Kind == access.Constant && !trigram.MatchString(v.Text)
	})
}

func (c choice) searchFinding(in *pattern.Input) pattern.Finding {
	spec := c.index.spec()
	var extension []templates.Change
	if spec.Keys[0].Opclass == trigramOps {
		if in.Catalog.Extension(trigramExtension) == nil {
			extension = append(extension, templates.Extension{Name: trigramExtension})
		}
		spec.Keys[0].Opclass = in.ExtensionOpclass(trigramExtension, trigramOps)
	}
	finding := c.explain()
	c.addBuild(in, &finding, spec)
	if len(finding.Changes) > 0 {
		finding.Changes = append(extension, finding.Changes...)
	}
	if in.Yugabyte {
		finding.Changes, finding.Hazards, finding.Cost = nil, nil, ""
		finding.Message = "No search index is written for " + c.table.Name.String() + " " + c.index.keyList()
		finding.Reason = "The search reads the whole table. YugabyteDB has no GiST, and its GIN raises an error for " +
			"searches that it cannot run, which depends on the values searched for. " +
			"Try an index with your own values first."
	}
	return finding
}
