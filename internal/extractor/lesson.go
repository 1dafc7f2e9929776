package extractor

import (
	"math"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/parallel"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
)

// The uses of randomness, which keep their streams apart.
const (
	forHeldBack = iota
	forExemplars
	forOrder
	forJitter
)

// maxExemplars is how many unlabelled images become classes of their own.
const maxExemplars = 1000

// lesson is what the CNN is taught: which rows, and the class of each.
type lesson struct {
	data *dataset.Dataset
	seed uint64
	// sums holds the checksum of each row, if the extractor is to remember which it saw.
	sums []uint32
	// members lists the rows to train on, by class.
	members [][]int
	// exemplars says that there are no classes to tell apart, so that each row is one (Dosovitskiy et al. 2014).
	exemplars bool
}

// newLesson holds a tenth of the rows back.
func newLesson(data *dataset.Dataset, seed uint64) lesson {
	sums := rowset.Sums(data)
	l := lessonOf(data, rowset.Others(rowset.HeldOut(data, sums, seeded.Mix(seed, forHeldBack)), data.Len()), seed)
	l.sums = sums
	return l
}

// lessonOf may reorder the rows.
func lessonOf(data *dataset.Dataset, rows []int, seed uint64) lesson {
	l := lesson{data: data, seed: seed}
	l.members = slices.DeleteFunc(rowset.ByClass(data, rows), func(rows []int) bool { return len(rows) == 0 })
	if l.exemplars = len(l.members) < 2; l.exemplars {
		seeded.Stream(seed, forExemplars, 0, 0).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		l.members = slices.Collect(slices.Chunk(rows[:min(len(rows), maxExemplars)], 1))
	}
	return l
}

// seen returns the sorted checksums of the rows to train on.
func (l lesson) seen() []uint32 {
	if l.sums == nil {
		return nil
	}
	var seen []uint32
	for _, row := range slices.Concat(l.members...) {
		seen = append(seen, l.sums[row])
	}
	slices.Sort(seen)
	return slices.Compact(seen)
}

// input returns the size that the CNN works at, and the statistics of the pixels that it trains on.
func (l lesson) input() Input {
	const maxRows = 2000
	data, rows := l.data, slices.Concat(l.members...)
	var count, sum, squares int64
	for i := 0; i < len(rows); i += 1 + len(rows)/maxRows {
		for _, value := range data.Image(rows[i]) {
			count, sum, squares = count+1, sum+int64(value), squares+int64(value)*int64(value)
		}
	}
	mean := float64(sum) / float64(count)
	spread := math.Sqrt(max(float64(squares)/float64(count)-mean*mean, 1))
	longer := max(data.Height, data.Width, maxWorkingSide)
	return Input{
		Height: max(data.Height*maxWorkingSide/longer, 1), Width: max(data.Width*maxWorkingSide/longer, 1), Channels: data.Channels,
		Mean: slices.Repeat([]float32{float32(mean)}, data.Channels), Spread: slices.Repeat([]float32{float32(spread)}, data.Channels),
	}
}

// batches returns a function that gives the images and the labels of a step. It reuses its arrays.
func (l lesson) batches() func(step int) (images, labels network.Array) {
	largest := len(slices.MaxFunc(l.members, func(a, b []int) int { return len(a) - len(b) }))
	classes := make([]float32, l.data.Len())
	var rows []int
	for class, members := range l.members {
		// A class is shown in proportion to the root of its size, so that rare ones are learnt too.
		rows = append(rows, slices.Repeat(members, int(math.Round(math.Sqrt(float64(largest)/float64(len(members))))))...)
		for _, row := range members {
			classes[row] = float32(class)
		}
	}
	rowAt, chosen := seeded.Epochs(l.seed, forOrder, rows), make([]int, batchSize)
	images, labels := network.NewArray(batchSize, l.data.Height, l.data.Width, l.data.Channels), network.NewArray(batchSize, 1)
	return func(step int) (_, _ network.Array) {
		for i := range chosen {
			chosen[i] = rowAt(step*batchSize + i)
			labels.Values[i] = classes[chosen[i]]
		}
		parallel.For(parallel.Workers(), batchSize, func(_, i int) {
			random := seeded.Stream(l.seed, forJitter, step, i)
			offset := func(side int) int {
				reach := side / l.shiftDivisor()
				return random.IntN(2*reach+1) - reach
			}
			shift(images.Row(i), l.data.Image(chosen[i]), l.data.Layout, offset(l.data.Height), offset(l.data.Width))
		})
		return images, labels
	}
}

// shiftDivisor divides an image's side to give how far it is moved at most. Shifts are all that exemplars learn from.
func (l lesson) shiftDivisor() int {
	if l.exemplars {
		return 8
	}
	return 16
}

// shift copies an image from the given offset, repeating its edges.
func shift(dst []float32, image []uint8, layout dataset.Layout, down, right int) {
	line := layout.Width * layout.Channels
	for y := range layout.Height {
		from, to := image[min(max(y+down, 0), layout.Height-1)*line:], dst[y*line:]
		for x := range layout.Width {
			source := min(max(x+right, 0), layout.Width-1) * layout.Channels
			for c := range layout.Channels {
				to[x*layout.Channels+c] = float32(from[source+c])
			}
		}
	}
}
