package present

import (
	_ "embed"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"schemagen/internal/verify"
)

//go:embed page.html
var pageSource string

// chart places times on a logarithmic axis of whole decades, since they span several.
type chart struct {
	Rows      []verify.Measurement
	low, high float64
}

type tick struct {
	Label   string
	Percent float64
}

func newChart(report *verify.Report) chart {
	c := chart{Rows: slices.Clone(report.Slower), low: math.Inf(1), high: math.Inf(-1)}
	for _, proof := range worstFirst(report) {
		for _, m := range proof.Measurements {
			if !slices.ContainsFunc(c.Rows, func(row verify.Measurement) bool {
				return row.Position == m.Position && row.Rewritten == m.Rewritten
			}) {
				c.Rows = append(c.Rows, m)
			}
		}
	}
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
func HTML(w io.Writer, report *verify.Report) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"tally": tally, "setting": setting, "worstFirst": worstFirst, "chart": newChart, "price": price,
		"name": queryName, "duration": duration, "speedUp": speedUp, "work": work, "status": status,
		"noteLists": noteLists,
		"class":     func(verdict verify.Verdict) string { return strings.ReplaceAll(string(verdict), " ", "-") },
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	return page.Execute(w, report)
}
