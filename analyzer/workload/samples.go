package workload

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"schemagen/analyzer/sqltext"
	"schemagen/internal/lists"
)

const (
	// A shape keeps the values of its first different calls, and of its slowest.
	mostSamples, sampledCalls = 3, 20
	// maxSampleBytes bounds the text that a sample is taken from, and maxSampledBytes that of all samples.
	maxSampleBytes, maxSampledBytes = 16 << 10, 16 << 20
)

// sample is the values of one call, each a constant or a parameter.
type sample struct {
	of     *shape
	values []string
}

// parameterList matches the start of the detail that follows an executed statement, in any language.
var parameterList = regexp.MustCompile(`^[^:$]+: ?\$1 = `)

func isParameter(value string) bool {
	return len(value) > 1 && value[0] == '$' && value[1] >= '0' && value[1] <= '9'
}

// sample keeps the values of the statement that the shaper has just read, if they are wanted.
func (t *tally) sample(s *shape, e entry) {
	wanted := e.totalMS > s.slowestMS || len(s.samples) < mostSamples && s.entries < sampledCalls
	if !wanted || len(e.text) > maxSampleBytes {
		return
	}
	s.slowestMS = max(s.slowestMS, e.totalMS)
	call := &sample{s, t.shaper.Values()}
	if slices.ContainsFunc(call.values, isParameter) {
		t.unbound = call
	} else {
		t.keep(call)
	}
}

// bind completes the last call from a detail such as "parameters: $1 = '7', $2 = NULL".
func (t *tally) bind(detail string) {
	call := t.unbound
	if t.unbound = nil; call == nil || len(detail) > maxSampleBytes || !parameterList.MatchString(detail) {
		return
	}
	_, list, _ := strings.Cut(detail, ":")
	bound, tokens := map[string]string{}, sqltext.Tokens(list)
	for i := 2; i < len(tokens); i++ {
		if tokens[i-2].Kind == sqltext.Parameter && (tokens[i].Kind == sqltext.String || tokens[i].Is("null")) {
			bound[tokens[i-2].Text] = strings.Clone(tokens[i].Text)
		}
	}
	for i, value := range call.values {
		if isParameter(value) {
			call.values[i] = bound[value]
		}
	}
	if lists.All(call.values, func(value string) bool { return value != "" }) {
		t.keep(call)
	}
}

func (t *tally) keep(call *sample) {
	s := call.of
	known := slices.ContainsFunc(s.samples, func(values []string) bool { return slices.Equal(values, call.values) })
	if known || len(call.values) == 0 || t.sampledBytes > maxSampledBytes {
		return
	}
	for _, value := range call.values {
		t.sampledBytes += len(value)
	}
	s.samples = append(s.samples[:min(len(s.samples), mostSamples-1)], call.values)
}

// unfilled returns the samples without the values that are now constants of the query's text.
func unfilled(samples [][]string, constants []string) [][]string {
	return lists.Map(samples, func(values []string) (left []string) {
		for i, value := range values {
			if i >= len(constants) || constants[i] == "" {
				left = append(left, value)
			}
		}
		return left
	})
}

// takeSamples gives a query of a query file the values of logged calls of its shape.
func (q *Query) takeSamples(logged []*Query) {
	var holes []string
	var shaper sqltext.Shaper
	shaper.Each(q.Runnable, func(sqltext.Shape, bool) { holes = shaper.Values() })
	for _, other := range logged {
		for _, values := range other.Samples {
			var arguments []string
			for i, hole := range holes[:min(len(holes), len(values))] {
				if number, _ := strconv.Atoi(hole[1:]); isParameter(hole) && number > 0 && number <= len(holes) {
					arguments = append(arguments, make([]string, max(0, number-len(arguments)))...)
					arguments[number-1] = values[i]
				}
			}
			if len(arguments) > 0 && !slices.Contains(arguments, "") && len(q.Samples) < mostSamples {
				q.Samples = append(q.Samples, arguments)
			}
		}
	}
}
