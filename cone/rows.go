package cone

import (
	"fmt"
	"math"
	"runtime"
	"sync"
)

// Rows is a table of labelled vectors. Only their directions count, so they may have any length.
// A row of zeros has no direction and is passed over. This package neither copies nor changes the table.
type Rows struct {
	// Dim is the number of values in a row.
	Dim int
	// Values holds the rows one after another.
	Values []float32
	// Classes holds each row's class, counted from 0. If it is nil, every row is in class 0.
	Classes []int32
}

func (r Rows) len() int { return len(r.Values) / r.Dim }

func (r Rows) row(i int) []float32 { return r.Values[i*r.Dim : (i+1)*r.Dim] }

// labels is Rows.Classes.
type labels []int32

func (l labels) of(row int) int {
	if l == nil {
		return 0
	}
	return int(l[row])
}

// lengths checks the table and returns the length of each row.
func (r Rows) lengths(classes int) ([]float64, error) {
	switch {
	case r.Dim < 2:
		return nil, fmt.Errorf("cone: a direction needs at least two coordinates, and the rows have %d", r.Dim)
	case len(r.Values)%r.Dim != 0:
		return nil, fmt.Errorf("cone: %d values do not make whole rows of %d", len(r.Values), r.Dim)
	case r.Classes != nil && len(r.Classes) != r.len():
		return nil, fmt.Errorf("cone: there are %d class indices for %d rows", len(r.Classes), r.len())
	}
	lengths := make([]float64, r.len())
	r.split(len(lengths), func(from, to int) {
		for i := from; i < to; i++ {
			lengths[i] = norm(r.row(i))
		}
	})
	for i, length := range lengths {
		if class := labels(r.Classes).of(i); class < 0 || class >= classes {
			return nil, fmt.Errorf("cone: row %d is in class %d, but the classes run from 0 to %d", i, class, classes-1)
		}
		if !(length <= math.MaxFloat64) {
			return nil, fmt.Errorf("cone: row %d holds a value that is not finite", i)
		}
	}
	return lengths, nil
}

// split shares the range from 0 to n among the cores, if the table is large enough to repay it.
func (r Rows) split(n int, work func(from, to int)) {
	const valuesPerWorker = 1 << 16
	workers := max(1, min(runtime.GOMAXPROCS(0), len(r.Values)/valuesPerWorker, n))
	var group sync.WaitGroup
	for w := range workers {
		group.Go(func() { work(n*w/workers, n*(w+1)/workers) })
	}
	group.Wait()
}

func norm(x []float32) float64 { return math.Sqrt(dot(x, x)) }

// dot sums in float64, four ways so that the additions do not wait on each other.
func dot[T float32 | float64](x []float32, y []T) float64 {
	var s0, s1, s2, s3 float64
	i := 0
	for ; i+4 <= len(x); i += 4 {
		p, q := (*[4]float32)(x[i:]), (*[4]T)(y[i:])
		s0 += float64(p[0]) * float64(q[0])
		s1 += float64(p[1]) * float64(q[1])
		s2 += float64(p[2]) * float64(q[2])
		s3 += float64(p[3]) * float64(q[3])
	}
	for ; i < len(x); i++ {
		s0 += float64(x[i]) * float64(y[i])
	}
	return (s0 + s1) + (s2 + s3)
}
