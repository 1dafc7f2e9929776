// Package rowset tells the rows of a data set apart, and chooses those to hold out of training.
package rowset

import (
	"cmp"
	"hash/crc32"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/rawbytes"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
)

// One row in heldOutEvery is held out, up to maxHeldOut.
const (
	heldOutEvery = 10
	maxHeldOut   = 5000
)

// Sums returns a checksum of each row.
func Sums(data *dataset.Dataset) []uint32 {
	table, sums := crc32.MakeTable(crc32.Castagnoli), make([]uint32, data.Len())
	for row := range sums {
		if data.IsImages() {
			sums[row] = crc32.Checksum(data.Image(row), table)
		} else {
			sums[row] = crc32.Checksum(rawbytes.Of(data.Vector(row)), table)
		}
	}
	return sums
}

// HeldOut picks rows evenly across the classes and leaves each class at least one. Equal rows of a class
// stay on one side, since a held-out copy of a training row would reward memorising. It returns none if no class
// has two different rows.
func HeldOut(data *dataset.Dataset, sums []uint32, seed uint64) []int {
	every := max(heldOutEvery, data.Len()/maxHeldOut)
	var heldOut, smallest []int
	owed := every // every row earns 1, and a held-out row costs every
	for _, rows := range ByClass(data, All(data.Len())) {
		key := func(row int) uint64 { return seeded.Mix(seed, uint64(sums[row])) }
		slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(key(a), key(b)) })
		if len(rows) > 0 && sums[rows[0]] != sums[rows[len(rows)-1]] {
			owed += len(rows)
		}
		// A row repeated beyond the share would take most of its class with it, so it is passed over.
		limit := len(rows) / 2
		for start, end := 0, 0; start < len(rows) && owed >= every; start = end {
			for end < len(rows) && sums[rows[end]] == sums[rows[start]] {
				end++
			}
			if size := end - start; size <= min(limit, 2*owed/every) {
				heldOut, owed, limit = append(heldOut, rows[start:end]...), owed-size*every, limit-size
			} else if size <= limit && (smallest == nil || size < len(smallest)) {
				smallest = rows[start:end]
			}
		}
	}
	if heldOut == nil { // few rows, all much repeated
		heldOut = smallest
	}
	slices.Sort(heldOut)
	return heldOut
}

// All returns the rows below count.
func All(count int) []int { return Others(nil, count) }

// Evenly returns at most so many of the rows, evenly spaced.
func Evenly(rows []int, most int) []int {
	picked := make([]int, min(len(rows), most))
	for i := range picked {
		picked[i] = rows[i*len(rows)/len(picked)]
	}
	return picked
}

// Others returns the rows below count that are not in the sorted list.
func Others(sorted []int, count int) []int {
	others := make([]int, 0, count-len(sorted))
	for row := range count {
		if _, found := slices.BinarySearch(sorted, row); !found {
			others = append(others, row)
		}
	}
	return others
}

// ByClass sorts the given rows into their classes. Unlabelled data has one.
func ByClass(data *dataset.Dataset, rows []int) [][]int {
	members := make([][]int, max(len(data.Classes), 1))
	for _, row := range rows {
		members[data.Class(row)] = append(members[data.Class(row)], row)
	}
	return members
}
