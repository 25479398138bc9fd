// Package docs embeds the patterns' pages, so that the command line and the manual say the same.
package docs

import "embed"

//go:embed patterns/*.md
var pages embed.FS

// Pattern returns a pattern's page, in Markdown.
func Pattern(id string) (string, error) {
	page, err := pages.ReadFile("patterns/" + id + ".md")
	return string(page), err
}
