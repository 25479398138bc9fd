package lastreading

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/idiom/latest"
	"schemagen/analyzer/installed"
	"schemagen/internal/lists"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

// The marker lists the copied columns in the view's order. Each label is one of these and the column's place.
const (
	entityLabel = "entity_"
	timeLabel   = "time_"
	otherLabel  = "other_"
)

// whyNoTable says why triggers cannot keep the series' latest rows, or is "".
func (s *series) whyNoTable(in *pattern.Input) string {
	if slices.ContainsFunc(in.Installed(s.table), isOurs) {
		return "the table has triggers that keep latest rows already"
	}
	for _, name := range s.entity {
		if column := s.table.Column(name); !column.EqualMeansIdentical() {
			return fmt.Sprintf("equal values of %s, of type %s, can differ", name, column.Type.SQL)
		}
	}
	return in.WhyNoCopy(s.table, s.columns())
}

func isOurs(i installed.Installation) bool { return i.Pattern == id }

// columns lists those that any of the reads needs.
func (s *series) columns() []string {
	return latest.InTableOrder(s.table, slices.Concat(lists.Map(s.reads, func(r latest.Read) []string {
		return r.Columns
	})...))
}

// keep is the alternative fix: a table of the latest rows, and each query changed to read it.
func (s *series) keep(in *pattern.Input, index probeIndex) []pattern.Finding {
	change := s.describe(in, index)
	finding := s.readView(in, latest.View{Name: change.View, Columns: change.Names()}, s.reads)
	if len(finding.Queries) == 0 {
		return nil
	}
	finding.Subject, finding.Title = s.String()+" kept", "add "+change.View.Name
	finding.Changes = append(s.withNullIndex(in, index, index.Entity), change)
	finding.Hazards = pattern.DerivedHazards()
	finding.Message = fmt.Sprintf("Keep %s in %s", s, change.View.Name)
	finding.Reason = fmt.Sprintf("These queries search %s for the latest row for each %s. Rewritten, they read a "+
		"table of just those rows, which is several times as fast as probing the index.", s.table.Name.Name,
		s.entityNames())
	finding.Cost = fmt.Sprintf("Each statement that writes %s also updates a row for each %s that it touches. The "+
		"copied columns cannot be dropped or retyped. After a restore, a TRUNCATE or another tool's change of "+
		"partitions, reads probe the index until CALL %s.refresh().", s.table.Name.Name, s.entityNames(),
		change.Schema())
	index.addRisk(&finding)
	return []pattern.Finding{finding}
}

func (s *series) describe(in *pattern.Input, index probeIndex) templates.LastReading {
	names := s.columns()
	each := templates.FreeName(func(name string) bool { return name == s.table.Name.Name }, "e")
	change := templates.LastReading{
		View:   in.Claim(s.table, in.Settings.Naming.TableName(s.table.Name.Name, "latest")),
		Entity: index.Entity, Time: s.time, Colocated: in.Catalog.Colocated || s.table.Colocated,
		LookUp:    templates.FreeName(func(name string) bool { return slices.Contains(names, name) }, "look_up"),
		OneOfEach: strings.ReplaceAll(index.OneOfEach(each, s.table, names), "\n  ", "\n    "), EachName: each,
	}
	var marked []installed.Column
	for i, name := range names {
		column, label := s.table.Column(name), otherLabel
		if name == s.time {
			label = timeLabel
		} else if slices.Contains(s.entity, name) {
			label = entityLabel
		}
		marked = append(marked, installed.Column{Label: label + strconv.Itoa(i+1), Name: name})
		copied := templates.LastReadingColumn{Name: name, Type: column.Type.SQL, Collation: column.Collation}
		change.Columns = append(change.Columns, copied)
	}
	change.Derived = in.NewCopy(id, s.table, change.View.Name, marked)
	change.Tables, change.Outside = []string{"stored"}, []string{"VIEW " + change.View.SQL()}
	return change
}

// readView starts a finding with each read rewritten to use a view.
func (s *series) readView(in *pattern.Input, view latest.View, reads []latest.Read) pattern.Finding {
	finding := pattern.Finding{Table: s.table.Name}
	for _, read := range reads {
		if rewrite, leaves, err := read.Rewrite(view); err == nil {
			finding.Queries = append(finding.Queries, pattern.Served{
				Query: read.Query, Rewrite: rewrite, LeavesTable: leaves,
			})
			s.addGain(in, &finding, read, keptMSPerEntity)
		}
	}
	return finding
}

// readInstalledView points the reads that an earlier migration's view can serve to it, and takes them from the series.
func (s *series) readInstalledView(in *pattern.Input) []pattern.Finding {
	view, ok := s.installedView(in)
	isServed := func(read latest.Read) bool {
		return lists.All(read.Columns, func(column string) bool { return slices.Contains(view.Columns, column) })
	}
	if !ok || !slices.ContainsFunc(s.reads, isServed) {
		return nil
	}
	finding := s.readView(in, view, slices.DeleteFunc(slices.Clone(s.reads), func(r latest.Read) bool {
		return !isServed(r)
	}))
	s.reads = slices.DeleteFunc(s.reads, isServed)
	if len(finding.Queries) == 0 {
		return nil
	}
	finding.Subject = s.String() + " from " + view.Name.Name
	finding.Message = fmt.Sprintf("Read %s from %s", s, view.Name.Name)
	finding.Reason = "The view is in place, but these queries still read the table. They gain once they are rewritten."
	return []pattern.Finding{finding}
}

// installedView returns the view of the series' latest rows, with those columns that still have the table's names.
func (s *series) installedView(in *pattern.Input) (latest.View, bool) {
	for _, installation := range in.Installed(s.table) {
		stored := in.Catalog.Table(catalog.Name{Schema: installation.Name.Schema, Name: "stored"})
		if !isOurs(installation) || installation.Version != installed.Version || stored == nil {
			continue
		}
		isGate := func(t *catalog.Table) bool {
			return t.Kind == catalog.View && len(t.Columns) == len(installation.Columns)
		}
		gate := lists.First(catalog.OfType[*catalog.Table](stored.Users()), isGate)
		if gate == nil {
			continue
		}
		view, entity, time := latest.View{Name: gate.Name}, []string(nil), ""
		for i, column := range installation.Columns {
			if gate.Columns[i].Name == column.Name {
				view.Columns = append(view.Columns, column.Name)
			}
			if strings.HasPrefix(column.Label, entityLabel) {
				entity = append(entity, column.Name)
			} else if strings.HasPrefix(column.Label, timeLabel) {
				time = column.Name
			}
		}
		if s.is(entity, time) {
			return view, true
		}
	}
	return latest.View{}, false
}
