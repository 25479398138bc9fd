package pattern

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"schemagen/analyzer/access"
	"schemagen/analyzer/catalog"
)

const (
	// MaxIndexRowBytes is the most that one B-tree row can hold. A GIN entry has nearly the same limit.
	MaxIndexRowBytes = 2704
	// wideMeanBytes is the mean width from which a column's longest values may exceed that.
	wideMeanBytes = 128
	// safeDocumentBytes is a size of text whose tsvector always stays under the limit of 1 MB.
	safeDocumentBytes = 200_000
	bytesPerChar      = 4
)

var (
	// longWords are the words in a column's name that suggest a URL, a path or free text.
	longWords = strings.Fields(`url uri href link referrer referer redirect callback endpoint webhook website homepage
		page src path filepath pathname location permalink target destination agent useragent ua header cookie query
		querystring param parameter arg argument search term body content text html markdown xml json yaml sql payload
		data blob raw value document description desc detail summary abstract excerpt snippet note comment remark
		message msg subject caption bio biography about reason explanation feedback review question answer reply prompt
		completion request response input output result error exception trace stacktrace backtrace traceback stack log
		statement command script expression transcript post tweet quote metadata info context certificate cert pem jwt`)
	// shortWords end the name of a column that holds a short label, as in url_hash, message_id or page_title.
	shortWords = strings.Fields(`id uuid guid key code hash digest checksum md5 sha sha1 sha256 fingerprint slug email
		token type kind class category status state level name title label tag number version format language locale
		host domain method`)
	nameWord = regexp.MustCompile(`\p{Lu}?[\p{Ll}\d]+|\p{Lu}[\p{Lu}\d]*`)
	// shortResult matches an expression, in canonical SQL, whose result is short whatever it is given.
	shortResult = regexp.MustCompile(`^(md5|sha\d+|jsonb_typeof|host)\([^|]*\)$|` +
		`^(left|right)\([^|]*, [1-5]?\d?\d\)$|^substr(ing)?\([^|]*, \d+, [1-5]?\d?\d\)$`)
	lengthCall = regexp.MustCompile(`^(char_|character_|octet_)?length\([^(]*\)$`)
)

// WhyColumnMayBeLong says why a column's values may be too long for a B-tree key, or returns "" if they are not
// expected to be. An index with such a key refuses writes that the table accepted before.
func (in *Input) WhyColumnMayBeLong(table *catalog.Table, name string) string {
	column := table.Column(name)
	if column == nil || !in.LimitsIndexRowSize() || in.maxColumnBytes(table, column) <= MaxIndexRowBytes ||
		isKeyAlready(table, name) {
		return ""
	}
	typ := &column.Type
	switch width := in.Stats[table.Name].Columns[name].Width; {
	case width >= wideMeanBytes:
		return fmt.Sprintf("%s holds %d bytes on average", name, width)
	case holdsManyValues(typ):
		return name + " is of type " + typ.SQL + ", which has no size limit"
	case !holdsString(typ):
		return ""
	case len(typ.Modifiers) > 0 && typ.Modifiers[0] >= MaxIndexRowBytes/2:
		return fmt.Sprintf("%s is declared to hold %d characters", name, typ.Modifiers[0])
	case suggestsLongText(name):
		return "the name of " + name + " suggests a URL or free text"
	case column.Generated != nil:
		source := access.KeyOperand(table, catalog.IndexKey{Expr: column.Generated})
		// The server refuses one generated column inside another, and following them might never end.
		generated := func(c *catalog.Column) bool {
			return c.Generated != nil && slices.Contains(source.Columns, c.Name)
		}
		if !slices.ContainsFunc(table.Columns, generated) {
			return in.WhyKeyMayBeLong(table, source)
		}
	}
	return ""
}

// WhyKeyMayBeLong is WhyColumnMayBeLong for a column or an expression.
func (in *Input) WhyKeyMayBeLong(table *catalog.Table, key access.Operand) string {
	if key.Column != "" {
		return in.WhyColumnMayBeLong(table, key.Column)
	}
	typ := key.Type()
	if MaxBytes(typ) <= MaxIndexRowBytes || typ.Base == "numeric" || shortResult.MatchString(key.Expression) {
		return ""
	}
	for _, name := range key.Columns {
		if why := in.WhyColumnMayBeLong(table, name); why != "" {
			return why
		}
	}
	return ""
}

