// Package report prints plans for people and for tools.
package report

import (
	"encoding/json"
	"io"

	"schemagen/internal/pipeline"
)

// JSON prints the whole plan.
func JSON(w io.Writer, plan *pipeline.Plan) error { return Encode(w, plan) }

// Encode prints a report as indented JSON.
func Encode[T any](w io.Writer, report T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}
