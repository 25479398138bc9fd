package sqltext

import (
	"errors"
	"slices"
	"strings"
)

// conditional is an open \if of psql.
type conditional struct {
	// dead is set in a branch that never runs. settled is set once no later branch can run.
	dead, settled bool
}

func (s *splitter) inDeadBranch() bool {
	return len(s.conditionals) > 0 && s.conditionals[len(s.conditionals)-1].dead
}

// branch handles \if, \elif, \else and \endif. A branch whose condition is a variable is read.
func (s *splitter) branch(command Token, name, condition string) {
	if !s.inDeadBranch() {
		s.lastBranch = command
	}
	if name == "if" {
		s.conditionals = append(s.conditionals, conditional{settled: s.inDeadBranch()})
	}
	last := len(s.conditionals) - 1
	switch {
	case last < 0:
	case name == "endif":
		s.conditionals = s.conditionals[:last]
	default:
		condition, _, _ = strings.Cut(condition, "--")
		condition = strings.ToLower(strings.Trim(condition, " \t'"))
		c := &s.conditionals[last]
		c.dead = c.settled || slices.Contains([]string{"false", "f", "off", "no", "n", "0"}, condition)
		c.settled = c.settled || slices.Contains([]string{"true", "t", "on", "yes", "y", "1"}, condition)
	}
}

// reportOpenBranch reports a missing \endif that has hidden the rest of the file.
func (s *splitter) reportOpenBranch() {
	if s.inDeadBranch() {
		s.add(s.lastBranch)
		s.finish(errors.New(`no \endif closes this branch, so the rest of the file is not read`))
	}
}
