package scratch

import (
	"slices"

	"schemagen/analyzer/tree"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// SplitForeignKeys takes the foreign keys out of a CREATE TABLE, and returns statements that add them later, when the
// tables that they refer to exist. An ALTER TABLE that only adds foreign keys is put off as a whole.
func SplitForeignKeys(sql string) (now string, later []string) {
	node, _ := tree.Parse(sql)
	if alter := node.GetAlterTableStmt(); alter != nil && !slices.ContainsFunc(alter.Cmds, func(command *pg.Node) bool {
		return !isForeignKey(command.GetAlterTableCmd().GetDef())
	}) {
		return "", []string{sql}
	}
	create := node.GetCreateStmt()
	if create == nil {
		return sql, nil
	}
	var keys []*pg.Node
	for _, element := range create.TableElts {
		if isForeignKey(element) {
			keys = append(keys, element)
		} else if column := element.GetColumnDef(); column != nil {
			keys = append(keys, takeForeignKeys(column)...)
		}
	}
	create.TableElts = slices.DeleteFunc(create.TableElts, isForeignKey)
	now, err := tree.Deparse(node)
	for _, key := range keys {
		command := &pg.Node{Node: &pg.Node_AlterTableCmd{AlterTableCmd: &pg.AlterTableCmd{
			Subtype: pg.AlterTableType_AT_AddConstraint, Def: key, Behavior: pg.DropBehavior_DROP_RESTRICT,
		}}}
		alter := &pg.AlterTableStmt{Relation: create.Relation, Objtype: pg.ObjectType_OBJECT_TABLE}
		alter.Cmds = []*pg.Node{command}
		add, addErr := tree.Deparse(&pg.Node{Node: &pg.Node_AlterTableStmt{AlterTableStmt: alter}})
		if err != nil || addErr != nil {
			return sql, nil
		}
		later = append(later, add)
	}
	return now, later
}

func isForeignKey(node *pg.Node) bool {
	return node.GetConstraint().GetContype() == pg.ConstrType_CONSTR_FOREIGN
}

// takeForeignKeys turns a column's REFERENCES clauses into constraints of its table.
func takeForeignKeys(column *pg.ColumnDef) (keys []*pg.Node) {
	var key *pg.Constraint
	column.Constraints = slices.DeleteFunc(column.Constraints, func(node *pg.Node) bool {
		switch constraint := node.GetConstraint(); {
		case isForeignKey(node):
			key, keys = constraint, append(keys, node)
			key.FkAttrs = []*pg.Node{pg.MakeStrNode(column.Colname)}
		case constraint.GetContype() < pg.ConstrType_CONSTR_ATTR_DEFERRABLE:
			key = nil
		case key != nil:
			key.Initdeferred = key.Initdeferred || constraint.Contype == pg.ConstrType_CONSTR_ATTR_DEFERRED
			key.Deferrable = key.Deferrable || key.Initdeferred ||
				constraint.Contype == pg.ConstrType_CONSTR_ATTR_DEFERRABLE
		}
		return key != nil
	})
	return keys
}
