package replay

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/relations"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
	"schemagen/internal/lists"
)

// keepAsWritten stores the CREATE statement of an object that no pattern uses, but that a
// printed schema needs. It ignores other statements, such as DML.
func keepAsWritten(s *session.Session, node *pg.Node) {
	var kind pg.ObjectType
	var name catalog.Name
	switch n := node.GetNode().(type) {
	case *pg.Node_DefineStmt:
		kind, name = n.DefineStmt.Kind, s.Qualify(catalog.DottedName(n.DefineStmt.Defnames))
		if existing := findOther(s, kind, name); existing != nil && (n.DefineStmt.IfNotExists || n.DefineStmt.Replace) {
			s.Drop(existing)
		}
		node = tree.Copy(node)
		node.GetDefineStmt().Defnames = name.Nodes()
	case *pg.Node_AlterTsconfigurationStmt:
		kind = pg.ObjectType_OBJECT_TSCONFIGURATION
		name = s.Qualify(catalog.DottedName(n.AlterTsconfigurationStmt.Cfgname))
	case *pg.Node_CreateOpClassStmt:
		kind, name = pg.ObjectType_OBJECT_OPCLASS, s.Qualify(catalog.DottedName(n.CreateOpClassStmt.Opclassname))
	case *pg.Node_CreateOpFamilyStmt:
		kind, name = pg.ObjectType_OBJECT_OPFAMILY, s.Qualify(catalog.DottedName(n.CreateOpFamilyStmt.Opfamilyname))
	case *pg.Node_CreateCastStmt:
		kind, name = pg.ObjectType_OBJECT_CAST, castName(s, n.CreateCastStmt.Sourcetype, n.CreateCastStmt.Targettype)
	case *pg.Node_CreateFdwStmt:
		kind, name = pg.ObjectType_OBJECT_FDW, catalog.Name{Name: n.CreateFdwStmt.Fdwname}
	case *pg.Node_CreateEventTrigStmt:
		kind, name = pg.ObjectType_OBJECT_EVENT_TRIGGER, catalog.Name{Name: n.CreateEventTrigStmt.Trigname}
	case *pg.Node_CreateRoleStmt:
		s.Roles = lists.With(s.Roles, n.CreateRoleStmt.Role)
		return
	case *pg.Node_DropRoleStmt:
		for _, role := range s.RoleNames(n.DropRoleStmt.Roles) {
			s.Roles = lists.Without(s.Roles, role)
		}
		return
	case *pg.Node_DropOwnedStmt:
		s.Skip("DROP OWNED is skipped, because the files do not show everything that a role owns")
		return
	default:
		return
	}
	other := &catalog.Other{Kind: relations.KindName(kind), Name: name, Definition: &catalog.Expr{Node: node}}
	s.Add(other)
	dependOnNamedObjects(s, other)
}

// dependOnNamedObjects records that such an object depends on the functions and types that its statement names.
func dependOnNamedObjects(s *session.Session, other *catalog.Other) {
	for _, text := range catalog.Identifiers(s.Statement.Text) {
		name := catalog.Name{Name: text}
		for _, function := range s.Lookup().Functions(name) {
			function.UsedBy(other, nil)
		}
		if userType := s.Lookup().Type(name); userType != nil {
			userType.UsedBy(other, nil)
		}
	}
}

func castName(s *session.Session, from, to *pg.TypeName) catalog.Name {
	return catalog.Name{Name: s.Lookup().TypeOf(from).SQL + " AS " + s.Lookup().TypeOf(to).SQL}
}

func findOther(s *session.Session, kind pg.ObjectType, name catalog.Name) *catalog.Other {
	return lists.First(s.Others, func(o *catalog.Other) bool {
		return o.Kind == relations.KindName(kind) && o.Name.Name == name.Name &&
			(name.Schema == "" || o.Name.Schema == name.Schema)
	})
}
