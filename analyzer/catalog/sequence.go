package catalog

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"schemagen/analyzer/quote"
	"schemagen/analyzer/tree"
)

func (s *Sequence) identify() Dependent { return Dependent{Kind: "sequence", Name: s.Name.String()} }

func (s *Sequence) remove(r *replay) {
	s.setOwnedBy(nil)
	delete(r.sequences, s.Name)
}

func (s *Sequence) setOwnedBy(column *Column) {
	if s.OwnedBy != nil && s.OwnedBy.Sequence == s {
		s.OwnedBy.Sequence = nil
	}
	if s.OwnedBy = column; column != nil {
		column.Sequence = s
	}
}

func (r *replay) newSequence(name Name) *Sequence {
	sequence := &Sequence{Name: name, Owner: r.role, Grants: r.defaultGrants("sequences", name.Schema)}
	r.sequences[name] = sequence
	r.number(sequence)
	return sequence
}

func (r *replay) createSequence(statement *pg.CreateSeqStmt) {
	if name := r.placeRelation(statement.Sequence); r.claim(name, statement.IfNotExists) {
		sequence := r.newSequence(name)
		sequence.Unlogged = statement.Sequence.Relpersistence == "u"
		r.setSequenceOptions(sequence, statement.Options)
	}
}

// ownSequence makes the sequence behind a serial or identity column.
func (r *replay) ownSequence(column *Column, options []*pg.Node) *Sequence {
	table := column.table.Name
	name := Name{table.Schema, chooseName(table, []string{column.Name}, "seq", r.relationExists)}
	if given := tree.Option(options, "sequence_name"); given != nil {
		name.Name = objectName(given.Arg).Name
		r.claim(name, false)
	}
	sequence := r.newSequence(name)
	if column.Type.Base != "int8" {
		sequence.Options = []Option{{"as", column.Type.SQL}}
	}
	sequence.setOwnedBy(column)
	r.setSequenceOptions(sequence, options)
	return sequence
}

func regclassText(name Name) string {
	return regclassPart(name.Schema) + "." + regclassPart(name.Name)
}

// regclassPart quotes a name inside a regclass literal, which knows no Unicode escapes.
func regclassPart(name string) string {
	if quote.Ident(name) == name {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func nextValue(sequence *Sequence) *pg.Node {
	literal := &pg.TypeCast{
		Arg:      pg.MakeAConstStrNode(regclassText(sequence.Name), 0),
		TypeName: &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode("regclass")}, Typemod: -1},
	}
	return pg.MakeFuncCallNode([]*pg.Node{pg.MakeStrNode("nextval")}, []*pg.Node{{Node: &pg.Node_TypeCast{TypeCast: literal}}}, 0)
}

func (r *replay) alterSequence(statement *pg.AlterSeqStmt) {
	if sequence, ok := r.relation(relationName(statement.Sequence), statement.MissingOk).(*Sequence); ok {
		r.setSequenceOptions(sequence, statement.Options)
	}
}

func (r *replay) setSequenceOptions(sequence *Sequence, options []*pg.Node) {
	for _, node := range options {
		switch option := node.GetDefElem(); option.Defname {
		case "as":
			sequence.Options = withOption(sequence.Options, Option{"as", r.resolveType(option.Arg.GetTypeName()).SQL})
		case "start", "increment", "minvalue", "maxvalue", "cache", "cycle":
			if value := tree.Constant(option.Arg); option.Arg == nil || value == "false" {
				sequence.Options = withoutOption(sequence.Options, option.Defname)
			} else {
				sequence.Options = withOption(sequence.Options, Option{option.Defname, value})
			}
		case "owned_by":
			var column *Column
			if parts := option.Arg.GetList().GetItems(); len(parts) > 1 {
				column = r.table(dotted(parts[:len(parts)-1])).column(dotted(parts).Name)
			}
			sequence.setOwnedBy(column)
		}
	}
}

func (r *replay) alterSequenceAsRelation(sequence *Sequence, command *pg.AlterTableCmd) {
	switch command.Subtype {
	case pg.AlterTableType_AT_ChangeOwner:
		sequence.Owner = r.roleName(command.Newowner)
	case pg.AlterTableType_AT_SetLogged, pg.AlterTableType_AT_SetUnLogged:
		sequence.Unlogged = command.Subtype == pg.AlterTableType_AT_SetUnLogged
	}
}

func (r *replay) moveSequence(sequence *Sequence, to Name) {
	r.claim(to, false)
	delete(r.sequences, sequence.Name)
	sequence.Name, r.sequences[to] = to, sequence
	sequence.renamed()
}
