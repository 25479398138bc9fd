package present

import (
	"embed"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"schemagen/internal/tune"
	"schemagen/internal/verify"
)

//go:embed pages/*.html
var pages embed.FS

// chart places times on a logarithmic axis of whole decades, since they span several.
type chart struct {
	Rows      []verify.Measurement
	low, high float64
}

type tick struct {
	Label   string
	Percent float64
}

// charted returns each measured query of a report once.
func charted(report *verify.Report) []verify.Measurement {
	rows := slices.Clone(report.Slower)
	for _, proof := range worstFirst(report) {
		for _, m := range proof.Measurements {
			if !slices.ContainsFunc(rows, func(row verify.Measurement) bool {
				return row.Position == m.Position && row.Rewritten == m.Rewritten
			}) {
				rows = append(rows, m)
			}
		}
	}
	return rows
}

func newChart(rows []verify.Measurement) chart {
	c := chart{Rows: rows, low: math.Inf(1), high: math.Inf(-1)}
	for _, m := range c.Rows {
		c.low = min(c.low, math.Floor(decades(min(m.Before.MS, m.After.MS))))
		c.high = max(c.high, math.Floor(decades(max(m.Before.MS, m.After.MS)))+1)
	}
	return c
}

func decades(ms float64) float64 { return math.Log10(max(ms, 0.001)) }

// At is how far along the axis a time lies, in percent.
func (c chart) At(ms float64) float64 {
	return math.Round(1000*(decades(ms)-c.low)/(c.high-c.low)) / 10
}

// Ticks marks each power of ten.
func (c chart) Ticks() []tick {
	var ticks []tick
	for power := c.low; power <= c.high; power++ {
		ms := math.Pow(10, power)
		ticks = append(ticks, tick{rounded(ms) + " ms", c.At(ms)})
	}
	return ticks
}

// HTML prints one page that needs no other file and runs no script.
func HTML(w io.Writer, report *verify.Report) error { return writePage(w, "verify.html", report) }

// TuneHTML is HTML for the result of a search.
func TuneHTML(w io.Writer, report *tune.Report) error { return writePage(w, "tune.html", report) }

func writePage[T any](w io.Writer, name string, report T) error {
	page, err := template.New(name).Funcs(template.FuncMap{
		"tally": tally, "setting": setting, "worstFirst": worstFirst, "chart": newChart, "charted": charted,
		"price": price, "name": queryName, "duration": duration, "speedUp": speedUp, "work": work, "status": status,
		"noteLists": noteLists, "gain": gain, "searched": searched, "size": sizeOf, "changed": changed,
		"class": func(verdict verify.Verdict) string { return strings.ReplaceAll(string(verdict), " ", "-") },
	}).ParseFS(pages, "pages/parts.html", "pages/"+name)
	if err != nil {
		return err
	}
	return page.Execute(w, report)
}
