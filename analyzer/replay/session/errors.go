package session

import "fmt"

// Error is an error that the server would raise, under its PL/pgSQL condition name.
type Error struct {
	Condition string
	Message   string
}

const (
	DuplicateTable    = "duplicate_table"
	DuplicateColumn   = "duplicate_column"
	DuplicateObject   = "duplicate_object"
	DuplicateFunction = "duplicate_function"
	DuplicateSchema   = "duplicate_schema"
	UndefinedTable    = "undefined_table"
	UndefinedColumn   = "undefined_column"
	UndefinedObject   = "undefined_object"
	UndefinedFunction = "undefined_function"
	DependentObjects  = "dependent_objects_still_exist"
	InvalidDefinition = "invalid_table_definition"
)

// Fail abandons the current statement with an error, as the server would. Catch recovers it.
func Fail(condition, format string, args ...any) {
	panic(&Error{condition, fmt.Sprintf(format, args...)})
}

// Catch runs an action, and returns the Error that it fails with. Any other panic is a bug, and continues.
func Catch(action func()) (problem *Error) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case *Error:
			problem = recovered
		default:
			panic(recovered)
		}
	}()
	action()
	return nil
}
