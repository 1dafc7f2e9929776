package metrics

import (
	"context"
	"math"
	"slices"

	"github.com/hyperspherediff/hsdiff/cone"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/kernel"
)

// depthQuantile passes over the deepest of many real rows, which are often wrongly labelled.
const depthQuantile = 0.99

// A Screen picks out the samples that would mislead a classifier trained on them.
//
// A row's depth is its angle to its own class's axis, less that to the nearest other axis. Each class has a limit of
// its own, so one whose real rows lie among the others, as a catch-all class's do, keeps its samples there.
type Screen struct {
	reals  *cloud
	centre []float64
	// hoods is nil if the real rows are too few to have balls.
	hoods   []neighbourhood
	copyGap float64
	cones   *cone.Cones
	axes    []float32
	deepest []float64
}

// NewScreen measures labelled real vectors, of which every class has one or more. Unseen is as in Options.
func NewScreen(ctx context.Context, reals *dataset.Dataset, unseen []int) (*Screen, error) {
	cones, measured, err := fitCones(reals, unseen)
	if err != nil {
		return nil, err
	}
	s := &Screen{centre: shuffled(reals, realShuffle).mean(), cones: cones}
	s.reals = newCloud(reals, s.centre)
	if reals.Len() >= leastRealRows {
		var nearest []closest
		s.hoods, nearest = (&search{ctx: ctx}).neighbours(s.reals)
		peers := make([]Row, len(measured))
		for i, row := range measured {
			found := nearest[row]
			peers[i].Gap = gap(found.distance, s.hoods[found.row].radiusWithout(found.distance))
		}
		s.copyGap = copyThreshold(peers)
	}
	for class := range cones.Len() {
		for _, value := range cones.Axis(class) {
			s.axes = append(s.axes, float32(value))
		}
	}
	s.measureDepths(reals.Select(measured))
	return s, ctx.Err()
}

// measureDepths sets each class's limit from the rows that the cones' angles belong to.
func (s *Screen) measureDepths(rows *dataset.Dataset) {
	depths := make([][]float64, s.cones.Len())
	for row, rival := range s.rivalAngles(rows) {
		if depth := s.cones.Angles()[row] - rival; !math.IsNaN(depth) {
			depths[rows.Class(row)] = append(depths[rows.Class(row)], depth)
		}
	}
	limit := func(depths []float64) float64 {
		if len(depths) == 0 {
			return 0
		}
		slices.Sort(depths)
		return max(depths[int(depthQuantile*float64(len(depths)))], 0)
	}
	pooled := limit(slices.Concat(depths...))
	for _, own := range depths {
		deepest := limit(own)
		if len(own) < cone.MinRows { // a few rows understate how far their class goes
			deepest = max(deepest, pooled)
		}
		s.deepest = append(s.deepest, deepest)
	}
}

// rivalAngles returns each row's angle to the nearest axis but its own.
func (s *Screen) rivalAngles(data *dataset.Dataset) []float64 {
	const batch = 256
	classes, angles := s.cones.Len(), make([]float64, data.Len())
	dots := make([]float32, batch*classes)
	for first := 0; first < data.Len(); first += batch {
		rows := min(batch, data.Len()-first)
		kernel.Gemm(false, true, rows, classes, data.Dim, data.Vectors[first*data.Dim:], s.axes, dots)
		for i := range rows {
			own := dots[i*classes:][:classes]
			own[data.Class(first+i)] = float32(math.Inf(-1))
			angles[first+i] = s.cones.Angle(max(slices.Index(own, slices.Max(own)), 0), data.Vector(first+i))
		}
	}
	return angles
}

// Faults judges samples whose labels index the real rows' classes. Each is Copied if Compare would count it among
// the copies, Mislabelled if it lies deeper in another class than unseen real rows of its own do, and otherwise empty.
func (s *Screen) Faults(ctx context.Context, samples *dataset.Dataset) ([]Fault, error) {
	faults := make([]Fault, samples.Len())
	for row, rival := range s.rivalAngles(samples) {
		if class := samples.Class(row); s.cones.Angle(class, samples.Vector(row))-rival > s.deepest[class] {
			faults[row] = Mislabelled
		}
	}
	if s.hoods != nil {
		_, nearest := (&search{ctx: ctx}).against(newCloud(samples, s.centre), s.reals, s.hoods)
		for row, found := range nearest {
			if gap(found.distance, s.hoods[found.row].radius()) <= s.copyGap {
				faults[row] = Copied
			}
		}
	}
	return faults, ctx.Err()
}
