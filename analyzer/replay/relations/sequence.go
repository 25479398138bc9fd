package relations

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/replay/session"
	"schemagen/analyzer/tree"
)

func newSequence(s *session.Session, name catalog.Name) *catalog.Sequence {
	sequence := &catalog.Sequence{Name: name}
	s.Create(sequence)
	return sequence
}

func CreateSequence(s *session.Session, statement *pg.CreateSeqStmt) {
	if name := s.QualifyRelation(statement.Sequence); s.Claim(name, statement.IfNotExists) {
		sequence := newSequence(s, name)
		sequence.Unlogged = statement.Sequence.Relpersistence == "u"
		setSequenceOptions(s, sequence, statement.Options)
	}
}

// createColumnSequence creates the sequence of a serial or identity column.
func createColumnSequence(s *session.Session, column *catalog.Column, options []*pg.Node) *catalog.Sequence {
	table := column.Table.Name
	name := catalog.Name{Schema: table.Schema, Name: ChooseName(table, []string{column.Name}, "seq", s.RelationExists)}
	if given := tree.Option(options, "sequence_name"); given != nil {
		name.Name = catalog.ObjectName(given.Arg).Name
		s.Claim(name, false)
	}
	sequence := newSequence(s, name)
	if column.Type.Base != "int8" {
		sequence.Options = []catalog.Option{{Name: "as", Value: column.Type.SQL}}
	}
	sequence.SetOwnedBy(column)
	setSequenceOptions(s, sequence, options)
	return sequence
}

func nextValue(sequence *catalog.Sequence) *pg.Node {
	literal := &pg.TypeCast{
		Arg:      pg.MakeAConstStrNode(catalog.RegclassText(sequence.Name), 0),
		TypeName: &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode("regclass")}, Typemod: -1},
	}
	return pg.MakeFuncCallNode([]*pg.Node{pg.MakeStrNode("nextval")},
		[]*pg.Node{{Node: &pg.Node_TypeCast{TypeCast: literal}}}, 0)
}

func AlterSequence(s *session.Session, statement *pg.AlterSeqStmt) {
	sequence, ok := s.RequireRelation(catalog.RelationName(statement.Sequence), statement.MissingOk).(*catalog.Sequence)
	if ok {
		setSequenceOptions(s, sequence, statement.Options)
	}
}

func setSequenceOptions(s *session.Session, sequence *catalog.Sequence, options []*pg.Node) {
	for _, node := range options {
		switch option := node.GetDefElem(); option.Defname {
		case "as":
			sequence.Options = catalog.WithOption(sequence.Options,
				catalog.Option{Name: "as", Value: s.Lookup().TypeOf(option.Arg.GetTypeName()).SQL})
		case "start", "increment", "minvalue", "maxvalue", "cache", "cycle":
			if value := tree.Constant(option.Arg); option.Arg == nil || value == "false" {
				sequence.Options = catalog.WithoutOption(sequence.Options, option.Defname)
			} else {
				sequence.Options = catalog.WithOption(sequence.Options,
					catalog.Option{Name: option.Defname, Value: value})
			}
		case "owned_by":
			var column *catalog.Column
			if parts := option.Arg.GetList().GetItems(); len(parts) > 1 {
				column = requireColumn(s.RequireTable(catalog.DottedName(parts[:len(parts)-1])),
					catalog.DottedName(parts).Name)
			}
			sequence.SetOwnedBy(column)
		}
	}
}

func alterSequenceAsRelation(s *session.Session, sequence *catalog.Sequence, command *pg.AlterTableCmd) {
	switch command.Subtype {
	case pg.AlterTableType_AT_ChangeOwner:
		sequence.Owner = s.RoleName(command.Newowner)
	case pg.AlterTableType_AT_SetLogged, pg.AlterTableType_AT_SetUnLogged:
		sequence.Unlogged = command.Subtype == pg.AlterTableType_AT_SetUnLogged
	}
}
