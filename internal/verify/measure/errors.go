package measure

import (
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
)

// The SQLSTATE codes that measurements act on.
const (
	activeTransaction  = "25001"
	invalidTermination = "2D000"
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
