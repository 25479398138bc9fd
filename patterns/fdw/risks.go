package fdw

import (
	"regexp"
	"slices"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/ordering"
	"schemagen/analyzer/idiom/partitioning"
	"schemagen/analyzer/sqltext"
	"schemagen/patterns/pattern"
)

// risk is a reason to hold an option. The zero value means that it is safe.
type risk struct {
	hazard pattern.Hazard
	why    string
}

func changesResults(why string) risk { return risk{pattern.ChangesResults, why} }

func (r risk) hold(finding *pattern.Finding) {
	finding.Hazards = []pattern.Hazard{r.hazard}
	finding.Cost += " " + r.why
}

// riskOf judges an option by every statement of the workload, including those that do not call for it.
func (t *foreignTable) riskOf(in *pattern.Input, w wantedOption) risk {
	switch {
	case w.Name == batchSize:
		return t.batchRisk(in)
	case w.Name == asyncCapable:
		return t.asyncRisk(in)
	case w.Name == fetchSize:
		return t.fetchRisk()
	case w.analyzes() && !mapsEveryoneAlike(t.Server):
		return risk{pattern.ExposesRows, "ANALYZE samples the rows that the table's owner can see on the remote " +
			"server, and pg_stats shows their values to every role that may select from the table. " +
			"The files do not show that all roles connect as the same remote user."}
	case !w.analyzes() && t.sharesParent():
		return risk{pattern.NeedsRemote, "The planner would ask for estimates before it prunes this partition at run " +
			"time. A query that reads only other partitions would fail while the remote server is down, " +
			"or for a role that has no user mapping."}
	}
	return t.collationRisk()
}

var insertKeyword = regexp.MustCompile(`\b(insert|copy|merge)\b`)

// batchRisk looks for an insert that reads its own rows. Those in an unsent batch are invisible to it.
func (t *foreignTable) batchRisk(in *pattern.Input) risk {
	const effect = " It would not see the rows that wait in the batch."
	for _, u := range t.allUses {
		if u.Action != access.Insert || u.Rows == 1 || t.unbatchable(in, u) != "" {
			continue
		}
		insert := "The insert at " + u.query.Position.String()
		if name := ordering.CallThatMayRead(in.Catalog, u.query, u.Table); name != "" {
			return changesResults(insert + " calls " + name + ", which may read the table." + effect)
		}
		if slices.ContainsFunc(u.Table.Family(), hasInsertTrigger) {
			return changesResults(insert + " fires a trigger, which may read the table." + effect)
		}
		readsServer := func(other *access.Access) bool {
			onServer := func(table *catalog.Table) bool { return table.Server == t.Server }
			return other != u.Access && slices.ContainsFunc(other.Table.Family(), onServer)
		}
		if slices.ContainsFunc(u.query.Accesses, readsServer) {
			return changesResults(insert + " also uses the same remote server in another way." + effect)
		}
	}
	if place, found := t.uncheckedUse(in, insertKeyword); found {
		return changesResults("The SQL at " + place.String() + " cannot be checked, " +
			"and may read what it inserts." + effect)
	}
	return risk{}
}

var readKeyword = regexp.MustCompile(`\b(select|table|using|from)\b`)

// asyncRisk looks for a query that relies on partitions, or the arms of a UNION ALL, being read in turn.
func (t *foreignTable) asyncRisk(in *pattern.Input) risk {
	const effect = " Its rows would arrive in another order."
	for _, u := range t.allUses {
		if u.Action != access.Read || u.Table == t.Table && !inUnion(u.Block) {
			continue
		}
		if part := ordering.DependsOnRowOrder(in.Catalog, u.query); part != "" {
			return changesResults("The query at " + u.query.Position.String() + " has " + part + "." + effect)
		}
	}
	if place, found := t.uncheckedUse(in, readKeyword); found {
		return changesResults("The SQL at " + place.String() + " cannot be checked, " +
			"and may rely on row order." + effect)
	}
	return risk{}
}

