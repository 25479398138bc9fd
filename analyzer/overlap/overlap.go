// Package overlap finds the migrations that a schema dump already reflects, by the names of
// the objects that each creates and removes.
package overlap

import (
	"maps"
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay"
	"schemagen/analyzer/sqltext"
)

// Pending returns the indexes of the migrations that must still be replayed after the dump.
func Pending(dump, migrations []sqltext.File) []int {
	exists := stateOf(dump)
	dumped := maps.Clone(exists)
	byFile := effectsByFile(sqltext.Schema(migrations...))
	effects := make([][]effect, len(migrations))
	for i, file := range migrations {
		effects[i] = byFile[file.Path]
	}

	done := reflected(exists, effects)
	pending := skippedIndexes(exists, effects[:done])
	// Once a migration drops or renames a table of the dump, the dump no longer shows whether later ones have run.
	stale, behind := false, false
	for i := done; i < len(migrations); i++ {
		// A missing object does not show that a migration dropped it: an earlier pending migration
		// may create it under a name that the server chooses.
		onlyRemoves := !slices.ContainsFunc(effects[i], func(e effect) bool { return e.exists })
		if stale || onlyRemoves && behind || !exists.shows(effects[i]) {
			behind = behind || len(effects[i]) > 0
			pending = append(pending, i)
			stale = stale || slices.ContainsFunc(effects[i],
				func(e effect) bool { return e.kind == relation && !e.exists && dumped[e.object] })
			exists.apply(effects[i])
		}
	}
	return pending
}

// skippedIndexes finds migrations whose indexes the dump lacks although it has later ones. That happens
// when a branch is merged late, or when only one of several indexes is copied into a schema file. It
// looks back only over migrations that just create indexes, since any other may have removed one.
func skippedIndexes(dump state, migrations [][]effect) []int {
	var missing []int
	for i, effects := range slices.Backward(migrations) {
		if len(effects) == 0 ||
			slices.ContainsFunc(effects, func(e effect) bool { return e.kind != index || !e.exists }) {
			break
		}
		if !slices.ContainsFunc(effects, func(e effect) bool { return dump[e.object] }) {
			missing = append(missing, i)
		}
	}
	slices.Reverse(missing)
	return missing
}

// state records whether each object seen so far exists.
type state map[object]bool

// stateOf lists the objects of a dump. It also replays the dump, to find the names that the
// server chooses and the objects that DO blocks create.
func stateOf(dump []sqltext.File) state {
	s := state{}
	statements := sqltext.Schema(dump...)
	byFile := effectsByFile(statements)
	for _, file := range dump {
		s.apply(byFile[file.Path])
	}
	schema := catalog.New()
	replay.Apply(schema, statements)
	for _, table := range schema.Tables() {
		in, name := table.Name.Schema, table.Name.Name
		s[object{relation, in, name, ""}] = true
		for _, c := range table.Columns {
			s[object{column, in, name, c.Name}] = true
		}
		for _, c := range table.Constraints {
			s[object{constraint, in, name, c.Name}] = true
		}
		for _, i := range table.Indexes {
			s[object{index, in, i.Name, ""}] = true
		}
	}
	// A file that alters a table without creating it is a patch, and does not show which migrations have run.
	maps.DeleteFunc(s,
		func(o object, _ bool) bool { return (o.kind == column || o.kind == constraint) && !s[o.owner()] })
	return s
}

func (s state) apply(effects []effect) {
	for _, e := range effects {
		s[e.object] = e.exists
	}
}

// shows reports whether all the effects have happened. It is false for a migration that has
// no visible effect, or that replaces an object.
func (s state) shows(effects []effect) bool {
	return len(effects) > 0 && !slices.ContainsFunc(effects, func(e effect) bool { return s[e.object] != e.exists })
}

// reflected counts the migrations up to the last one that the dump shows has run: it created
// an object that the dump has, or removed one that the dump lacks. Such evidence is ignored
// if the dump lacks most of the objects that the migrations have created up to that point.
func reflected(dump state, migrations [][]effect) int {
	// An object that is removed before it is created existed before the first migration.
	inherited, removed := state{}, state{}
	for _, e := range slices.Backward(slices.Concat(migrations...)) {
		inherited[e.object] = !e.exists
		removed[e.object] = removed[e.object] || !e.exists
	}
	createdIn := map[object]int{}
	count, votes := 0, 0
	for i, effects := range migrations {
		hasRun := false
		for _, e := range effects {
			made, met := createdIn[e.object]
			switch {
			case inherited[e.object], inherited[e.owner()]:
			case !e.exists:
				hasRun = hasRun || made < count && !dump[e.object]
			case !met:
				createdIn[e.object] = i
				hasRun = hasRun || dump[e.object]
				votes += vote(e.object, dump, removed)
			}
		}
		if hasRun && votes >= 0 {
			count = i + 1
		}
	}
	return count
}

// vote is 1 if an object suggests that the dump was made from these migrations, and -1 if it suggests otherwise.
func vote(o object, dump, removed state) int {
	switch {
	case o.kind == column, o.kind == label, o.kind == function:
		return 0
	case dump[o]:
		return 1
	case removed[o], removed[o.owner()]:
		return 0
	default:
		return -1
	}
}
