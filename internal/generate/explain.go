package generate

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"schemagen/internal/pipeline"
	"schemagen/internal/runner/pack"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	labelWidth   = 10
	textWidth    = 86
	shownQueries = 25
)

// Header explains a finding above its SQL: the queries it serves, why, its cost and its hazards.
// Each line is safe to put after "-- " under any runner.
func Header(f pipeline.Finding) []string {
	h := header{templates.Comment(f.Message), templates.Comment(pack.Signature + f.ID + "."), ""}
	h.field("Serves", served(f.Queries))
	h.prose("Why", f.Reason)
	h.prose("Cost", f.Cost)
	for _, hazard := range f.Hazards {
		h.prose("Hazard", string(hazard)+": "+pattern.Risks[hazard])
	}
	for _, query := range f.Queries {
		if rewrite := cmp.Or(query.Rewrite, query.SharedRewrite); rewrite != "" {
			lines := strings.Split(strings.TrimSuffix(rewrite, ";"), "\n")
			h.field("Rewrite",
				append([]string{"To gain, change the query at " + query.Position.String() + " to:"}, lines...))
		}
	}
	return h
}

var signature = regexp.MustCompile(`^\s*(?:--|#|//) ` + pack.Signature + `([^.]+)\.`)

// Findings gives, for each line of a migration, the id of the finding that it was written for, or "".
// The first line has the index 1.
func Findings(migration string) []string {
	ids := []string{""}
	for line := range strings.Lines(migration) {
		id := ids[len(ids)-1]
		if match := signature.FindStringSubmatch(line); match != nil {
			id = match[1]
		}
		ids = append(ids, id)
	}
	return ids
}

type header []string

func (h *header) prose(label, text string) {
	if text != "" {
		h.field(label, strings.Split(wordwrap.WrapString(templates.Comment(text), textWidth), "\n"))
	}
}

func (h *header) field(label string, lines []string) {
	label += ":"
	for _, line := range lines {
		*h = append(*h, strings.TrimRight(fmt.Sprintf("%-*s%s", labelWidth, label, templates.Comment(line)), " "))
		label = ""
	}
}

func served(queries []pipeline.Query) []string {
	var lines []string
	for _, query := range queries[:min(shownQueries, len(queries))] {
		lines = append(lines, query.String())
	}
	if len(queries) > len(lines) {
		lines = append(lines, fmt.Sprintf("and %d more", len(queries)-len(lines)))
	}
	return lines
}