// WhyElementsMayBeLong says why one element of an array, or one key or value of an hstore, may be too long
// for a GIN entry or a B-tree key. It returns "" for other types, and where the type limits their size.
func (in *Input) WhyElementsMayBeLong(typ *catalog.Type) string {
	element := *typ
	element.Array = false
	unlimited := typ.Array && (holdsString(&element) || holdsManyValues(&element)) &&
		MaxBytes(&element) > MaxIndexRowBytes
	if in.LimitsIndexRowSize() && (unlimited || typ.Base == "hstore") {
		return "the type " + typ.SQL + " does not limit the length of its elements"
	}
	return ""
}

// WhyDocumentMayBeLong says why an expression such as to_tsvector('english', body) may exceed the 1 MB
// that a tsvector can hold, or returns "".
func (in *Input) WhyDocumentMayBeLong(table *catalog.Table, document access.Operand) string {
	for _, name := range document.Columns {
		column := table.Column(name)
		if column != nil && column.Type.Base != "tsvector" && in.maxColumnBytes(table, column) > safeDocumentBytes &&
			(holdsManyValues(&column.Type) || !endsInShortWord(wordsOf(name))) {
			return name + " has no length limit"
		}
	}
	return ""
}

func holdsString(typ *catalog.Type) bool {
	return slices.Contains([]string{"text", "varchar", "bpchar", "citext", "bytea"}, typ.Base)
}

func holdsManyValues(typ *catalog.Type) bool {
	return typ.Array || slices.Contains([]string{"json", "jsonb", "hstore", "xml", "tsvector"}, typ.Base)
}

// wordsOf splits a name in snake case or camel case, and drops the s of plurals.
func wordsOf(name string) []string {
	words := nameWord.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
		if singular := strings.TrimSuffix(words[i], "s"); slices.Contains(longWords, singular) {
			words[i] = singular
		}
	}
	return words
}

func endsInShortWord(words []string) bool {
	return len(words) > 0 && slices.Contains(shortWords, words[len(words)-1])
}

func suggestsLongText(name string) bool {
	words := wordsOf(name)
	// Names such as "imageurl" have no word breaks.
	isLong := func(word string) bool { return slices.Contains(longWords, word) || strings.HasSuffix(word, "url") }
	return !endsInShortWord(words) && slices.ContainsFunc(words, isLong)
}

// isKeyAlready reports whether a B-tree or a foreign key already refuses long values in the column.
func isKeyAlready(table *catalog.Table, column string) bool {
	indexes := func(index *catalog.Index) bool {
		return index.Method == "btree" && index.Predicate == nil && !index.Invalid &&
			slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool { return key.Column == column })
	}
	refers := func(c *catalog.Constraint) bool {
		return c.Kind == catalog.ForeignKey && slices.Contains(c.Columns, column)
	}
	return slices.ContainsFunc(table.Indexes, indexes) || slices.ContainsFunc(table.Constraints, refers)
}

// maxColumnBytes is MaxBytes, lowered by CHECK constraints that list the column's values or limit their length.
func (in *Input) maxColumnBytes(table *catalog.Table, column *catalog.Column) int {
	limit := MaxBytes(&column.Type)
	for _, constraint := range table.Constraints {
		if constraint.Kind != catalog.Check || constraint.NotValid ||
			!slices.Contains(constraint.Columns, column.Name) {
			continue
		}
		for _, condition := range in.Filters.Of(table, constraint.Check) {
			limit = min(limit, checkedBytes(condition, column.Name))
		}
	}
	return limit
}

// checkedBytes is the most that a column can hold under one condition of a CHECK.
func checkedBytes(c access.Condition, column string) int {
	if c.Predicate == "" || len(c.Values) == 0 || !slices.Equal(c.Operand.Columns, []string{column}) {
		return UnboundedBytes
	}
	if c.Operand.Column != "" && (c.Test == access.In || c.Test == access.Equal) {
		return len(c.Predicate)
	}
	length, err := strconv.Atoi(c.Values[0].Text)
	limits := c.Test == access.Equal || c.Test == access.Range && c.Operator[0] == '<'
	switch {
	case err != nil || !limits || !lengthCall.MatchString(c.Operand.Expression):
		return UnboundedBytes
	case strings.HasPrefix(c.Operand.Expression, "octet_"):
		return length
	}
	return length * bytesPerChar
}
