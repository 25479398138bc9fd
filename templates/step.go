package templates

import "schemagen/analyzer/quote"

// Step is one unit of a migration, with its undo. Either half may be empty.
type Step struct {
	Up   string `json:"up"`
	Down string `json:"down"`
	// Transactional steps run as one transaction. Each half of any other step is a single
	// statement that must run outside one.
	Transactional bool `json:"transactional"`
	// LockTimeout bounds each wait for a lock, where the runner allows a setting.
	LockTimeout string `json:"lock_timeout,omitempty"`
	// Template is the file that rendered the step.
	Template string `json:"-"`
}

// SetTimeout is the statement to run before either half, or "" for a step with no timeout.
func (s Step) SetTimeout() string {
	switch {
	case s.LockTimeout == "":
		return ""
	case s.Transactional:
		return "SET LOCAL lock_timeout = " + quote.Literal(s.LockTimeout) + ";"
	default:
		return "SET lock_timeout = " + quote.Literal(s.LockTimeout) + ";"
	}
}

// ResetTimeout is the statement to run after either half, or "" where the commit resets it.
func (s Step) ResetTimeout() string {
	if s.LockTimeout == "" || s.Transactional {
		return ""
	}
	return "RESET lock_timeout;"
}
