package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"schemagen/internal/verify/measure"
)

// question is one cell of the tables: some tags, combined one way.
type question struct {
	name         string
	size         int
	allOf, anyOf string
}

// questions draws each cell's tags at random. "both" is all of one half or any of the other, and at least one of each.
func questions() []question {
	random := rand.New(rand.NewPCG(1, 1))
	list := func(drawn []int) string {
		var names []string
		for _, n := range drawn {
			names = append(names, strconv.Itoa(n+1))
		}
		return "{" + strings.Join(names, ",") + "}"
	}
	var all []question
	for _, size := range []int{1, 10, 50, 100} {
		drawn, half := random.Perm(tags), max(1, size/2)
		all = append(all,
			question{"AND", size, list(drawn[:size]), measure.Null},
			question{"OR", size, measure.Null, list(drawn[:size])},
			question{"both", size, list(drawn[:half]), list(drawn[half : 2*half])})
	}
	return all
}

// arguments are those of the question's query in workload.sql.
func (q question) arguments() []string {
	return slices.DeleteFunc([]string{q.allOf, q.anyOf}, func(list string) bool { return list == measure.Null })
}

// race times queries that must agree. They take turns, so that a slow moment of the machine
// hits them alike, and each drops out once it has had its budget.
func (b *bench) race(queries ...measure.Query) ([]float64, error) {
	const budget, rounds = 750 * time.Millisecond, 15
	runs, spent := make([][]float64, len(queries)), make([]time.Duration, len(queries))
	var answer string
	for range rounds {
		for i, query := range queries {
			if spent[i] > budget {
				continue
			}
			began := time.Now()
			rows, err := query.Exec(b.ctx, b.conn)
			if err != nil {
				return nil, err
			}
			took := time.Since(began)
			runs[i], spent[i] = append(runs[i], took.Seconds()*1000), spent[i]+took
			if i == 0 {
				answer = rows.Values[0][0]
			} else if rows.Values[0][0] != answer {
				return nil, fmt.Errorf("%s gives %s, not %s", query.SQL, rows.Values[0][0], answer)
			}
		}
	}
	medians := make([]float64, len(queries))
	for i, times := range runs {
		slices.Sort(times)
		medians[i] = times[(len(times)-1)/2]
	}
	return medians, nil
}

// table races each question's queries, and prints how much faster than the first the others are.
func (b *bench) table(sides []string, queries func(question) []measure.Query) error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	defer out.Flush()
	fmt.Fprintf(out, "tags\t\t%s ms\t%s ms\t\t\n", sides[0], strings.Join(sides[1:], " ms\t\t"))
	ratios := make([][]float64, len(sides)-1)
	for _, q := range questions() {
		ms, err := b.race(queries(q)...)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%d\t%s\t%.1f\t", q.size, q.name, ms[0])
		for i, ours := range ms[1:] {
			ratios[i] = append(ratios[i], ms[0]/ours)
			fmt.Fprintf(out, "%.1f\t%.2fx\t", ours, ms[0]/ours)
		}
		fmt.Fprintln(out)
	}
	for _, summary := range []struct {
		name string
		of   func([]float64) float64
	}{{"geometric mean", geometricMean}, {"worst", slices.Min[[]float64]}} {
		fmt.Fprintf(out, "\t%s\t\t", summary.name)
		for _, side := range ratios {
			fmt.Fprintf(out, "\t%.2fx\t", summary.of(side))
		}
		fmt.Fprintln(out)
	}
	return nil
}

func geometricMean(values []float64) float64 {
	var logs float64
	for _, value := range values {
		logs += math.Log(value)
	}
	return math.Exp(logs / float64(len(values)))
}

func (b *bench) againstRecipe(name string, d distribution, segments int) error {
	fmt.Printf("\n%d million users, %d %s tags\n", segments*period/1_000_000, tags, name)
	if err := b.migrate(); err != nil {
		return err
	}
	if err := b.loadBitmaps(d, segments); err != nil {
		return err
	}
	// Slow cells run only once, so each side first opens its connections and touches its pages.
	warmUp := fmt.Sprintf(`SELECT recipe_count(%d, NULL, tags), user_tags_by_tag_id_count(any_of => tags),
			tag_bitmaps_by_tag_id_count(any_of => tags), (SELECT sum(bit_count(bits)) FROM user_tags_by_tag_id.stored)
		FROM (SELECT ARRAY(SELECT generate_series(1, %d))) AS every (tags)`, segments, tags)
	if err := b.exec(file("recipe.sql"), warmUp); err != nil {
		return err
	}
	const onItsTable = "SELECT tag_bitmaps_by_tag_id_count(coalesce($1::int[], '{}'), $2::int[], either => true)"
	return b.table([]string{"recipe", "our table", "recipe's table"}, func(q question) []measure.Query {
		lists := []string{q.allOf, q.anyOf}
		return []measure.Query{
			{SQL: fmt.Sprintf("SELECT recipe_count(%d, $1, $2)", segments), Arguments: lists},
			{SQL: b.query(q.name).RewriteSQL, Arguments: q.arguments()},
			{SQL: onItsTable, Arguments: lists},
		}
	})
}
