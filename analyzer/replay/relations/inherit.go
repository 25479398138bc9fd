package relations

import (
	"slices"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/internal/lists"
)

// inheritColumns gives a new table its parent's columns.
func inheritColumns(s *session.Session, table, parent *catalog.Table) {
	table.ColumnsUnknown = table.ColumnsUnknown || parent.ColumnsUnknown
	table.Doubts = slices.Concat(table.Doubts, parent.Doubts)
	for _, original := range parent.Columns {
		if column := table.Column(original.Name); column != nil {
			column.NotNull = column.NotNull || original.NotNull
			if column.Default == nil {
				setDefault(s, column, original.Default.Tree())
			}
		} else {
			// joinParent counts the parent later.
			inheritColumn(s, table, original).ParentCount = 0
		}
	}
}

func inheritColumn(s *session.Session, table *catalog.Table, original *catalog.Column) *catalog.Column {
	column := copyColumn(table, original)
	column.ParentCount = 1
	column.Generated, column.Virtual = original.Generated, original.Virtual
	column.Storage, column.Compression = original.Storage, original.Compression
	setDefault(s, column, original.Default.Tree())
	return column
}

func inherit(s *session.Session, table, parent *catalog.Table) {
	joinParent(s, table, parent)
	table.Inherits, parent.Heirs = append(table.Inherits, parent), append(parent.Heirs, table)
}

// joinParent marks a table's columns and checks as inherited from a parent, and copies the checks that it lacks.
func joinParent(s *session.Session, table, parent *catalog.Table) {
	if slices.Contains(table.Family(), parent) || slices.Contains(table.Parents(), parent) {
		session.Fail(session.DuplicateTable, "%q cannot inherit from %q again, or in a circle", table.Name, parent.Name)
	}
	for _, original := range parent.Columns {
		if !table.ColumnsUnknown {
			requireColumn(table, original.Name).ParentCount++
		}
	}
	for _, original := range parent.Constraints {
		if original.Kind != catalog.Check || original.NoInherit {
			continue
		}
		check := table.Constraint(original.Name)
		if check == nil {
			check = copyCheck(s, table, original)
			check.NotValid = false
		}
		check.ParentCount++
		check.Parent = original
	}
}

// leaveParent undoes joinParent.
func leaveParent(table, parent *catalog.Table) {
	release := func(origin *catalog.Inheritance) {
		origin.ParentCount = max(origin.ParentCount-1, 0)
		origin.Local = origin.Local || origin.ParentCount == 0
	}
	for _, original := range parent.Columns {
		if column := table.Column(original.Name); column != nil {
			release(column.Origin())
		}
	}
	for _, original := range parent.Constraints {
		check := table.Constraint(original.Name)
		if check != nil && original.Kind == catalog.Check && !original.NoInherit {
			if release(check.Origin()); check.ParentCount == 0 {
				check.Parent = nil
			}
		}
	}
}

func disinherit(table, parent *catalog.Table) {
	if !slices.Contains(table.Inherits, parent) {
		session.Fail(session.UndefinedTable, "%q is not a parent of %q", parent.Name, table.Name)
	}
	leaveParent(table, parent)
	table.Inherits, parent.Heirs = lists.Without(table.Inherits, parent), lists.Without(parent.Heirs, table)
}

// inheritable is a column or a check.
type inheritable interface {
	comparable
	catalog.Object
	Origin() *catalog.Inheritance
}

// withDroppedCopies returns a column or check that is being dropped, and the copies on child tables
// that go with it. A copy stays if the child also declares it or inherits it from another parent.
func withDroppedCopies[T inheritable](
	original T, table *catalog.Table, only bool, copyIn func(*catalog.Table) T,
) []catalog.Object {
	var none T
	dropping := []catalog.Object{original}
	for _, child := range table.Children() {
		copied := copyIn(child)
		if copied == none {
			continue
		}
		origin := copied.Origin()
		if !only && origin.ParentCount == 1 && !origin.Local {
			dropping = append(dropping, withDroppedCopies(copied, child, false, copyIn)...)
			continue
		}
		origin.ParentCount--
		origin.Local = origin.Local || only
	}
	return dropping
}
