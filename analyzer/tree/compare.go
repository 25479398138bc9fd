package tree

import pg "github.com/pganalyze/pg_query_go/v5"

// Comparison is a built-in operator between two operands.
type Comparison struct {
	Left     *pg.Node
	Operator string
	Right    *pg.Node
}

var commuted = map[string]string{
	"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<=", "&&": "&&", "@>": "<@", "<@": "@>",
}

// Comparisons returns a comparison as it is written and with its operands swapped, and nothing for any other node.
func Comparisons(node *pg.Node) []Comparison {
	expr := node.GetAExpr()
	operator := BuiltIn(expr.GetName())
	if expr.GetKind() != pg.A_Expr_Kind_AEXPR_OP || expr.Lexpr == nil || commuted[operator] == "" {
		return nil
	}
	return []Comparison{{expr.Lexpr, operator, expr.Rexpr}, {expr.Rexpr, commuted[operator], expr.Lexpr}}
}

// Compared returns a comparison with the operand for which isLeft holds on the left. It is zero if there is none.
func Compared(node *pg.Node, isLeft func(*pg.Node) bool) (left *pg.Node, operator string, right *pg.Node) {
	for _, c := range Comparisons(node) {
		if isLeft(c.Left) {
			return c.Left, c.Operator, c.Right
		}
	}
	return nil, "", nil
}

// Equalities returns the equalities among some conditions both ways round, with rows taken apart.
func Equalities(conditions ...*pg.Node) []Comparison {
	var all []Comparison
	for _, condition := range conditions {
		for _, c := range Comparisons(condition) {
			if left, right := Elements(c.Left), Elements(c.Right); c.Operator == "=" && len(left) == len(right) {
				for i := range left {
					all = append(all, Comparison{left[i], "=", right[i]})
				}
			}
		}
	}
	return all
}

// InSubquery returns the two sides of "left IN (query)" or "left = ANY (query)", and nil for any other node.
func InSubquery(node *pg.Node) (left *pg.Node, query *pg.SelectStmt) {
	link := node.GetSubLink()
	if link.GetSubLinkType() != pg.SubLinkType_ANY_SUBLINK || len(link.OperName) > 0 && BuiltIn(link.OperName) != "=" {
		return nil, nil
	}
	return link.Testexpr, link.Subselect.GetSelectStmt()
}
