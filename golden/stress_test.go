package golden_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"text/template"

	"schemagen/analyzer/catalog"
	"schemagen/internal/config"
	"schemagen/internal/pipeline"
	"schemagen/patterns"
)

var (
	stressCases = flag.Int("stress", 20, "how many generated cases TestStress runs")
	stressKeep  = flag.String("stress-keep", "", "folder to leave the generated cases in")
)

// shapes are the templates in testdata/stress. Each writes tables and queries that some patterns answer.
var shapes = []string{"orders", "readings", "events", "tags", "search", "remote"}

// TestStress checks the promises on generated cases. A subtest's name is its seed.
func TestStress(t *testing.T) {
	for seed := range *stressCases {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			in, cfg := generatedCase(t, seed)
			if plan := must(in.Plan(cfg))(t); len(plan.Skipped) > 0 {
				t.Errorf("valid input was not understood: %v", plan.Skipped)
			}
			checkPromises(t, in, cfg, nil)
		})
	}
}

func TestStressFiresEveryPattern(t *testing.T) {
	fired := map[string]bool{}
	for seed := range 10 * len(shapes) {
		in, cfg := generatedCase(t, seed)
		for _, finding := range must(in.Plan(cfg))(t).Findings {
			fired[finding.Pattern] = fired[finding.Pattern] || len(finding.Steps) > 0
		}
	}
	for _, pattern := range patterns.All {
		if !fired[pattern.ID] {
			t.Errorf("no generated case gets steps from %s", pattern.ID)
		}
	}
}

func generatedCase(t *testing.T, seed int) (*pipeline.Inputs, config.Config) {
	dir := t.TempDir()
	if *stressKeep != "" {
		dir = filepath.Join(*stressKeep, strconv.Itoa(seed))
		check(t, os.MkdirAll(dir, 0o755))
	}
	g := &generator{
		random: rand.New(rand.NewPCG(uint64(seed), 0)), names: map[string]string{}, taken: map[string]bool{},
	}
	g.hostility = []float64{0, 0.3, 1}[g.random.IntN(3)]
	all := must(template.New("").Funcs(g.functions()).ParseGlob("testdata/stress/*.tmpl"))(t)
	chosen := []string{"common", shapes[seed%len(shapes)]}
	if other := g.pick(shapes...); other != chosen[1] && g.random.IntN(4) == 0 {
		chosen = append(chosen, other)
	}
	files := map[string]string{}
	for _, part := range []string{"schema", "workload"} {
		var text strings.Builder
		for _, shape := range chosen {
			check(t, all.ExecuteTemplate(&text, shape+" "+part, nil))
		}
		files[part+".sql"] = text.String()
	}
	if g.random.IntN(6) == 0 {
		files[config.FileName] = "dialect: " + pipeline.Yugabyte
		// YugabyteDB refuses storage parameters, so no index there has any.
		files["schema.sql"] = strings.ReplaceAll(files["schema.sql"], " WITH (fillfactor = 70)", "")
	}
	if index := g.names["idle_index"]; index != "" && g.random.IntN(2) == 0 {
		files["stats.json"] = g.idleIndex(index)
	}
	for name, text := range files {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	cfg := must(config.LoadCase(dir))(t)
	return must(pipeline.Load(cfg))(t), cfg
}

var (
	hostileParts = []string{
		`"`, `'`, `$$`, `$body1$`, `%`, `%s`, `%I`, `;`, "\n", `*/`, `/*`, `--`, `<b>`, `\`, `|`, "`", `${x}`, `{{.}}`,
		`:x`, `?`, `@x`, `$1`,
		` `, `.`, `,`, `(`, "É", "名前", "X", "-- +goose Down", `'); DROP TABLE t; --`,
	}
	// takenWords are keywords, and names that generated SQL is likely to use itself.
	takenWords = []string{
		"order", "user", "select", "table", "new", "old", "found", "excluded", "t", "s", "n", "segment", "tags", "bits",
		"result",
		"version", "bound", "parent", "latest", "key", "value", "count", "now",
	}
)

// generator makes the choices that the templates ask for. It gives the same answer for the same name.
type generator struct {
	random    *rand.Rand
	hostility float64
	names     map[string]string
	taken     map[string]bool
}

func (g *generator) functions() template.FuncMap {
	return template.FuncMap{
		"pick":   g.pick,
		"maybe":  func() bool { return g.random.IntN(2) == 0 },
		"rarely": func() bool { return g.random.IntN(5) == 0 },
		"n":      g.name,
		"table":  func(name string) string { return g.once("schema", "public", g.name("app")) + "." + g.name(name) },
		"once":   g.once,
		"list":   func(items ...string) []string { return items },
		"label":  func(name string) string { return strings.ReplaceAll(g.disguise(name), "\n", " ") },
	}
}

// idleIndex returns captured statistics in which nothing has scanned an index of the orders.
func (g *generator) idleIndex(index string) string {
	text := func(identifier string) []byte {
		encoded, _ := json.Marshal(catalog.ParseName(identifier).Name)
		return encoded
	}
	return fmt.Sprintf(`{"tables": [{"schema": %s, "name": %s, "rows": 1e6, "activity": {"days": 90, "inserts": 1e5},
		"indexes": {%s: {"bytes": 90000000, "scans": 0}}}]}`, text(g.names["?schema"]), text(g.name("orders")),
		text(index))
}

func (g *generator) pick(choices ...string) string { return choices[g.random.IntN(len(choices))] }

// once picks the first time that it is asked a question, and keeps to that answer.
func (g *generator) once(question string, choices ...string) string {
	if _, asked := g.names["?"+question]; !asked {
		g.names["?"+question] = g.pick(choices...)
	}
	return g.names["?"+question]
}

// name returns the quoted identifier that stands for a plain name.
func (g *generator) name(plain string) string {
	for g.names[plain] == "" {
		if name := g.disguise(plain); !g.taken[name] {
			g.taken[name], g.names[plain] = true, `"`+strings.ReplaceAll(name, `"`, `""`)+`"`
		}
	}
	return g.names[plain]
}

func (g *generator) disguise(plain string) string {
	if g.random.Float64() >= g.hostility {
		return plain
	}
	switch g.random.IntN(6) {
	case 0:
		return g.pick(takenWords...)
	case 1:
		return strings.Repeat("é", (63-len(plain))/2) + plain
	}
	return g.pick(hostileParts...) + plain + g.pick(hostileParts...)
}
