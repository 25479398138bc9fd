// Command speed times schemagen beside sqlc, and on generated inputs of two sizes.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/tabwriter"
)

// bench is one run: the binary under test, a scratch folder, and the table of results.
type bench struct {
	schemagen, scratch string
	table              *tabwriter.Writer
}

func main() {
	apps := flag.String("apps", "", "`folder` that holds checkouts named minder and hatchet (default: leave them out)")
	sqlc := flag.String("sqlc", "sqlc", "the sqlc `binary`")
	binary := flag.String("schemagen", "", "the schemagen `binary` (default: build this checkout)")
	parts := flag.String("parts", "apps,growth", "what to time, of apps, growth, log and commands")
	shape := flag.String("shape", "", "the one `name` under shapes/ whose growth to time (default: all)")
	rounds := flag.Int("rounds", 3, "how often to run each generated input")
	logMB := flag.Int("log-mb", 1024, "size of the log")
	keep := flag.String("keep", "", "write the generated inputs into this `folder` and keep them")
	flag.Parse()

	b := &bench{schemagen: *binary, scratch: *keep, table: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	steps := map[string]func() error{
		"apps":     func() error { return b.apps(*apps, *sqlc) },
		"growth":   func() error { return b.growth(*shape, *rounds) },
		"log":      func() error { return b.log(*logMB) },
		"commands": b.commands,
	}
	var chosen []func() error
	for part := range strings.SplitSeq(*parts, ",") {
		if steps[part] == nil {
			log.Fatalf("unknown part %q", part)
		}
		chosen = append(chosen, steps[part])
	}
	if err := b.run(chosen); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(steps []func() error) error {
	temporary, err := os.MkdirTemp("", "schemagen-speed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temporary)
	if b.scratch == "" {
		b.scratch = temporary
	}
	if b.schemagen == "" {
		b.schemagen = filepath.Join(temporary, "schemagen")
		build := exec.Command("go", "build", "-o", b.schemagen, "schemagen/cmd/schemagen")
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("go build: %w\n%s", err, out)
		}
	}
	defer b.table.Flush()
	fmt.Fprintln(b.table, "input\tschemagen\tmemory\tagainst\tits time\tratio\tratio of CPU time")
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
