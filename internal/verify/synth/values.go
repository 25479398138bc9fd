package synth

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"schemagen/analyzer/catalog"
	"schemagen/internal/verify/measure"
)

// family groups the types whose values are made alike.
type family int

const (
	others family = iota
	numbers
	texts
	uuids
	times
	documents
)

var families = map[string]family{
	"int2": numbers, "int4": numbers, "int8": numbers, "numeric": numbers, "float4": numbers, "float8": numbers,
	"oid":  numbers,
	"text": texts, "varchar": texts, "bpchar": texts, "char": texts, "name": texts, "citext": texts,
	"uuid": uuids, "timestamp": times, "timestamptz": times, "date": times, "json": documents, "jsonb": documents,
}

func familyOf(of catalog.Type) family { return families[of.Base] }

// jsonPath is a chain of keys, with the values that the workload expects at its end.
type jsonPath struct{ keys, constants []string }

// value returns the value with a given number. Columns of one type agree on it, so that they join.
func (c *column) value(key int, at place) string {
	switch c.family {
	case numbers:
		return c.number(key)
	case texts:
		return c.text(key)
	case uuids:
		return uuidOf(key)
	case times:
		return timestamp(c.time(at))
	case documents:
		return c.document(at)
	}
	return c.uncommon(key, at)
}

func (c *column) number(key int) string {
	value, high := float64(key), c.high
	if c.reach > 0 && !c.serial && !c.looked && !c.grouped {
		high = min(high, c.reach)
		value *= max(1, (high-c.low)/float64(c.distinct))
	}
	if !c.serial || c.high < 1<<15 {
		value = float64(int64(value) % max(1, int64(high-c.low)+1))
	}
	return strconv.FormatInt(int64(c.low+value), 10)
}

// generator gives the same numbers for the same key.
func generator(key int) *rand.Rand { return rand.New(rand.NewPCG(uint64(key), 0x5eed)) }

func word(random *rand.Rand, length int) string {
	letters := make([]byte, length)
	for i := range letters {
		letters[i] = 'a' + byte(random.IntN(26))
	}
	return string(letters)
}

func (c *column) text(key int) string {
	random := generator(key)
	if c.pattern != "" {
		if expression, err := syntax.Parse(c.pattern, syntax.Perl); err == nil {
			text := matching(expression, random)
			return text[:min(len(text), c.longest)]
		}
	}
	text := word(random, 12)
	for c.words && len(text) < 36 || len(text) < c.width {
		text += " " + word(generator(random.IntN(20_000)), 7)
	}
	if c.width > 0 {
		text = text[:min(len(text), max(c.width, 8))]
	}
	return text[:max(0, min(len(text), c.longest))]
}

