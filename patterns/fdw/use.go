package fdw

import (
	"slices"
	"strconv"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
)

const (
	// defaultFetchSize is how many rows postgres_fdw fetches at a time unless told otherwise.
	defaultFetchSize = 100
	// fewRows is the longest VALUES list that gains little from one statement for all its rows.
	fewRows = 3
)

func isEquality(c access.Condition) bool {
	return (c.Test == access.Equal || c.Test == access.In) && !c.Optional
}

func isJoin(c access.Condition) bool {
	return slices.ContainsFunc(c.Values, func(v access.Value) bool {
		return v.Kind == access.Joined || c.Test == access.In && len(v.From) > 0
	})
}

// picksFew is true for an equality with a value that changes from call to call, or with a
// number. A word or a truth value in the text names a state, which many rows have.
func picksFew(c access.Condition) bool {
	if !isEquality(c) || isJoin(c) || c.Operand.Type().Base == "bool" {
		return false
	}
	_, err := strconv.Atoi(c.Values[0].Text)
	return c.Values[0].Kind != access.Constant || err == nil || c.Operand.Type().Base == "uuid"
}

func narrowed(a *access.Access) bool { return slices.ContainsFunc(a.Conditions, picksFew) }

func filtered(a *access.Access) bool {
	return len(a.Order) > 0 && a.Block.Limit != nil ||
		slices.ContainsFunc(a.Conditions, func(c access.Condition) bool { return !isJoin(c) })
}

// partners returns the accesses whose rows supply the values of the use's conditions.
func (u use) partners() []*access.Access {
	var partners []*access.Access
	for _, c := range u.Conditions {
		if isJoin(c) {
			partners = append(partners, c.Values[0].From...)
		}
	}
	return partners
}

func (u use) joins() bool {
	return u.Action != access.Insert && (len(u.Block.Accesses) > 1 || slices.ContainsFunc(u.Conditions, isJoin))
}

// probed reports whether rows from outside the remote server supply its join keys. Only
// remote estimates let the planner send those keys instead of fetching the whole table.
func (u use) probed() bool {
	return !narrowed(u.Access) && slices.ContainsFunc(u.Conditions, func(c access.Condition) bool {
		remote := func(other *access.Access) bool { return sameServer(u.Access, other) }
		return isJoin(c) && !slices.ContainsFunc(c.Values[0].From, remote)
	})
}

func sameServer(a, b *access.Access) bool {
	return a.Table.Server != nil && a.Table.Server == b.Table.Server
}

// sortsOrAggregates leaves out a total over a lookup's rows, which is sent whatever the estimates.
func (u use) sortsOrAggregates() bool {
	return len(u.Order) > 0 || u.Block.Aggregates && (len(u.Group) > 0 || !narrowed(u.Access))
}

// needsEstimates is true when the planner has a choice that depends on the remote row counts.
func (u use) needsEstimates() bool { return u.joins() || u.sortsOrAggregates() }

func (u use) isLookup() bool { return !u.needsEstimates() && narrowed(u.Access) }

// runsRemotely reports whether the whole block can be sent, with its LIMIT and aggregates.
func (u use) runsRemotely() bool {
	return !slices.ContainsFunc(u.Block.Accesses, func(other *access.Access) bool {
		return !sameServer(u.Access, other) || slices.ContainsFunc(other.Unshipped, staysLocal)
	})
}

func staysLocal(u access.Unshipped) bool { return u.Extension == "" }

// limited reports whether the block wants no more rows than one fetch brings, as far as its text says.
func (u use) limited() bool {
	if u.Block.Limit == nil {
		return false
	}
	rows, _ := strconv.Atoi(u.Block.Limit.Text)
	return rows <= defaultFetchSize
}

// readsInBulk reports whether many rows come back from the remote server.
func (u use) readsInBulk() bool {
	switch {
	case u.Action != access.Read || narrowed(u.Access):
		return false
	case u.runsRemotely() && (u.limited() || u.Block.Aggregates && len(u.Group) == 0 && len(u.Order) == 0):
		return false
	}
	return !slices.ContainsFunc(u.partners(), narrowed)
}

// stopsEarly reports whether a local LIMIT ends the scan, which wastes the rest of a fetch.
func (u use) stopsEarly() bool { return u.limited() && !u.runsRemotely() }

func (u use) insertsInBulk() bool {
	return u.Action == access.Insert && (u.Rows == 0 || u.Rows > fewRows)
}

// appended reports whether other scans could run while the use waits for the remote server.
func (u use) appended() bool {
	if u.Action != access.Read || len(u.Order) > 0 && u.Block.Limit != nil {
		return false
	}
	if u.Table.Kind == catalog.ForeignTable {
		return len(u.Block.Union) > 1
	}
	key := u.Table.PartitionKey
	pruned := key != nil && !slices.ContainsFunc(key.Keys, func(key catalog.IndexKey) bool {
		return !slices.ContainsFunc(u.Conditions, func(c access.Condition) bool {
			return c.Test == access.Equal && !c.Optional && !isJoin(c) &&
				key.Column != "" && c.Operand.Column == key.Column
		})
	})
	return !pruned && len(u.Table.Partitions)+len(u.Table.Heirs) > 1
}

func calls(uses []use) (total float64) {
	for _, u := range uses {
		total += u.query.Calls
	}
	return total
}
