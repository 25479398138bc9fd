// Package overlap finds the migrations that a schema dump already reflects, by the names of
// the objects that each creates and removes.
package overlap

import (
	"slices"

	"schemagen/analyzer/source"
)

// Pending returns the indexes of the migrations that must still be replayed after the dump.
func Pending(dump, migrations []source.File) []int {
	exists := state{}
	for _, statement := range source.Schema(dump...) {
		exists.apply(effectsOf(statement.Node))
	}
	index := make(map[string]int, len(migrations))
	for i, file := range migrations {
		index[file.Path] = i
	}
	effects := make([][]effect, len(migrations))
	for _, statement := range source.Schema(migrations...) {
		i := index[statement.File]
		effects[i] = append(effects[i], effectsOf(statement.Node)...)
	}

	var pending []int
	for i := reflected(exists, effects); i < len(migrations); i++ {
		if !exists.shows(effects[i]) {
			pending = append(pending, i)
			exists.apply(effects[i])
		}
	}
	return pending
}

// state says of each object met so far whether it exists.
type state map[object]bool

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

// reflected counts the migrations up to the last one that introduces an object of the dump.
// A file that lacks most of the tables made by then is no dump of this history.
func reflected(dump state, migrations [][]effect) int {
	history := state{}
	count, missing, present := 0, 0, 0
	for i, effects := range migrations {
		introduces := false
		for _, e := range effects {
			existed, met := history[e.object]
			introduces = introduces || !met && e.exists && dump[e.object]
			history[e.object] = e.exists
			switch {
			case e.kind != relation || existed == e.exists:
			case dump[e.object] && e.exists:
				present++
			case e.exists:
				missing++
			case !dump[e.object] && met:
				missing--
			}
		}
		if introduces && missing <= present {
			count = i + 1
		}
	}
	return count
}
