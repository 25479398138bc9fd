// Package report prints plans for people and for tools.
package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"schemagen/internal/parallel"
	"schemagen/internal/pipeline"
)

// JSON prints the whole plan. Each finding is encoded by itself, since an encoder holds several copies of all that it
// prints.
func JSON(w io.Writer, plan *pipeline.Plan) error {
	frame := *plan
	frame.Findings = []pipeline.Finding{}
	text, err := indented(frame, "")
	if err != nil {
		return err
	}
	findings, err := parallel.Try(plan.Findings, func(finding pipeline.Finding) (string, error) {
		return indented(finding, "    ")
	})
	if err != nil {
		return err
	}
	head, tail, _ := strings.Cut(text, "[]")
	out := bufio.NewWriter(w)
	fmt.Fprint(out, head, "[")
	for i, finding := range findings {
		after := ","
		if i == len(findings)-1 {
			after = "\n  "
		}
		fmt.Fprint(out, "\n    ", finding, after)
	}
	fmt.Fprint(out, "]", tail, "\n")
	return out.Flush()
}

// Encode prints a report as indented JSON.
func Encode[T any](w io.Writer, report T) error {
	text, err := indented(report, "")
	if err == nil {
		_, err = fmt.Fprintln(w, text)
	}
	return err
}

func indented[T any](value T, margin string) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent(margin, "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}
