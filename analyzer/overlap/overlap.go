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
	pending := passedOver(exists, effects[:done])
	// Once a table of the dump is dropped or renamed, its names say nothing of later migrations.
	stale, behind := false, false
	for i := done; i < len(migrations); i++ {
		// An absent object proves nothing after a migration that may make it unseen, as under an implicit name.
		onlyRemoves := !slices.ContainsFunc(effects[i], func(e effect) bool { return e.exists })
		if stale || onlyRemoves && behind || !exists.shows(effects[i]) {
			behind = behind || len(effects[i]) > 0
			pending = append(pending, i)
			stale = stale || slices.ContainsFunc(effects[i], func(e effect) bool { return e.kind == relation && !e.exists && dumped[e.object] })
			exists.apply(effects[i])
		}
	}
	return pending
}

// passedOver finds the new indexes that a dump lacks although it has some that came after them, as
// when a branch is merged late, or one index of several is copied into a schema file. It looks back
// only over migrations that do nothing but make indexes, since any other may have removed one.
func passedOver(dump state, migrations [][]effect) []int {
	var missing []int
	for i, effects := range slices.Backward(migrations) {
		if len(effects) == 0 || slices.ContainsFunc(effects, func(e effect) bool { return e.kind != index || !e.exists }) {
			break
		}
		if !slices.ContainsFunc(effects, func(e effect) bool { return dump[e.object] }) {
			missing = append(missing, i)
		}
	}
	slices.Reverse(missing)
	return missing
}

// state says of each object met so far whether it exists.
type state map[object]bool

// stateOf adds what only a replay shows to the dump's own effects: implicit names, and the work of DO blocks.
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
	// A file that alters a table which it does not make is a patch, and shows nothing of the migrations.
	maps.DeleteFunc(s, func(o object, _ bool) bool { return (o.kind == column || o.kind == constraint) && !s[o.owner()] })
	return s
}

func (s state) apply(effects []effect) {
	for _, e := range effects {
		s[e.object] = e.exists
	}
}

// shows reports whether the effects have all happened. A migration with none that can be
// seen, or one that replaces an object, is not shown.
func (s state) shows(effects []effect) bool {
	return len(effects) > 0 && !slices.ContainsFunc(effects, func(e effect) bool { return s[e.object] != e.exists })
}

// reflected counts the migrations up to the last one that has left a trace in the dump: it made
// an object that is there, or removed one that would be. A trace proves nothing where the dump
// lacks most of what the history has made by then.
func reflected(dump state, migrations [][]effect) int {
	// An object that is removed before it is made was there before the history.
	inherited, removed := state{}, state{}
	for _, e := range slices.Backward(slices.Concat(migrations...)) {
		inherited[e.object] = !e.exists
		removed[e.object] = removed[e.object] || !e.exists
	}
	madeIn := map[object]int{}
	count, lead := 0, 0
	for i, effects := range migrations {
		trace := false
		for _, e := range effects {
			made, met := madeIn[e.object]
			switch {
			case inherited[e.object], inherited[e.owner()]:
			case !e.exists:
				trace = trace || made < count && !dump[e.object]
			case !met:
				madeIn[e.object] = i
				trace = trace || dump[e.object]
				lead += vote(e.object, dump, removed)
			}
		}
		if trace && lead >= 0 {
			count = i + 1
		}
	}
	return count
}

// vote is 1 where an object speaks for the dump being of this history, and -1 where it speaks against.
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
