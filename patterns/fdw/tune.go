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
		"With remote estimates the planner knows what a join, sort or aggregate costs there, " +
			"and can send join keys instead of fetching the table.",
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
		"Scans on one server share a connection, so they still take turns. " +
			"Rows with no ORDER BY come in another order.",
	},
	extensions: {
		"A filter that uses an extension is applied only after the rows are fetched, " +
			"unless the server lists that extension.",
		"The remote database must have each extension in the same schema. The migration checks that, " +
			"and adds none if it cannot connect.",
	},
}

var localStatistics = effect{
	"The planner knows nothing of a foreign table that was never analysed. " +
		"Unlike remote estimates, local statistics add no round trip to the table's other queries.",
	"ANALYZE reads the whole remote table before PostgreSQL 16, and must be run again as the data changes.",
}

// tune proposes the options of a server and its tables. A value that the user chose stays.
func (r *report) tune(in *pattern.Input, server *catalog.Server, tables []*foreignTable) {
	if len(tables) == 0 {
		return
	}
	type key struct {
		catalog.Option
		hazard pattern.Hazard
	}
	wanted := make([][]wantedOption, len(tables))
	alike := map[key][]wantedOption{}
	for i, t := range tables {
		wanted[i] = r.settableOptions(in, t)
		for _, w := range wanted[i] {
			alike[key{w.Option, w.risk.hazard}] = append(alike[key{w.Option, w.risk.hazard}], w)
		}
	}

	// An option goes on the server only if every table is known, and calls for it at the same risk.
	allKnown := !slices.ContainsFunc(in.Catalog.Imports, func(i *catalog.Import) bool { return i.Server == server })
	serverWide := func(w wantedOption) bool {
		return allKnown && len(tables) > 1 && len(alike[key{w.Option, w.risk.hazard}]) == len(tables) && !w.analyzes()
	}
	var shared []wantedOption
	for _, w := range wanted[0] {
		if !serverWide(w) {
			continue
		}
		merged := wantedOption{Option: w.Option, risk: w.risk}
		for _, other := range alike[key{w.Option, w.risk.hazard}] {
			merged.uses = append(merged.uses, other.uses...)
		}
		shared = append(shared, merged)
	}
	r.propose(tables[0].Name, "server "+server.Name, templates.ForeignOptions{Server: server.Name}, shared)
	r.proposeExtensions(in, server, tables)
	for i, t := range tables {
		change := templates.ForeignOptions{Server: server.Name, Table: t.Name}
		r.propose(t.Name, "table", change, slices.DeleteFunc(wanted[i], serverWide))
	}
}

// settableOptions returns the options that a migration can set on a table, and gives advice on the others.
func (r *report) settableOptions(in *pattern.Input, t *foreignTable) []wantedOption {
	var settable []wantedOption
	for _, w := range t.wantedOptions(in) {
		switch chosen, isSet := t.setting(w.Name); {
		case !isSet && w.unavailable(in) != "":
			r.add(consider(t, w, w.unavailable(in)), w.uses...)
		case !isSet:
			w.risk = t.riskOf(in, w)
			settable = append(settable, w)
		case w.defeats(chosen):
			r.add(consider(t, w, "The schema sets it to "+chosen+", so it is left alone."), w.uses...)
		}
	}
	return settable
}

// propose makes one finding of the safe options, and one of each risky option, so that holding it holds no other.
func (r *report) propose(table catalog.Name, subject string, change templates.ForeignOptions, wanted []wantedOption) {
	risky := func(w wantedOption) bool { return w.risk.hazard != "" }
	if safe := slices.DeleteFunc(slices.Clone(wanted), risky); len(safe) > 0 {
		r.proposeTogether(table, subject, change, safe)
	}
	for _, w := range wanted {
		if risky(w) {
			w.risk.hold(r.proposeTogether(table, subject, change, []wantedOption{w}))
		}
	}
}

func (r *report) proposeTogether(
	table catalog.Name, subject string, change templates.ForeignOptions, wanted []wantedOption,
) *pattern.Finding {
	var settings, reasons, costs []string
	var uses []use
	for _, w := range wanted {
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
		finding.Title = "tune " + change.Server
		finding.Message += " on server " + quote.Ident(change.Server)
	case change.Analyze:
		finding.Message += " on " + table.String() + ", and analyse it"
	default:
		finding.Message += " on " + table.String()
	}
	return r.add(finding, uses...)
}

// consider is the advice for an option that no migration sets.
func consider(t *foreignTable, w wantedOption, whyNot string) pattern.Finding {
	reason := effects[w.Name].reason + " " + whyNot
	if w.Name == remoteEstimate {
		reason += " Without it, run ANALYZE on the table from time to time: autovacuum does not."
	}
	return pattern.Finding{
		Table: t.Name, Subject: "consider " + w.Name, Reason: reason,
		Message: "Consider " + w.Name + " " + w.Value + " on " + t.Name.String(),
	}
}
