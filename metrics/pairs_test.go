package metrics

import (
	"slices"
	"testing"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/metrics/internal/dense"
)

// The rows come in two far clumps, so tight that float32 products cannot order the distances within one.
func TestSearchSettlesCloseCalls(t *testing.T) {
	for _, c := range []struct {
		name         string
		dim          int
		apart, width float64
	}{{"plain", 20, 1, 1}, {"tight", 33, 1, 1e-5}, {"ties", 3, 1, 1e-7}, {"tiny", 5, 1e-24, 1e-25}, {"huge", 5, 1e25, 1e24}} {
		t.Run(c.name, func(t *testing.T) {
			rng := seeded(1)
			draw := func(rows int) *dataset.Dataset {
				set := &dataset.Dataset{Layout: dataset.Layout{Dim: c.dim}, Vectors: make([]float32, rows*c.dim)}
				for i := range set.Vectors {
					set.Vectors[i] = float32(c.apart*float64(i/c.dim%2) + c.width*rng.NormFloat64())
				}
				return set
			}
			reals, samples := draw(tileRows+70), draw(tileRows+9)
			s, centre := &search{ctx: t.Context()}, shuffled(reals, 0).mean()
			realCloud, sampleCloud := newCloud(reals, centre), newCloud(samples, centre)
			hoods, _ := s.neighbours(realCloud)
			sp := s.newSpread(sampleCloud, shuffled(samples, 0), centre, reals.Len())
			balls, nearest := s.against(sampleCloud, realCloud, hoods, sp)

			for i, hood := range hoods {
				if want := slices.Sorted(slices.Values(distancesTo(reals, reals.Vector(i))))[1 : len(hood)+1]; !slices.Equal(hood[:], want) {
					t.Fatalf("row %d has neighbours at %v, want %v", i, hood, want)
				}
			}
			recalled := make([]int32, reals.Len())
			for i := range samples.Len() {
				distances, inside := distancesTo(reals, samples.Vector(i)), 0
				for j, distance := range distances {
					inside += int(indicator(distance <= hoods[j].radius()))
					recalled[j] += int32(indicator(distance <= sp.radius[i]))
				}
				least := slices.Min(distances)
				if want := (closest{slices.Index(distances, least), least}); balls[i] != inside || nearest[i] != want {
					t.Fatalf("sample %d is in %d balls, nearest %v; want %d, %v", i, balls[i], nearest[i], inside, want)
				}
			}
			for j, want := range recalled {
				if sp.recalled[j].count != want {
					t.Fatalf("row %d is in %d balls, want %d", j, sp.recalled[j].count, want)
				}
			}
		})
	}
}

func distancesTo(set *dataset.Dataset, x []float32) []float64 {
	distances := make([]float64, set.Len())
	for j := range distances {
		distances[j] = dense.SquaredDistance(x, set.Vector(j))
	}
	return distances
}
