package overlap

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/analyzer/tree"
)

type kind int

const (
	relation kind = iota + 1
	view
	index
	column
	constraint
	trigger
	policy
	dataType
	function
	label
)

var kinds = map[pg.ObjectType]kind{
	pg.ObjectType_OBJECT_TABLE: relation, pg.ObjectType_OBJECT_VIEW: view,
	pg.ObjectType_OBJECT_MATVIEW: relation, pg.ObjectType_OBJECT_FOREIGN_TABLE: relation,
	pg.ObjectType_OBJECT_INDEX: index, pg.ObjectType_OBJECT_COLUMN: column,
	pg.ObjectType_OBJECT_TABCONSTRAINT: constraint, pg.ObjectType_OBJECT_TRIGGER: trigger,
	pg.ObjectType_OBJECT_POLICY: policy, pg.ObjectType_OBJECT_TYPE: dataType,
	pg.ObjectType_OBJECT_FUNCTION: function, pg.ObjectType_OBJECT_PROCEDURE: function,
}

// object identifies a schema object by name. member is the name of a column, trigger or other part of it.
type object struct {
	kind                 kind
	schema, name, member string
}

// effect is the creation or removal of an object.
type effect struct {
	object
	exists bool
}

// owner is the relation that a member belongs to.
func (o object) owner() object {
	return object{relation, o.schema, o.name, ""}
}

func of(k kind, name catalog.Name, member string) object {
	return object{k, name.Schema, name.Name, member}
}

func created(o object) []effect { return []effect{{o, true}} }

// effectsByFile lists the effects of each file. An unqualified name gets the first schema of the file's search path.
func effectsByFile(statements []sqltext.Statement) map[string][]effect {
	effects, current := map[string][]effect{}, map[string]string{}
	for _, statement := range statements {
		file := statement.File
		if set := statement.Node.GetVariableSetStmt(); set.GetName() == "search_path" && len(set.Args) > 0 {
			current[file] = set.Args[0].GetAConst().GetSval().GetSval()
		}
		// The replay reports a comment that cannot be read.
		nodes, _ := tree.ReadsAs(statement)
		for _, node := range nodes {
			for _, e := range effectsOf(node) {
				e.schema = cmp.Or(e.schema, current[file], "public")
				effects[file] = append(effects[file], e)
			}
		}
	}
	return effects
}

func effectsOf(node *pg.Node) []effect {
	switch n := node.GetNode().(type) {
	case *pg.Node_CreateStmt:
		return createdTable(n.CreateStmt)
	case *pg.Node_CreateForeignTableStmt:
		return createdTable(n.CreateForeignTableStmt.BaseStmt)
	case *pg.Node_CreateTableAsStmt:
		return createdTable(&pg.CreateStmt{Relation: n.CreateTableAsStmt.Into.Rel})
	case *pg.Node_ViewStmt:
		return createdOrReplaced(of(view, catalog.RelationName(n.ViewStmt.View), ""), n.ViewStmt.Replace)
	case *pg.Node_CreateFunctionStmt:
		return createdOrReplaced(overload(n.CreateFunctionStmt.Funcname, n.CreateFunctionStmt.Parameters),
			n.CreateFunctionStmt.Replace)
	case *pg.Node_IndexStmt:
		if s := n.IndexStmt; s.Idxname != "" {
			return created(of(index, catalog.Name{Schema: s.Relation.Schemaname, Name: s.Idxname}, ""))
		}
	case *pg.Node_CreateTrigStmt:
		return createdOrReplaced(of(trigger, catalog.RelationName(n.CreateTrigStmt.Relation),
			n.CreateTrigStmt.Trigname), n.CreateTrigStmt.Replace)
	case *pg.Node_CreatePolicyStmt:
		return created(of(policy, catalog.RelationName(n.CreatePolicyStmt.Table), n.CreatePolicyStmt.PolicyName))
	case *pg.Node_CreateEnumStmt:
		return createdEnum(n.CreateEnumStmt)
	case *pg.Node_AlterEnumStmt:
		return created(of(label, catalog.DottedName(n.AlterEnumStmt.TypeName), n.AlterEnumStmt.NewVal))
	case *pg.Node_AlterTableStmt:
		return altered(n.AlterTableStmt)
	case *pg.Node_RenameStmt:
		return renamed(n.RenameStmt)
	case *pg.Node_DropStmt:
		return dropped(n.DropStmt)
	}
	return nil
}

