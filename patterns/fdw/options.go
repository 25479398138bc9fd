package fdw

import (
	"slices"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
	"schemagen/patterns/pattern"
)

// The options.
const (
	remoteEstimate = "use_remote_estimate"
	fetchSize      = "fetch_size"
	batchSize      = "batch_size"
	asyncCapable   = "async_capable"
	extensions     = "extensions"
)

const (
	// Remote estimates add a round trip to every lookup. They pay while lookups outnumber the
	// other queries by less than this, or by less than the second figure where a join is probed,
	// which local statistics cannot help.
	lookupsPerEstimate, lookupsPerProbe = 20, 2000
	// maxEstimatedPartitions bounds the partitions that each plan asks for estimates, one after another.
	maxEstimatedPartitions = 16
)

// wantedOption is an option with the value that the workload calls for on one table.
type wantedOption struct {
	catalog.Option
	uses []use
	risk risk
}

// analyzes reports whether the option is for local statistics. Stating the option beside the
// ANALYZE keeps a later server-wide setting off the table, and shows that the work is done.
func (w wantedOption) analyzes() bool { return w.Name == remoteEstimate && w.Value == "false" }

// unavailable says why the server may refuse the option, or returns "".
func (w wantedOption) unavailable(in *pattern.Input) string {
	switch {
	case w.Name != batchSize && w.Name != asyncCapable, in.HasForeignBatches():
	case in.Yugabyte:
		return "No YugabyteDB release is confirmed to accept the option, so it is not set."
	default:
		return "The option needs PostgreSQL 14."
	}
	return ""
}

func (t *foreignTable) wantedOptions(in *pattern.Input) []wantedOption {
	batches := func(u use) bool { return u.insertsInBulk() && t.unbatchable(in, u) == "" }
	all := []wantedOption{
		t.wantedEstimates(in),
		want(fetchSize, t.rowsPerFetch(), t.where(use.readsInBulk)),
		want(batchSize, t.rowsPerBatch(), t.where(batches)),
		want(asyncCapable, "true", t.where(use.appended)),
	}
	return slices.DeleteFunc(all, func(w wantedOption) bool { return len(w.uses) == 0 })
}

func want(name, value string, uses []use) wantedOption {
	return wantedOption{Option: catalog.Option{Name: name, Value: value}, uses: uses}
}

func (t *foreignTable) wantedEstimates(in *pattern.Input) wantedOption {
	w := want(remoteEstimate, "true", t.where(use.needsEstimates))
	probes, lookups := calls(t.where(use.probed)), calls(t.where(use.isLookup))
	manyPartitions := t.PartitionOf != nil && len(t.PartitionOf.Partitions) > maxEstimatedPartitions && probes == 0
	mostlyLookups := lookups > lookupsPerEstimate*calls(w.uses)+lookupsPerProbe*probes
	if manyPartitions || mostlyLookups || !in.HasHeap() && t.estimatesCtid() {
		w.Value = "false"
	}
	return w
}

// estimatesCtid reports whether remote estimates could name ctid, which YugabyteDB rejects
// unless the server says what kind of database is behind it.
func (t *foreignTable) estimatesCtid() bool {
	_, identified := option(t.Server.Options, "server_type")
	modifies := func(u use) bool { return u.Action == access.Update || u.Action == access.Delete }
	return !identified && slices.ContainsFunc(t.uses, modifies)
}

var wideTypes = []string{"json", "jsonb", "xml", "bytea", "vector", "geometry", "geography", "tsvector"}

// hasWideRows reports whether a row may be many kilobytes, since a fetch or batch is held in memory whole.
func (t *foreignTable) hasWideRows() bool {
	return t.ColumnsUnknown || slices.ContainsFunc(t.Columns, func(c *catalog.Column) bool {
		return c.Type.Array || slices.Contains(wideTypes, c.Type.Base)
	})
}

func (t *foreignTable) rowsPerFetch() string {
	if t.hasWideRows() || slices.ContainsFunc(t.uses, use.stopsEarly) {
		return "1000"
	}
	return "10000"
}

func (t *foreignTable) rowsPerBatch() string {
	// A statement takes at most 65,535 parameters.
	if t.hasWideRows() || len(t.Columns) > 65 {
		return "100"
	}
	return "1000"
}

// unbatchable says why postgres_fdw sends an insert's rows one by one whatever the batch size, or returns "".
func (t *foreignTable) unbatchable(in *pattern.Input, u use) string {
	switch {
	case u.Returning:
		return "RETURNING"
	case hasInsertTrigger(t.Table) || hasInsertTrigger(u.Table):
		return "a row trigger"
	case u.Copies && in.Version < 16:
		return "COPY before PostgreSQL 16"
	}
	return ""
}

func hasInsertTrigger(table *catalog.Table) bool {
	return slices.ContainsFunc(table.Triggers, func(trigger *catalog.Trigger) bool {
		return trigger.ForEachRow && slices.Contains(trigger.Events, "insert")
	})
}

// defeats reports whether a value that the user chose gives none of the gain.
func (w wantedOption) defeats(chosen string) bool {
	switch w.Name {
	case fetchSize:
		return len(chosen) < 3 || chosen == "100"
	case batchSize:
		return chosen == "1"
	}
	return w.Value == "true" && slices.Contains([]string{"false", "off"}, strings.ToLower(chosen))
}
