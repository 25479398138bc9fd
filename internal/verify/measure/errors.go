package measure

import (
	"errors"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// The SQLSTATE codes that measurements act on.
const (
	activeTransaction  = "25001"
	invalidTermination = "2D000"
	syntaxError        = "42601"
	// TimedOut is the code of a statement that ran past statement_timeout.
	TimedOut = "57014"
)

// SQLState returns the code of an error that the server raised, and "" for any other.
func SQLState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// Message returns the server's own words for an error.
func Message(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Message
	}
	return err.Error()
}

var quoted = regexp.MustCompile(`(?s)["'].*["']|\d+`)

// Discreet is Message for an error that rows or arguments may have caused. It leaves out what could be their values.
func Discreet(err error) string {
	switch state := SQLState(err); {
	case isRaised(err):
		return "a function raised an error with the code " + state
	case state == "", strings.HasPrefix(state, "23"), strings.HasPrefix(state, "42") && state != syntaxError:
		return Message(err) // These name only objects. A constraint's values are in the detail.
	}
	return quoted.ReplaceAllString(Message(err), "…")
}

// isRaised holds for an error of PL/pgSQL's RAISE, whose author may have put anything in it.
func isRaised(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Routine == "exec_stmt_raise"
}

// Describe returns an error's message with the detail and context that the server gave.
func Describe(err error) string {
	text := err.Error()
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		for _, more := range []string{failure.Detail, failure.Hint, failure.Where} {
			if more != "" {
				text += "\n" + more
			}
		}
	}
	return text
}
