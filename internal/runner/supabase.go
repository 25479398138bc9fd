package runner

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"schemagen/analyzer/sqltext"
)

// Platform is the path of the DDL that stands in for what Supabase makes before the first migration.
const Platform = "(supabase)"

var (
	//go:embed supabase/auth.sql
	supabaseAuth string
	//go:embed supabase/storage.sql
	supabaseStorage string
)

// standIns returns the parts of Supabase that the files use and do not define. Outside Supabase's
// own folder, as in a dump, only a call of auth.uid() shows that they are meant.
func standIns(files []sqltext.File, inSupabaseFolder bool) []sqltext.File {
	callsUID := func(file sqltext.File) bool {
		return strings.Contains(file.Text, "auth.uid()") || strings.Contains(file.Text, `"auth"."uid"()`)
	}
	if !inSupabaseFolder && !slices.ContainsFunc(files, callsUID) {
		return nil
	}
	matches := func(pattern string) bool {
		compiled := regexp.MustCompile(`(?i)` + pattern)
		return slices.ContainsFunc(files, func(file sqltext.File) bool { return compiled.MatchString(file.Text) })
	}
	text := ""
	for _, part := range []struct{ objects, ddl string }{
		{`"?\bauth"?\."?(?:users|uid|jwt|role|email)\b`, supabaseAuth},
		{`"?\bstorage"?\."?(?:objects|buckets)\b`, supabaseStorage},
	} {
		const create = `create\s+(?:or\s+replace\s+)?(?:table|function)\s+(?:if\s+not\s+exists\s+)?`
		if matches(part.objects) && !matches(create+part.objects) {
			text += part.ddl
		}
	}
	if text == "" {
		return nil
	}
	return []sqltext.File{{Path: Platform, Text: text}}
}
