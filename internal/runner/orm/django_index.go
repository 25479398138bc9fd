package orm

import (
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/catalog"
	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
	"schemagen/internal/runner/pack"
)

// DjangoNameLength is the longest name that Django's checks accept in Meta.indexes.
const DjangoNameLength = 30

// djangoIndex is an entry of Meta.indexes.
type djangoIndex struct {
	model *djangoModel
	code  string
	// imports holds the lines that the code needs, besides django.db.models.
	imports []string
}

var (
	djangoName    = regexp.MustCompile(`^[A-Za-z]\w*$`)
	djangoClasses = map[string]string{
		"gin": "GinIndex", "gist": "GistIndex", "brin": "BrinIndex", "hash": "HashIndex", "spgist": "SpGistIndex",
	}
	caseFunction = regexp.MustCompile(`^(lower|upper)\("?(\w+)"?(?:::text)?\)$`)
)

// index returns the declaration that makes exactly the step's index. ok is false where there is none.
func (d *django) index(step pack.Step) (declared djangoIndex, ok bool) {
	index := step.Index
	if d.oneTransaction || !isOrdinary(step) || index.Unique ||
		len(index.Name) > DjangoNameLength || !djangoName.MatchString(index.Name) {
		return declared, false
	}
	if declared.model = d.tables[index.Table.Name.Name]; declared.model == nil || declared.model.unmanaged {
		return declared, false
	}
	class := "models.Index"
	if index.Method != "btree" {
		// Django's checks refuse these classes unless that app is installed.
		if class = djangoClasses[index.Method]; class == "" ||
			!slices.Contains(d.installed, "django.contrib.postgres") {
			return declared, false
		}
		declared.imports = []string{"from django.contrib.postgres.indexes import " + class}
	}
	arguments, ok := declared.keys(index.Keys)
	include := lists.Map(index.Include, declared.model.field)
	if arguments = append(arguments, "name="+Python.str(index.Name)); include != nil {
		arguments = append(arguments, "include=["+Python.strs(include)+"]")
	}
	if index.Predicate != nil {
		condition, expressible := declared.model.condition(index.Predicate.SQL())
		arguments, ok = append(arguments, "condition="+condition), ok && expressible
	}
	declared.code = class + "(" + strings.Join(arguments, ", ") + ")"
	return declared, ok && !slices.Contains(include, "")
}

// keys returns the arguments for the keys: fields where those will do, or else expressions.
func (i *djangoIndex) keys(keys []catalog.IndexKey) (arguments []string, ok bool) {
	var fields, opclasses []string
	hasOpclass, needsExpressions := false, false
	for _, key := range keys {
		function, column := "models.F", key.Column
		if match := caseFunction.FindStringSubmatch(key.Expr.SQL()); match != nil {
			function, column = camel(match[1], nil), match[2]
			i.imports = lists.With(i.imports, "from django.db.models.functions import "+function)
		}
		field := i.model.field(column)
		if field == "" || key.Collation != "" {
			return nil, false
		}
		expression := function + "(" + Python.str(field) + ")"
		switch {
		case key.Descending && !key.NullsFirst:
			expression += ".desc(nulls_last=True)"
		case key.Descending:
			expression, field = expression+".desc()", "-"+field
		case key.NullsFirst:
			expression += ".asc(nulls_first=True)"
		}
		arguments, fields, opclasses = append(arguments, expression), append(fields, field),
			append(opclasses, key.Opclass)
		hasOpclass = hasOpclass || key.Opclass != ""
		needsExpressions = needsExpressions || isExpression(key) || !hasUsualNulls(key)
	}
	if needsExpressions {
		return arguments, !hasOpclass
	}
	if arguments = []string{"fields=[" + Python.strs(fields) + "]"}; hasOpclass {
		arguments = append(arguments, "opclasses=["+Python.strs(opclasses)+"]")
	}
	return arguments, !hasOpclass || !slices.Contains(opclasses, "")
}

// condition turns a predicate into a Q, if it only joins simple tests of different columns with AND.
func (m *djangoModel) condition(predicate string) (q string, ok bool) {
	var lookups, tested []string
	for tokens := sqltext.Tokens(predicate); len(tokens) > 0; {
		end := slices.IndexFunc(tokens, func(t sqltext.Token) bool { return t.Is("and") })
		if end < 0 {
			end = len(tokens)
		}
		field, lookup := m.lookup(tokens[:end])
		if !djangoName.MatchString(field) || lookup == "" || slices.Contains(tested, field) {
			return "", false
		}
		lookups, tested, tokens = append(lookups, field+lookup), append(tested, field), tokens[min(end+1, len(tokens)):]
	}
	return "models.Q(" + strings.Join(lookups, ", ") + ")", true
}

// lookup returns the field that a test is about, and what follows that in a keyword argument of Q.
func (m *djangoModel) lookup(test []sqltext.Token) (field, lookup string) {
	negated := len(test) == 2 && test[0].Is("not")
	if negated {
		test = test[1:]
	}
	if len(test) == 0 || !test[0].IsName() {
		return "", ""
	}
	field = m.field(test[0].Name())
	class := m.fields[field].class
	rest := strings.Join(lists.Map(test[1:], func(t sqltext.Token) string { return t.Text }), " ")
	isConstant := len(test) == 3 && test[1].Is("=")
	switch {
	case rest == "IS NULL":
		return field, "__isnull=True"
	case rest == "IS NOT NULL":
		return field, "__isnull=False"
	case class == "BooleanField" && (negated || rest == "= false"):
		return field, "=False"
	case class == "BooleanField" && (rest == "" || rest == "= true"):
		return field, "=True"
	case isConstant && test[2].Kind == sqltext.String && (class == "CharField" || class == "TextField"):
		return field, "=" + Python.str(test[2].Name())
	case isConstant && strings.Trim(test[2].Text, "0123456789") == "" && strings.HasSuffix(class, "IntegerField"):
		return field, "=" + test[2].Text
	}
	return "", ""
}
