// Package axes works with the axes of classes: it finds the nearest ones, and invents new ones among them.
package axes

import (
	"github.com/hyperspherediff/hsdiff/internal/kernel"
	"github.com/hyperspherediff/hsdiff/internal/parallel"
)

// Table holds vectors one after another.
type Table struct {
	Dim    int
	Values []float32
}

// Len returns the number of vectors.
func (t Table) Len() int { return len(t.Values) / t.Dim }

// Row returns one vector, without copying.
func (t Table) Row(i int) []float32 { return t.Values[i*t.Dim : (i+1)*t.Dim] }

// Slice returns the vectors from from up to to, or up to the last, without copying.
func (t Table) Slice(from, to int) Table {
	return Table{t.Dim, t.Values[from*t.Dim : min(to*t.Dim, len(t.Values))]}
}

// A Match is the nearest axis to another. Its Index is −1 if there is none.
type Match struct {
	Index  int
	Cosine float32
}

// Nearest returns the nearest axis of the table to each of the queries. All must have unit length.
func Nearest(queries, table Table) []Match { return nearest(queries, table, false) }

// NearestOther returns the nearest other axis to each of the table's.
func NearestOther(table Table) []Match { return nearest(table, table, true) }

func nearest(queries, table Table, skipSelf bool) []Match {
	const height, width = 258, 512 // of a tile of cosines, which stays in cache
	matches, workers := make([]Match, queries.Len()), parallel.Workers()
	for i := range matches {
		matches[i] = Match{-1, -2}
	}
	tiles := make([][]float32, workers)
	parallel.For(workers, (len(matches)+height-1)/height, func(worker, task int) {
		if tiles[worker] == nil {
			tiles[worker] = make([]float32, min(height, len(matches))*min(width, table.Len()))
		}
		top, tile := task*height, tiles[worker]
		rows := queries.Slice(top, top+height)
		for left := 0; left < table.Len(); left += width {
			columns := table.Slice(left, left+width)
			n := columns.Len()
			kernel.GemmSerial(false, true, rows.Len(), n, table.Dim, rows.Values, columns.Values, tile)
			for i := range rows.Len() {
				best := matches[top+i]
				for j, cosine := range tile[i*n : (i+1)*n] {
					if cosine > best.Cosine && (!skipSelf || left+j != top+i) {
						best = Match{left + j, cosine}
					}
				}
				matches[top+i] = best
			}
		}
	})
	return matches
}
