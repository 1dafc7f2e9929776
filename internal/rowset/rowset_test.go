package rowset

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hyperspherediff/hsdiff/internal/synthetic"
)

func TestHeldOutRowsLeaveEveryClassAndShareNoCopy(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		counts := rapid.SliceOfN(rapid.IntRange(1, 40), 1, 8).Draw(t, "counts")
		distinct := synthetic.Vectors(rand.New(rand.NewPCG(1, 0)), 3, counts...)
		copies := rapid.SliceOf(rapid.IntRange(0, distinct.Len()-1)).Draw(t, "copies")
		source := append(Others(nil, distinct.Len()), copies...)
		data := distinct.Select(source)

		heldOut := HeldOut(data, Sums(data), rapid.Uint64().Draw(t, "seed"))
		trained := Others(heldOut, data.Len())
		if slices.Contains(data.Select(trained).Counts(), 0) {
			t.Fatalf("a class lost all its rows")
		}
		for _, row := range trained {
			if slices.ContainsFunc(heldOut, func(held int) bool { return source[held] == source[row] }) {
				t.Fatalf("row %d has a held-out copy", row)
			}
		}
		if (len(heldOut) == 0) != (slices.Max(counts) == 1) || len(heldOut) > data.Len()/5+len(copies)+2 {
			t.Fatalf("%d of %d rows are held out", len(heldOut), data.Len())
		}
	})
}
