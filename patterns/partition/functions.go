package partition

import (
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/schema"
)

// functionObstacles looks at the statements in function bodies, which the workload seldom shows.
func (s *series) functionObstacles(catalog *schema.Catalog) (found clauses) {
	functions := mentioning(catalog, s.table)
	if len(functions) == 0 {
		return nil
	}
	table := `\s+(?:\S+\.)?` + word(s.table.Name.Name)
	upsert := regexp.MustCompile(`(?is)\binsert\s+into` + table + `[^;]*\bon\s+conflict\s*(\([^)]*\))?`)
	update := regexp.MustCompile(`(?is)\bupdate` + table + `(?:\s+\w+){0,2}\s+set\s+(?:[^;]*?,\s*)?` + word(s.column.Name) + `\s*=`)
	only := regexp.MustCompile(`(?i)\b(?:from|join|update|truncate(?:\s+table)?)\s+only` + table)
	copies := regexp.MustCompile(`(?i)\bcopy` + table + `\s*(?:\([^)]*\)\s*)?to\b`)
	locates := regexp.MustCompile(`(?i)\b(?:from|update)` + table + `[^;]*\bctid\b`)
	returnsXmax := regexp.MustCompile(`(?i)\binsert\s+into` + table + `[^;]*\breturning\b[^;]*\bxm(?:ax|in)\b`)
	grouping := regexp.MustCompile(`(?i)\b(?:from|join)` + table + `(?:\s+(?:as\s+)?(\w+))?[^;]*?\bgroup\s+by\b([^;]*)`)
	namesTime := regexp.MustCompile(`(?i)[(,]\s*` + word(s.column.Name))
	widens := slices.ContainsFunc(s.table.Indexes, func(index *schema.Index) bool { return index.Unique && !index.HasKey(s.column.Name) })
	for _, function := range functions {
		conflicts := slices.ContainsFunc(upsert.FindAllStringSubmatch(function.Body, -1), func(match []string) bool { return !namesTime.MatchString(match[1]) })
		found.add(widens && conflicts, "function %s has ON CONFLICT on a key that would gain %s", function.Name, s.column.Name)
		found.add(update.MatchString(function.Body), "function %s updates %s", function.Name, s.column.Name)
		found.add(only.MatchString(function.Body), "function %s says ONLY, which would find no rows", function.Name)
		found.add(locates.MatchString(function.Body), "function %s uses ctid, which means something else across partitions", function.Name)
		found.add(returnsXmax.MatchString(function.Body), "function %s returns a system column, which an insert into a partitioned table cannot", function.Name)
		found.add(slices.ContainsFunc(grouping.FindAllStringSubmatch(function.Body, -1), func(match []string) bool { return s.groupsByKey(match[1], match[2]) }),
			"function %s groups by the primary key alone, which would gain %s", function.Name, s.column.Name)
		found.add(copies.MatchString(function.Body), "function %s copies the table out, which then takes COPY (SELECT ...) TO", function.Name)
	}
	return found
}

// groupsByKey reports whether the text after a GROUP BY names all of the primary key, and not the time column.
func (s *series) groupsByKey(alias, text string) bool {
	text, _, _ = strings.Cut(strings.ToLower(text), "order by")
	names := func(column string) bool {
		return regexp.MustCompile(`(?i)[\s(,](?:(?:` + word(alias) + `|` + word(s.table.Name.Name) + `)\.)?` + word(column)).MatchString(text)
	}
	key := s.table.PrimaryKey()
	return key != nil && !names(s.column.Name) && !slices.ContainsFunc(key.Columns, func(column string) bool { return !names(column) })
}

// word is the regular expression for an identifier, quoted or not.
func word(name string) string {
	return `(?:"` + regexp.QuoteMeta(strings.ReplaceAll(name, `"`, `""`)) + `"|` + regexp.QuoteMeta(name) + `\b)`
}

// mentioning returns the functions whose body may name the table.
func mentioning(catalog *schema.Catalog, table *schema.Table) []*schema.Function {
	name := strings.ToLower(table.Name.Name)
	return slices.DeleteFunc(slices.Clone(catalog.Functions), func(function *schema.Function) bool {
		return !strings.Contains(strings.ToLower(function.Body), name)
	})
}
