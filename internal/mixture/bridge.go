package mixture

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/sphere"
)

// bridges returns a layer with a component half way from each of l's to its two nearest. Round components cannot
// follow a coast or a fault, and these fill the gaps that they leave along it.
func (l layer) bridges() layer {
	between, joined := layer{weights: make([][]float64, len(l.weights))}, map[[2]int]bool{}
	for k, centre := range l.centres {
		for _, other := range l.twoNearest(k) {
			pair := [2]int{min(k, other), max(k, other)}
			if other == k || joined[pair] {
				continue
			}
			joined[pair] = true
			middle := floats.AddTo(make([]float64, len(centre)), centre, l.centres[other])
			sphere.Normalize(middle)
			// Its variance is the geometric mean of theirs, and a little more the further they are apart.
			variance := 1/math.Sqrt(l.kappas[k]*l.kappas[other]) + (1-dot(centre, l.centres[other]))/16
			between.centres, between.kappas = append(between.centres, middle), append(between.kappas, 1/variance)
			for class, weights := range l.weights {
				between.weights[class] = append(between.weights[class], math.Sqrt(weights[k]*weights[other]))
			}
		}
	}
	for _, weights := range between.weights {
		floats.Scale(1/floats.Sum(weights), weights)
	}
	return between
}

// twoNearest returns the components nearest to k within 60°, with k itself for any that is missing.
func (l layer) twoNearest(k int) [2]int {
	nearest, cosines := [2]int{k, k}, [2]float64{0.5, 0.5}
	for other, centre := range l.centres {
		switch cosine := dot(centre, l.centres[k]); {
		case other == k:
		case cosine > cosines[0]:
			nearest, cosines = [2]int{other, nearest[0]}, [2]float64{cosine, cosines[0]}
		case cosine > cosines[1]:
			nearest[1], cosines[1] = other, cosine
		}
	}
	return nearest
}