// matching returns a text that a regular expression accepts, in plain letters where it has the choice.
func matching(expression *syntax.Regexp, random *rand.Rand) string {
	repeat := func(times int) string {
		var text strings.Builder
		for range times {
			for _, part := range expression.Sub {
				text.WriteString(matching(part, random))
			}
		}
		return text.String()
	}
	switch expression.Op {
	case syntax.OpLiteral:
		return string(expression.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return word(random, 1)
	case syntax.OpCharClass:
		return member(expression.Rune, random)
	case syntax.OpAlternate:
		return matching(expression.Sub[random.IntN(len(expression.Sub))], random)
	case syntax.OpStar, syntax.OpPlus:
		return repeat(6)
	case syntax.OpRepeat:
		return repeat(max(expression.Min, min(expression.Max, 6)))
	}
	return repeat(1)
}

// member picks from a class, which is a list of first and last characters.
func member(class []rune, random *rand.Rand) string {
	const plain = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for _, i := range random.Perm(len(plain)) {
		for span := range slices.Chunk(class, 2) {
			if letter := rune(plain[i]); span[0] <= letter && letter <= span[1] {
				return string(letter)
			}
		}
	}
	return string(class[:min(1, len(class))])
}

func uuidOf(key int) string {
	var id uuid.UUID
	random := generator(key)
	binary.BigEndian.PutUint64(id[:], random.Uint64())
	binary.BigEndian.PutUint64(id[8:], random.Uint64())
	return id.String()
}

// time grows with the rows. Within a row it grows with the columns, as start and end times do.
func (c *column) time(at place) time.Time {
	share := float64(at.row) + float64(c.position+at.random.IntN(2))/256
	if c.unordered {
		share = at.random.Float64() * float64(at.rows)
	}
	return c.from.Add(time.Duration(float64(c.to.Sub(c.from)) * share / float64(at.rows)))
}

func timestamp(moment time.Time) string { return moment.UTC().Format("2006-01-02 15:04:05.000+00") }

func jsonString(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func (c *column) document(at place) string {
	leaf := func(constants []string) string {
		if len(constants) > 0 && at.random.Float64() < unusualShare {
			return jsonString(constants[at.random.IntN(len(constants))])
		}
		// A number can be read as text, and survives a cast.
		return strconv.Itoa(at.random.IntN(max(4, at.rows/20)))
	}
	members := []string{`"ref": ` + leaf(nil), jsonString(word(generator(at.random.IntN(500)), 6)) + ": true"}
	for _, path := range c.paths {
		member := jsonString(path.keys[len(path.keys)-1]) + ": " + leaf(path.constants)
		for _, key := range slices.Backward(path.keys[:len(path.keys)-1]) {
			member = jsonString(key) + ": {" + member + "}"
		}
		members = append(members, member)
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func (c *column) array(at place) string {
	var elements []string
	for range 1 + at.random.IntN(4) {
		if c.choices != nil {
			add(&elements, c.choices[at.random.IntN(len(c.choices))])
		} else {
			add(&elements, c.named(at.random.IntN(c.vocabulary), at))
		}
	}
	return arrayOf(elements)
}

var elementEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func arrayOf(elements []string) string {
	quoted := make([]string, len(elements))
	for i, element := range elements {
		if quoted[i] = "NULL"; element != measure.Null {
			quoted[i] = `"` + elementEscapes.Replace(element) + `"`
		}
	}
	return "{" + strings.Join(quoted, ",") + "}"
}

// uncommon returns a value of a less usual type, or null where it knows none.
func (c *column) uncommon(key int, at place) string {
	size := func(otherwise int) int { return append(slices.Clone(c.Type.Modifiers), otherwise)[0] }
	switch c.Type.Base {
	case "bytea", "ltree", "tsquery", "xml":
		return word(generator(key), 16)
	case "tsvector":
		return word(generator(key), 12) + " " + word(generator(at.random.IntN(20_000)), 7)
	case "money", "interval", "xid8":
		return strconv.Itoa(key + 1)
	case "time", "timetz":
		return time.Unix(int64(key), 0).UTC().Format(time.TimeOnly)
	case "inet", "cidr":
		return fmt.Sprintf("10.%d.%d.%d", byte(key>>16), byte(key>>8), byte(key))
	case "macaddr":
		return fmt.Sprintf("02%010x", key)
	case "point":
		return fmt.Sprintf("(%d,%d)", key%180, key/180%90)
	case "geometry", "geography":
		return fmt.Sprintf("POINT(%d %d)", key%180, key/180%90)
	case "hstore":
		return fmt.Sprintf("ref=>%d", key)
	case "int4range", "int8range", "numrange":
		return fmt.Sprintf("[%d,%d)", at.row, at.row+1)
	case "tsrange", "tstzrange", "daterange":
		start := c.time(at)
		return fmt.Sprintf("[%q,%q]", timestamp(start), timestamp(start.Add(time.Second)))
	case "vector":
		return "[" + strings.Repeat("1,", size(3)-1) + strconv.Itoa(key) + "]"
	case "bit", "varbit":
		return c.bits(at)
	}
	if defined := c.Type.Defined; defined != nil && defined.Kind == "range" {
		return "empty"
	}
	return measure.Null
}
