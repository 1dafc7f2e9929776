package rowset

import (
	"cmp"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
)

// WithEveryClass adds to the held-out rows one of each class that has none there and can keep two different ones.
// As in HeldOut, equal rows stay on one side.
func WithEveryClass(heldOut []int, data *dataset.Dataset, sums []uint32, seed uint64) []int {
	const leastKept = 2
	held, heldOut := ByClass(data, heldOut), slices.Clone(heldOut)
	for class, rows := range ByClass(data, All(data.Len())) {
		distinct := map[uint32]bool{}
		for _, row := range rows {
			distinct[sums[row]] = true
		}
		if len(held[class]) > 0 || len(distinct) <= leastKept {
			continue
		}
		chosen := slices.MinFunc(rows, func(a, b int) int {
			return cmp.Compare(seeded.Mix(seed, uint64(sums[a])), seeded.Mix(seed, uint64(sums[b])))
		})
		heldOut = append(heldOut, slices.DeleteFunc(rows, func(row int) bool { return sums[row] != sums[chosen] })...)
	}
	slices.Sort(heldOut)
	return heldOut
}
