// Command advice scores the indexes that are written by default against a list of those worth merging.
//
//	go run ./bench/advice -schema PATHS -workload PATHS -labels FILE FOLDER
//
// Each line of the labels holds a table and its index's first key, or several that would do, separated by "|".
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"

	"schemagen/internal/config"
	"schemagen/internal/pipeline"
)

var firstKey = regexp.MustCompile(`^Index \S+ \(([^ ,()]+(?:\([^)]*\))?)`)

func main() {
	schema := flag.String("schema", "", "the schema's paths, comma-separated")
	workload := flag.String("workload", "", "the workload's paths, comma-separated")
	path := flag.String("labels", "", "the file that lists the indexes worth merging")
	flag.Parse()
	text, err := os.ReadFile(*path)
	if err != nil {
		log.Fatal(err)
	}
	var labels [][]string
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) == 2 {
			labels = append(labels, fields)
		}
	}
	plan, err := pipeline.Run(config.Config{
		Root: flag.Arg(0), Schema: strings.Split(*schema, ","), Workload: strings.Split(*workload, ","),
	})
	if err != nil {
		log.Fatal(err)
	}
	score(plan, labels)
}

// score lets each label match one index, so that a second one with the same first key counts against the plan.
func score(plan *pipeline.Plan, labels [][]string) {
	wanted, written := len(labels), 0
	for _, finding := range plan.Findings {
		key := firstKey.FindStringSubmatch(finding.Message)
		if key == nil || !finding.Writable() {
			continue
		}
		written++
		if i := slices.IndexFunc(labels, func(label []string) bool {
			return label[0] == finding.TableName.Name && slices.Contains(strings.Split(label[1], "|"), key[1])
		}); i >= 0 {
			labels = slices.Delete(labels, i, i+1)
		} else {
			fmt.Println("not worth merging:", finding.Message)
		}
	}
	for _, label := range labels {
		fmt.Println("not written:", label[0], label[1])
	}
	fmt.Printf("%d written, %d of them worth merging, of %d that are\n", written, wanted-len(labels), wanted)
}
