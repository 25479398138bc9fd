package fdw

import (
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/quote"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

type effect struct{ reason, cost string }

var effects = map[string]effect{
	remoteEstimate: {
		"With remote estimates the planner knows what a join, sort or aggregate costs there, and can send join keys instead of fetching the table.",
		"Each plan asks the remote server for estimates, a round trip for each.",
	},
	fetchSize: {
		"Bulk reads fetch 100 rows a round trip by default.",
		"Each open scan holds one fetch in memory.",
	},
	batchSize: {
		"Bulk inserts send one row a round trip by default.",
		"An insert holds one batch in memory.",
	},
	asyncCapable: {
		"Partitions and the arms of a UNION ALL can be scanned at the same time.",
		"Scans on one server share a connection, so they still take turns. Rows with no ORDER BY come in another order.",
	},
	extensions: {
		"A filter that uses an extension is applied only after the rows are fetched, unless the server lists that extension.",
		"The remote database must have each extension in the same schema. The migration checks that if it can connect.",
	},
}

var localStatistics = effect{
	"The planner knows nothing of a foreign table that was never analysed. Local statistics cost its other queries no round trips, as remote estimates would.",
	"ANALYZE reads the whole remote table before PostgreSQL 16, and must be run again as the data changes.",
}

// tune proposes the options of a server and its tables. A value that the user chose stays.
func (r *report) tune(in *pattern.Input, server *catalog.Server, tables []*foreignTable) {
	wishes := make([][]wish, len(tables))
	wanted := map[catalog.Option][]use{}
	wantedBy := map[catalog.Option]int{}
	for i, t := range tables {
		for _, w := range t.wishes(in) {
			switch chosen, isSet := t.setting(w.Name); {
			case !isSet && w.unavailable(in) != "":
				r.add(consider(t, w, w.unavailable(in)), w.uses...)
			case !isSet:
				wishes[i] = append(wishes[i], w)
				wanted[w.Option] = append(wanted[w.Option], w.uses...)
				wantedBy[w.Option]++
			case w.defeats(chosen):
				r.add(consider(t, w, "The schema sets it to "+chosen+", so it is left alone."), w.uses...)
			}
		}
	}
	if len(tables) == 0 {
		return
	}

	// An option goes on the server only if every table is known, and calls for it.
	allKnown := !slices.ContainsFunc(in.Catalog.Imports, func(i *catalog.Import) bool { return i.Server == server })
	serverWide := func(w wish) bool {
		return allKnown && len(tables) > 1 && wantedBy[w.Option] == len(tables) && !w.analyzes()
	}
	var shared []wish
	for _, w := range wishes[0] {
		if serverWide(w) {
			shared = append(shared, wish{w.Option, wanted[w.Option]})
		}
	}
	r.propose(tables[0].Name, "server "+server.Name, templates.ForeignOptions{Server: server.Name}, shared)
	r.proposeExtensions(in, server, tables)
	for i, t := range tables {
		r.propose(t.Name, "table", templates.ForeignOptions{Server: server.Name, Table: t.Name}, slices.DeleteFunc(wishes[i], serverWide))
	}
}

// proposeExtensions is a finding of its own, since its migration refuses where the remote side lacks one.
func (r *report) proposeExtensions(in *pattern.Input, server *catalog.Server, tables []*foreignTable) {
	old, exists := option(server.Options, extensions)
	listed := strings.FieldsFunc(strings.ToLower(old), func(c rune) bool { return c == ',' || c == ' ' || c == '"' })
	var added []string
	var uses []use
	for _, t := range tables {
		for _, u := range t.uses {
			for _, filter := range u.Unshipped {
				if filter.Extension != "" && !slices.Contains(listed, filter.Extension) {
					added, uses = append(added, filter.Extension), append(uses, u)
				}
			}
		}
	}
	if len(added) == 0 {
		return
	}
	added = slices.Compact(slices.Sorted(slices.Values(added)))
	value := strings.Join(added, ",")
	if len(listed) > 0 {
		value = old + "," + value
	}
	change := templates.ForeignOptions{
		Server: server.Name, Extensions: added,
		Options: []templates.ForeignOption{{Name: extensions, Value: value, Exists: exists, Old: old}},
	}
	finding := pattern.Finding{
		Table: uses[0].Table.Name, Subject: "extensions " + server.Name, Title: "ship extensions to " + server.Name,
		Message: "Add " + strings.Join(added, ", ") + " to the extensions of server " + quote.Ident(server.Name),
		Reason:  effects[extensions].reason, Cost: effects[extensions].cost, Changes: []templates.Change{change},
	}
	if in.Yugabyte {
		finding.Changes, finding.Cost = nil, ""
		finding.Reason += " First check that the remote database has each one in the same schema: the migration's own check is not confirmed on YugabyteDB."
	}
	r.add(finding, uses...)
}

func (r *report) propose(table catalog.Name, subject string, change templates.ForeignOptions, wishes []wish) {
	if len(wishes) == 0 {
		return
	}
	var settings, reasons, costs []string
	var uses []use
	for _, w := range wishes {
		e := effects[w.Name]
		if w.analyzes() {
			e, change.Analyze = localStatistics, true
		}
		change.Options = append(change.Options, templates.ForeignOption{Name: w.Name, Value: w.Value})
		settings, subject = append(settings, w.Name+" "+w.Value), subject+" "+w.Name
		reasons, costs, uses = append(reasons, e.reason), append(costs, e.cost), append(uses, w.uses...)
	}
	finding := pattern.Finding{
		Table: table, Subject: subject, Title: "tune " + table.Name, Message: "Set " + strings.Join(settings, ", "),
		Reason: strings.Join(reasons, " "), Cost: strings.Join(costs, " "), Changes: []templates.Change{change},
	}
	switch {
	case change.Table.Name == "":
		finding.Title, finding.Message = "tune "+change.Server, finding.Message+" on server "+quote.Ident(change.Server)
	case change.Analyze:
		finding.Message += " on " + table.String() + ", and analyse it"
	default:
		finding.Message += " on " + table.String()
	}
	r.add(finding, uses...)
}

// consider is the advice for a wish that no migration grants.
func consider(t *foreignTable, w wish, whyNot string) pattern.Finding {
	reason := effects[w.Name].reason + " " + whyNot
	if w.Name == remoteEstimate {
		reason += " Without it, run ANALYZE on the table from time to time: autovacuum does not."
	}
	return pattern.Finding{Table: t.Name, Subject: "consider " + w.Name, Message: "Consider " + w.Name + " " + w.Value + " on " + t.Name.String(), Reason: reason}
}
