package measure

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
)

// Run is what one execution cost.
type Run struct {
	// Time is planning plus execution, triggers included.
	Time time.Duration
	// Fastest is the least time of a measurement's runs, which other load disturbs least.
	Fastest time.Duration
	// Buffers counts the pages that the plan touched. The work of AFTER triggers is not in it.
	Buffers int64
	Plan    Node
}

// MS is Time in milliseconds.
func (r Run) MS() float64 { return float64(r.Time) / float64(time.Millisecond) }

// Node is a node of an executed plan. Its row counts are means over its loops.
type Node struct {
	Type           string  `json:"Node Type"`
	Operation      string  `json:"Operation"`
	Schema         string  `json:"Schema"`
	Relation       string  `json:"Relation Name"`
	Index          string  `json:"Index Name"`
	Function       string  `json:"Function Name"`
	Direction      string  `json:"Scan Direction"`
	IndexCondition string  `json:"Index Cond"`
	RemoteSQL      string  `json:"Remote SQL"`
	Relations      string  `json:"Relations"`
	BatchSize      float64 `json:"Batch Size"`
	Async          bool    `json:"Async Capable"`
	Rows           float64 `json:"Actual Rows"`
	Loops          float64 `json:"Actual Loops"`
	Filtered       float64 `json:"Rows Removed by Filter"`
	JoinFiltered   float64 `json:"Rows Removed by Join Filter"`
	Rechecked      float64 `json:"Rows Removed by Index Recheck"`
	SharedHit      int64   `json:"Shared Hit Blocks"`
	SharedRead     int64   `json:"Shared Read Blocks"`
	TempRead       int64   `json:"Temp Read Blocks"`
	TempWritten    int64   `json:"Temp Written Blocks"`
	Children       []Node  `json:"Plans"`
	// Cost and EstimatedRows are the planner's.
	Cost          float64 `json:"Total Cost"`
	EstimatedRows float64 `json:"Plan Rows"`
	Alias         string  `json:"Alias"`
	Parallel      bool    `json:"Parallel Aware"`
	// The conditions may hold the values of parameters, so no report may show them.
	RecheckCondition string `json:"Recheck Cond"`
	HashCondition    string `json:"Hash Cond"`
	MergeCondition   string `json:"Merge Cond"`
	JoinFilter       string `json:"Join Filter"`
	Filter           string `json:"Filter"`
	// StorageRows and StorageEntries were read by YugabyteDB's storage layer, from the table and the index.
	StorageRows    float64 `json:"Storage Table Rows Scanned"`
	StorageEntries float64 `json:"Storage Index Rows Scanned"`
}

func parseRun(text string) (Run, error) {
	// Rules can turn a statement into several, or into none.
	var statements []struct {
		Plan      Node
		Planning  float64 `json:"Planning Time"`
		Execution float64 `json:"Execution Time"`
	}
	if err := json.Unmarshal([]byte(text), &statements); err != nil {
		return Run{}, fmt.Errorf("the statement has no plan: %w", err)
	}
	var run Run
	for _, statement := range statements {
		run.Plan = statement.Plan
		run.Time += time.Duration((statement.Planning + statement.Execution) * float64(time.Millisecond))
		run.Buffers += run.Plan.Buffers()
	}
	run.Fastest = run.Time
	return run, nil
}

// All yields the node and those below it, parents first.
func (n Node) All() iter.Seq[Node] {
	return func(yield func(Node) bool) { n.walk(0, func(node Node, _ int) bool { return yield(node) }) }
}

func (n Node) walk(depth int, visit func(Node, int) bool) bool {
	if !visit(n, depth) {
		return false
	}
	for _, child := range n.Children {
		if !child.walk(depth+1, visit) {
			return false
		}
	}
	return true
}

// Indexes returns the names of the indexes that the plan scans, sorted.
func (n Node) Indexes() []string {
	var names []string
	for node := range n.All() {
		if node.Index != "" {
			names = append(names, node.Index)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Opaque reports whether the plan may hide work: in a trigger, a function or another server.
func (n Node) Opaque() bool {
	for node := range n.All() {
		if node.Function != "" || slices.Contains([]string{"ModifyTable", "Foreign Scan", "ProjectSet"}, node.Type) {
			return true
		}
	}
	return n.Type == "Result"
}

// relays are the plan nodes that only pass rows on, at almost no cost.
var relays = []string{
	"Append", "Bitmap Index Scan", "CTE Scan", "Gather", "Hash", "Limit", "Materialize", "Memoize", "Result",
	"Subquery Scan", "Unique",
}

// RowsHandled counts the rows that all nodes produced or threw away.
func (n Node) RowsHandled() float64 {
	total := 0.0
	for node := range n.All() {
		rows := node.Filtered + node.JoinFiltered + node.Rechecked
		if !slices.Contains(relays, node.Type) {
			rows += node.Rows
		}
		total += max(rows, node.StorageRows+node.StorageEntries) * node.Loops
	}
	return total
}

// Label names the node as EXPLAIN does.
func (n Node) Label() string {
	label := n.Type
	if n.Type == "ModifyTable" {
		label = n.Operation
	}
	if n.Async {
		label = "Async " + label
	}
	if n.Direction == "Backward" {
		label += " Backward"
	}
	if n.Index != "" {
		label += " using " + n.Index
	}
	if target := n.Relation + n.Function; target != "" {
		label += " on " + target
	}
	return label
}

func (n Node) line() string {
	if n.Loops == 0 {
		return n.Label() + " (never run)"
	}
	text := fmt.Sprintf("%s (rows=%.0f", n.Label(), n.Rows)
	if n.Loops > 1 {
		text += fmt.Sprintf(" loops=%.0f", n.Loops)
	}
	if discarded := n.Filtered + n.JoinFiltered + n.Rechecked; discarded > 0 {
		text += fmt.Sprintf(" discarded=%.0f", discarded)
	}
	return text + ")"
}

// String returns the plan as an indented tree with its row counts.
func (n Node) String() string {
	var lines []string
	n.walk(0, func(node Node, depth int) bool {
		lines = append(lines, strings.Repeat("  ", depth)+node.line())
		return true
	})
	return strings.Join(lines, "\n")
}

// Shape is equal for two plans of a call that do the same work, whatever their estimates.
func (n Node) Shape() string {
	var shape strings.Builder
	n.walk(0, func(node Node, depth int) bool {
		fmt.Fprintln(&shape, depth, node.Label(), node.Alias, node.Parallel, node.HashCondition, node.MergeCondition)
		return true
	})
	return shape.String()
}

// Buffers counts the pages that the node and those below it touched.
func (n Node) Buffers() int64 { return n.SharedHit + n.SharedRead + n.TempRead + n.TempWritten }
