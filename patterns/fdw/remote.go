package fdw

import (
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/patterns/pattern"
)

// suggestIndexes names the indexes that belong on the remote table. A foreign table can have none.
func (r *report) suggestIndexes(schema *catalog.Catalog, t *foreignTable) {
	remote := catalog.Name{
		Schema: optionOr(t.Options, "schema_name", t.Name.Schema),
		Name:   optionOr(t.Options, "table_name", t.Name.Name),
	}
	keys := make([][]string, len(t.uses))
	for i, u := range t.uses {
		keys[i] = u.remoteKey()
	}
	sorted := slices.CompactFunc(slices.SortedFunc(slices.Values(keys), slices.Compare), slices.Equal)
	for i, u := range t.uses {
		key := keys[i]
		if len(key) == 0 || hasIndex(schema.Table(remote), key) {
			continue
		}
		// An index serves every key that it starts with, and sorts right after them.
		next, _ := slices.BinarySearchFunc(sorted, key, slices.Compare)
		for ; next < len(sorted) && startsWith(sorted[next], key); next++ {
			key = sorted[next]
		}
		columns := "(" + strings.Join(key, ", ") + ")"
		where := remote.SQL() + " of server " + quote.Ident(t.Server.Name)
		if u.Table != t.Table {
			where = "of each foreign part of " + u.Table.Name.String()
		}
		r.add(pattern.Finding{
			Table: u.Table.Name, Subject: "remote index " + columns,
			Message: "An index on " + columns + " belongs on the remote table " + where,
			Reason: "A foreign table cannot be indexed here, " +
				"and the files do not show that the remote table has this index.",
		}, u)
	}
}

// remoteKey returns, as SQL, the use's equality columns and then its order or one range.
func (u use) remoteKey() []string {
	var key []string
	add := func(operand access.Operand) {
		if name := quote.Ident(operand.Column); operand.Column != "" && !slices.Contains(key, name) {
			key = append(key, name)
		}
	}
	for _, c := range u.Conditions {
		if picksFew(c) || isEquality(c) && isJoin(c) && !narrowed(u.Access) && drives(c.Values[0], u.Access) {
			add(c.Operand)
		}
	}
	slices.Sort(key)
	ranged := slices.IndexFunc(u.Conditions, func(c access.Condition) bool {
		return c.Test == access.Range && !c.Optional && !isJoin(c)
	})
	switch {
	case u.OrderComplete && u.Block.Limit != nil && !u.Block.Aggregates && (len(key) == 0 || narrowed(u.Access)):
		for _, by := range u.Order {
			add(by.Operand)
			// A scan can run backwards, so only a change of direction needs stating.
			last := len(key) - 1
			if by.Descending != u.Order[0].Descending && last >= 0 && key[last] == quote.Ident(by.Column) {
				key[last] += " DESC"
			}
		}
	case ranged >= 0:
		add(u.Conditions[ranged].Operand)
	case len(u.Extremes) > 0:
		add(u.Extremes[0].Operand)
	}
	return key
}

// drives reports whether the rows that supply a joined value are few enough to look the table up for each.
func drives(value access.Value, probed *access.Access) bool {
	return len(value.From) == 0 || slices.ContainsFunc(value.From, func(other *access.Access) bool {
		return narrowed(other) || !filtered(probed) && filtered(other)
	})
}

func startsWith(key, prefix []string) bool {
	return len(key) >= len(prefix) && slices.Equal(key[:len(prefix)], prefix)
}

// hasIndex reports whether the files define the remote table too, with an index that has the key.
func hasIndex(remote *catalog.Table, key []string) bool {
	return remote != nil && slices.ContainsFunc(remote.Indexes, func(index *catalog.Index) bool {
		columns := make([]string, len(index.Keys))
		for i, k := range index.Keys {
			columns[i] = quote.Ident(k.Column)
		}
		return index.Predicate == nil && (startsWith(columns, key) || index.Unique && startsWith(key, columns))
	})
}
