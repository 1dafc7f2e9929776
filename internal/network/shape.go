package network

import (
	"fmt"
	"slices"
)

// Shape is the size of a denoiser's network.
type Shape struct {
	// Widths holds the MLP's one width, or the U-Net's channels from its finest level to its coarsest.
	Widths []int `json:"widths"`
	// Blocks is the number of residual blocks in the MLP, or at each level on each side of the U-Net.
	Blocks int `json:"blocks"`
	// Patch is the side of the squares of pixels that the U-Net treats as one position. It is zero for the MLP.
	Patch int `json:"patch,omitempty"`
	// Attention is the longest side, in positions, of a level whose blocks have self-attention.
	Attention int `json:"attention,omitempty"`
	// Context is the width of the vector that tells each block the noise level and the class.
	Context int `json:"context"`
}

// Limits on a shape, far above any preset, which keep a damaged model file from building a huge graph.
const (
	maxLevels    = 6
	maxWidth     = 8192
	maxBlocks    = 32
	maxPatch     = 8
	maxAttention = 32
)

// Validate reports whether a network of this shape can be built.
func (s Shape) Validate(images bool) error {
	within := func(value, limit int) bool { return value >= 1 && value <= limit }
	if !within(len(s.Widths), maxLevels) || !within(slices.Min(s.Widths), maxWidth) || !within(slices.Max(s.Widths), maxWidth) ||
		!within(s.Blocks, maxBlocks) || !within(s.Context, maxWidth) || s.Attention > maxAttention || images != within(s.Patch, maxPatch) {
		return fmt.Errorf("the network shape %+v is out of range", s)
	}
	return nil
}