// overload identifies a function by its name and argument types.
func overload(name, parameters []*pg.Node) object {
	var types string
	for _, node := range parameters {
		if p := node.GetFunctionParameter(); tree.IsInput(p) {
			types += tree.LastWord(p.ArgType.Names) + strings.Repeat("[]", len(p.ArgType.ArrayBounds)) + ","
		}
	}
	return of(function, catalog.DottedName(name), types)
}

func createdOrReplaced(o object, replaces bool) []effect {
	if replaces {
		return []effect{{o, false}, {o, true}}
	}
	return created(o)
}

func createdTable(s *pg.CreateStmt) []effect {
	if s.Relation.Relpersistence == "t" {
		return nil
	}
	effects := created(of(relation, catalog.RelationName(s.Relation), ""))
	for _, element := range s.TableElts {
		effects = append(effects, added(s.Relation, element)...)
	}
	return effects
}

func createdEnum(s *pg.CreateEnumStmt) []effect {
	name := catalog.DottedName(s.TypeName)
	effects := created(of(dataType, name, ""))
	for _, value := range s.Vals {
		effects = append(effects, created(of(label, name, tree.Word(value)))...)
	}
	return effects
}

func added(table *pg.RangeVar, element *pg.Node) []effect {
	if name := element.GetColumnDef().GetColname(); name != "" {
		return created(of(column, catalog.RelationName(table), name))
	}
	if name := element.GetConstraint().GetConname(); name != "" {
		return created(of(constraint, catalog.RelationName(table), name))
	}
	return nil
}

func altered(s *pg.AlterTableStmt) []effect {
	var effects []effect
	for _, node := range s.Cmds {
		switch cmd := node.GetAlterTableCmd(); cmd.GetSubtype() {
		case pg.AlterTableType_AT_AddColumn, pg.AlterTableType_AT_AddConstraint:
			effects = append(effects, added(s.Relation, cmd.Def)...)
		case pg.AlterTableType_AT_DropColumn:
			effects = append(effects, effect{of(column, catalog.RelationName(s.Relation), cmd.Name), false})
		case pg.AlterTableType_AT_DropConstraint:
			effects = append(effects, effect{of(constraint, catalog.RelationName(s.Relation), cmd.Name), false})
		}
	}
	return effects
}

func renamed(s *pg.RenameStmt) []effect {
	k := kinds[s.RenameType]
	if k == 0 || s.Relation == nil {
		return nil
	}
	before := of(k, catalog.RelationName(s.Relation), s.Subname)
	after := before
	if s.Subname == "" {
		after.name = s.Newname
	} else {
		after.member = s.Newname
	}
	return []effect{{before, false}, {after, true}}
}

func dropped(s *pg.DropStmt) []effect {
	var effects []effect
	for _, node := range s.Objects {
		parts := node.GetList().GetItems()
		switch k := kinds[s.RemoveType]; k {
		case relation, view, index:
			effects = append(effects, effect{of(k, catalog.DottedName(parts), ""), false})
		case trigger, policy:
			last := len(parts) - 1
			effects = append(effects, effect{of(k, catalog.DottedName(parts[:last]), tree.Word(parts[last])), false})
		case function:
			effects = append(effects,
				effect{overload(node.GetObjectWithArgs().Objname, node.GetObjectWithArgs().Objfuncargs), false})
		case dataType:
			effects = append(effects, effect{of(k, catalog.DottedName(node.GetTypeName().GetNames()), ""), false})
		}
	}
	return effects
}
