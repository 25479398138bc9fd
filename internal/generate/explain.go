package generate

import (
	"fmt"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"schemagen/internal/pipeline"
	"schemagen/patterns/pattern"
	"schemagen/templates"
)

const (
	labelWidth   = 10
	textWidth    = 86
	shownQueries = 25
	signature    = "Written by schemagen for finding "
)

// Header explains a finding above its SQL: the queries it serves, why, its cost and its hazards.
// Each line is safe to put after "-- " under any runner.
func Header(f pipeline.Finding) []string {
	h := header{templates.Comment(f.Message), templates.Comment(signature + f.ID + "."), ""}
	h.field("Serves", served(f.Queries))
	h.prose("Why", f.Reason)
	h.prose("Cost", f.Cost)
	for _, hazard := range f.Hazards {
		h.prose("Hazard", string(hazard)+": "+pattern.Risks[hazard])
	}
	for _, query := range f.Queries {
		if query.Rewrite != "" {
			lines := strings.Split(strings.TrimSuffix(query.Rewrite, ";"), "\n")
			h.field("Rewrite", append([]string{"To gain, change the query at " + query.Position.String() + " to:"}, lines...))
		}
	}
	return h
}

// FindingOf returns the id of the finding that a migration was written for, or "".
func FindingOf(migration string) string {
	_, rest, _ := strings.Cut(migration, "-- "+signature)
	id, _, _ := strings.Cut(rest, ".")
	return id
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
