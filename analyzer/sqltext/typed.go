package sqltext

// namesType holds the last words of the type names in constants such as date '2030-01-01'.
var namesType = NewKeywords(`
	bigint bit bool boolean box bpchar bytea char character cidr circle citext date daterange decimal float
	float4 float8 geography geometry hstore inet int int2 int4 int4range int8 int8range integer interval json
	jsonb jsonpath macaddr money numeric numrange oid point polygon precision real regclass regconfig smallint
	text time timestamp timestamptz timetz tsquery tsrange tstzrange tsvector uuid varchar varying vector xml`)

// castParameters rewrites "interval $1" and "extract($1 FROM ts)", which pg_stat_statements
// produces from typed constants, into forms that a server accepts.
func castParameters(e *editor) {
	for i, token := range e.tokens {
		if token.Kind != Parameter {
			continue
		}
		if e.reads(i-2, "extract", "(") && e.at(i+1).Is("from") && !e.at(i-3).Is(".") {
			e.replace(span{i - 2, i + 2}, "pg_catalog.extract("+token.Text+",")
		} else if start := e.typeBefore(i); start < i {
			end := i + 1
			for e.at(start).Is("interval") && e.at(end).Is("year", "month", "day", "hour", "minute", "second", "to") {
				end++
			}
			cast := token.Text + "::" + e.textOf(span{start, i})
			if end > i+1 {
				cast += " " + e.textOf(span{i + 1, end})
			}
			e.replace(span{start, end}, cast)
		}
	}
}

// typeBefore returns where the type name that ends before token i starts, or i.
func (e *editor) typeBefore(i int) int {
	start := i - 1
	if e.reads(i-2, "time", "zone") && e.at(i-3).Is("with", "without") {
		start = i - 4
	}
	if e.at(start).Is(")") {
		start = int(e.partner[start]) - 1
	}
	if !namesType.Has(e.at(start)) {
		return i
	}
	if e.at(start).Is("precision", "varying") {
		start--
	}
	if e.at(start - 1).Is(".") {
		start -= 2
	}
	return max(start, 0)
}