func inUnion(block *access.Block) bool {
	return block != nil && (len(block.Union) > 0 || inUnion(block.Parent))
}

// fetchRisk looks for a query that locks every row that it fetches, and then uses only the first few.
func (t *foreignTable) fetchRisk() risk {
	for _, u := range t.allUses {
		if u.Locks && u.Block.Limit != nil && !u.runsRemotely() {
			return risk{pattern.WriteConflicts,
				"The query at " + u.query.Position.String() + " would lock a whole fetch of rows, whatever its LIMIT."}
		}
	}
	return risk{}
}

// collationRisk looks for a sort of text that better estimates could move to the remote server.
// A sort of one table's rows is sent there anyway.
func (t *foreignTable) collationRisk() risk {
	isText := func(operand access.Operand) bool {
		return slices.Contains([]string{"text", "varchar", "bpchar"}, operand.Type().Base)
	}
	sortsText := func(key access.SortKey) bool { return isText(key.Operand) }
	joinsByTextOrder := func(c access.Condition) bool {
		return c.Test == access.Range && isJoin(c) && isText(c.Operand)
	}
	ordersText := func(a *access.Access) bool {
		return slices.ContainsFunc(slices.Concat(a.Order, a.Extremes), sortsText) ||
			slices.ContainsFunc(a.Conditions, joinsByTextOrder)
	}
	for _, u := range t.allUses {
		remote := func(other *access.Access) bool { return other == u.Access || sameServer(u.Access, other) }
		if (u.joins() || u.Block.Aggregates) &&
			slices.ContainsFunc(u.Block.Accesses, func(a *access.Access) bool { return remote(a) && ordersText(a) }) {
			return changesResults("The query at " + u.query.Position.String() + " orders text, " +
				"which the remote server may then do by its own collation. " +
				"Check that both databases have the same one.")
		}
	}
	return risk{}
}

// mapsEveryoneAlike reports whether every role reaches the server as one and the same remote user.
func mapsEveryoneAlike(server *catalog.Server) bool {
	i := slices.IndexFunc(server.Mappings, func(m catalog.UserMapping) bool { return m.Role == "public" })
	return i >= 0 && server.Mappings[i].RemoteUser != "" &&
		!slices.ContainsFunc(server.Mappings, func(m catalog.UserMapping) bool {
			return m.RemoteUser != server.Mappings[i].RemoteUser
		})
}

// sharesParent reports whether the table is a partition beside others that are local, or on another server.
func (t *foreignTable) sharesParent() bool {
	return slices.ContainsFunc(t.Root().Family(), func(member *catalog.Table) bool {
		elsewhere := member.PartitionKey == nil && member.Server != t.Server
		return t.PartitionOf != nil && (elsewhere || member.RuntimePartitions)
	})
}

// uncheckedSQL is a statement that was not understood, or a function's definition.
type uncheckedSQL struct {
	position sqltext.Position
	text     partitioning.Folded
}

func uncheckedIn(in *pattern.Input) []uncheckedSQL {
	var all []uncheckedSQL
	for _, statement := range in.Unread {
		all = append(all, uncheckedSQL{statement.Position, partitioning.Fold(statement.Text)})
	}
	for _, function := range in.Catalog.Functions {
		all = append(all, uncheckedSQL{function.Position, partitioning.Fold(function.Definition.SQL())})
	}
	return all
}

// uncheckedUse finds unchecked SQL with the keyword and the name of the table, a parent or a view over either.
func (t *foreignTable) uncheckedUse(in *pattern.Input, keyword *regexp.Regexp) (sqltext.Position, bool) {
	for _, table := range withAncestors(t.Table) {
		screen := partitioning.NewScreen(in.Catalog, table, "")
		for _, sql := range t.unchecked {
			if screen.IsNamedIn(sql.text) && keyword.MatchString(string(sql.text)) {
				return sql.position, true
			}
		}
	}
	return sqltext.Position{}, false
}
