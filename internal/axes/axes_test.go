package axes

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/hyperspherediff/hsdiff/internal/gaussian"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
	"github.com/hyperspherediff/hsdiff/sphere"
)

// realAxes lean toward the first coordinate, and use only the first used of them.
func realAxes(seed uint64, count, dim, used int) Table {
	random, table := seeded.Stream(seed, 0, 0, 0), Table{dim, make([]float32, count*dim)}
	for i := range count {
		axis := make([]float64, used)
		sphere.RandNormal(axis, random)
		axis[0] += 2
		sphere.Normalize(axis)
		narrow(table.Row(i), axis)
	}
	return table
}

// withinFirst is a covariance that is even over the first coordinates, and nil on the others.
func withinFirst(dim, used int) *gaussian.Model {
	m := &gaussian.Model{Dim: dim, Basis: make([]float32, used*dim), Within: append(slices.Repeat([]float32{0.01}, used), 1e-12)}
	for k := range used {
		m.Basis[k*dim+k] = 1
	}
	return m
}

func streams(seed uint64) func(int) *rand.Rand {
	return func(i int) *rand.Rand { return seeded.Stream(seed, 1, i, 0) }
}

func dot(a, b []float32) (sum float64) {
	for k := range a {
		sum += float64(a[k]) * float64(b[k])
	}
	return sum
}

func greatestCosine(t Table, from int) float64 {
	greatest := -1.0
	for i := from; i < t.Len(); i++ {
		for j := range i {
			greatest = max(greatest, dot(t.Row(i), t.Row(j)))
		}
	}
	return greatest
}

func TestNearestAgreesWithAPlainSearch(t *testing.T) {
	queries, table := realAxes(1, 300, 9, 9), realAxes(2, 600, 9, 9)
	for _, c := range []struct {
		queries Table
		got     []Match
		self    bool
	}{{queries, Nearest(queries, table), false}, {table, NearestOther(table), true}} {
		for i, got := range c.got {
			want := -1.0
			for j := range table.Len() {
				if !c.self || i != j {
					want = max(want, dot(c.queries.Row(i), table.Row(j)))
				}
			}
			if !(math.Abs(float64(got.Cosine)-want) < 1e-6 && math.Abs(dot(c.queries.Row(i), table.Row(got.Index))-want) < 1e-6) {
				t.Fatalf("row %d: got %v, want cosine %v", i, got, want)
			}
		}
	}
	if got := NearestOther(table.Slice(0, 1)); got[0].Index != -1 {
		t.Errorf("a lone axis has the neighbour %v", got)
	}
}

func TestDrawsFollowTheRealAxes(t *testing.T) {
	const dim, used = 40, 24
	truth := realAxes(9, 2000, dim, used)
	energy := func(t Table, from, to int) (sum float64) {
		for i := range t.Len() {
			sum += dot(t.Row(i)[from:to], t.Row(i)[from:to]) / float64(t.Len())
		}
		return sum
	}
	drawn := Fit(realAxes(1, 400, dim, used), withinFirst(dim, used)).draw(2000, streams(1))
	if got, want := energy(drawn, 0, 1), energy(truth, 0, 1); !(math.Abs(got-want) < 0.02) || !(energy(drawn, used, dim) < 1e-6) {
		t.Errorf("%v of the draws lies along the mean, want %v; %v lies where no data does", got, want, energy(drawn, used, dim))
	}
	// Five axes span five directions, and draws confined to those would be far nearer to them than real ones are.
	few := realAxes(2, 5, dim, used)
	nearness := func(t Table) (mean float64) {
		for _, match := range Nearest(t, few) {
			mean += float64(match.Cosine) / float64(t.Len())
		}
		return mean
	}
	if got, want := nearness(Fit(few, withinFirst(dim, used)).draw(2000, streams(1))), nearness(truth); !(got < want+0.25) {
		t.Errorf("draws are at cosine %v to the nearest of few axes, and real ones at %v", got, want)
	}
}

func TestInventedAxesKeepTheLimit(t *testing.T) {
	reals := realAxes(1, 50, 24, 24)
	law := Fit(reals, withinFirst(24, 24))
	invent := func(seed uint64, limit, loosest float64) (_ Table, met float64) {
		invented, err := law.Invent(t.Context(), reals, Request{
			Count: 1500, Limit: limit, Loosest: loosest, Stream: streams(seed), Progress: func(_ int, limit float64) { met = limit },
		})
		if err != nil {
			t.Fatal(err)
		}
		all := Table{24, slices.Concat(reals.Values, invented.Values)}
		if got := greatestCosine(all, reals.Len()); invented.Len() != 1500 || !(got <= met && got > met-0.02) {
			t.Errorf("%d axes with cosines up to %v, under the limit %v", invented.Len(), got, met)
		}
		return invented, met
	}
	first, met := invent(1, 0.7, 0)
	if met != 0.7 {
		t.Errorf("a fixed limit moved to %v", met)
	}
	if _, met := invent(1, 0.4, 0.99); !(met > 0.4 && met < 0.75) {
		t.Errorf("the limit loosened to %v, where 0.7 is enough", met)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	again, _ := invent(1, 0.7, 0)
	other, _ := invent(2, 0.7, 0)
	if !slices.Equal(first.Values, again.Values) || slices.Equal(first.Values, other.Values) {
		t.Error("the axes are not decided by the seed alone")
	}
}

func TestInventGivesUpEarly(t *testing.T) {
	reals := realAxes(1, 10, 8, 8)
	law := Fit(reals, withinFirst(8, 8))
	for _, count := range []int{200, 1_000_000} {
		blocks := 0
		request := Request{Count: count, Limit: 0.3, Stream: streams(1), Progress: func(int, float64) { blocks++ }}
		_, err := law.Invent(t.Context(), reals, request)
		if crowded := (*CrowdedError)(nil); !errors.As(err, &crowded) || blocks > 3 {
			t.Errorf("%d axes: %v, after %d blocks", count, err, blocks)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := law.Invent(ctx, reals, Request{Count: 1, Limit: 1, Stream: streams(1)}); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: %v", err)
	}
}
