package markdown

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// maxBytes leaves room under GitHub's 65,536 for the closing note and a poster's marker.
const maxBytes = 64_000

// Comment is a run of blocks, of which the least important are dropped when all do not fit.
type Comment struct {
	blocks []*Block
}

// Block is a piece of Markdown that is kept or dropped whole.
type Block struct {
	// Rank orders blocks by importance, lowest first. Equals go by their place in the comment.
	Rank int
	// Kind names such blocks in the note on what was left out, as in "SQL scripts".
	Kind string
	// Under is a block of no higher rank without which this one makes no sense.
	Under *Block
	Text  string

	kept bool
}

// Add appends a block.
func (c *Comment) Add(block Block) *Block {
	c.blocks = append(c.blocks, &block)
	return &block
}

// Omit counts blocks that could never fit, and so are not worth making.
func (c *Comment) Omit(kind string, count int) {
	for range count {
		c.Add(Block{Rank: math.MaxInt, Kind: kind, Under: &Block{}})
	}
}

// Fit returns the comment within GitHub's size limit. If anything was left out, it ends by
// saying what, and with the hint on where to find it.
func (c *Comment) Fit(hint string) string {
	room := maxBytes
	dropped := map[string]int{}
	var kinds []string
	for _, block := range slices.SortedStableFunc(slices.Values(c.blocks), func(a, b *Block) int {
		return cmp.Compare(a.Rank, b.Rank)
	}) {
		block.kept = len(block.Text) <= room && (block.Under == nil || block.Under.kept)
		if block.kept {
			room -= len(block.Text)
		} else if dropped[block.Kind]++; dropped[block.Kind] == 1 && block.Kind != "" {
			kinds = append(kinds, block.Kind)
		}
	}
	var text strings.Builder
	for _, block := range c.blocks {
		if block.kept {
			text.WriteString(block.Text)
		}
	}
	for i, kind := range kinds {
		kinds[i] = fmt.Sprintf("%s (%d)", kind, dropped[kind])
	}
	if len(kinds) > 0 {
		fmt.Fprintf(&text, "\n> Left out to fit GitHub's size limit: %s. %s\n", strings.Join(kinds, ", "), hint)
	}
	return text.String()
}
