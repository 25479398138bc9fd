package catalog

import (
	"strings"

	"schemagen/analyzer/tree"

	pg "github.com/pganalyze/pg_query_go/v5"
)

func (o *Other) identify() Dependent { return Dependent{Kind: o.Kind, Name: o.Name.written()} }

func (o *Other) remove(r *replay) { r.Others = without(r.Others, o) }

func kindName(kind pg.ObjectType) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(kind.String(), "OBJECT_"), "_", " "))
}

// keepAsWritten keeps the objects that no pattern looks into, but that a printed schema needs.
// Any other statement, such as DML, leaves the schema as it is.
func (r *replay) keepAsWritten(node *pg.Node) {
	var kind pg.ObjectType
	var name Name
	switch n := node.GetNode().(type) {
	case *pg.Node_DefineStmt:
		kind, name = n.DefineStmt.Kind, r.place(dotted(n.DefineStmt.Defnames))
		if existing := r.other(kind, name); existing != nil && (n.DefineStmt.IfNotExists || n.DefineStmt.Replace) {
			r.drop(existing)
		}
		node = tree.Copy(node)
		node.GetDefineStmt().Defnames = name.nodes()
	case *pg.Node_AlterTsconfigurationStmt:
		kind, name = pg.ObjectType_OBJECT_TSCONFIGURATION, r.place(dotted(n.AlterTsconfigurationStmt.Cfgname))
	case *pg.Node_CreateOpClassStmt:
		kind, name = pg.ObjectType_OBJECT_OPCLASS, r.place(dotted(n.CreateOpClassStmt.Opclassname))
	case *pg.Node_CreateOpFamilyStmt:
		kind, name = pg.ObjectType_OBJECT_OPFAMILY, r.place(dotted(n.CreateOpFamilyStmt.Opfamilyname))
	case *pg.Node_CreateCastStmt:
		kind, name = pg.ObjectType_OBJECT_CAST, r.castName(n.CreateCastStmt.Sourcetype, n.CreateCastStmt.Targettype)
	case *pg.Node_CreateFdwStmt:
		kind, name = pg.ObjectType_OBJECT_FDW, Name{Name: n.CreateFdwStmt.Fdwname}
	case *pg.Node_CreateEventTrigStmt:
		kind, name = pg.ObjectType_OBJECT_EVENT_TRIGGER, Name{Name: n.CreateEventTrigStmt.Trigname}
	case *pg.Node_CreateRoleStmt:
		r.Roles = including(r.Roles, n.CreateRoleStmt.Role)
		return
	case *pg.Node_DropRoleStmt:
		for _, role := range r.roleNames(n.DropRoleStmt.Roles) {
			r.Roles = without(r.Roles, role)
		}
		return
	case *pg.Node_DropOwnedStmt:
		r.skip("DROP OWNED is not followed, as the files do not show all that a role owns")
		return
	default:
		return
	}
	other := &Other{Kind: kindName(kind), Name: name, Definition: &Expr{node}}
	r.number(other)
	r.Others = append(r.Others, other)
	r.followNames(other)
}

// followNames ties an object that is kept as written to the functions and types that it names.
func (r *replay) followNames(other *Other) {
	for _, text := range identifiers(r.statement.Text) {
		name := Name{Name: text}
		for _, function := range lookUp(r, r.overloads, name) {
			function.usedBy(other, nil)
		}
		if userType := lookUp(r, r.types, name); userType != nil {
			userType.usedBy(other, nil)
		}
	}
}

func (r *replay) castName(from, to *pg.TypeName) Name {
	return Name{Name: r.resolveType(from).SQL + " AS " + r.resolveType(to).SQL}
}

func (r *replay) other(kind pg.ObjectType, name Name) *Other {
	return first(r.Others, func(o *Other) bool {
		return o.Kind == kindName(kind) && o.Name.Name == name.Name && (name.Schema == "" || o.Name.Schema == name.Schema)
	})
}
