package hsdiff

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/rawbytes"
)

// One row in heldOutEvery is held out, up to maxHeldOut.
const (
	heldOutEvery = 10
	maxHeldOut   = 5000
)

// Split returns the rows of the model's training data that it trained on and those that it held out.
// Other data is refused, with the difference named.
func (m *Model) Split(data *dataset.Dataset) (trained, heldOut []int, err error) {
	if difference := m.differenceFrom(data); difference != "" {
		return nil, nil, badinput.Errorf("this is not the data that the model was trained on: %s", difference)
	}
	return otherRows(m.heldOut, data.Len()), slices.Clone(m.heldOut), nil
}

func (m *Model) differenceFrom(data *dataset.Dataset) string {
	was, now := m.record.Data, describeData(data, rowSums(data))
	switch layout := m.record.Layout; {
	case data.Dim != layout.Dim || data.Height != layout.Height || data.Channels != layout.Channels:
		return fmt.Sprintf("it holds %s, and the model's held %s", rowShape(data.Layout), rowShape(layout))
	case now.Rows != was.Rows:
		return fmt.Sprintf("it has %d rows, and the model's had %d", now.Rows, was.Rows)
	case now.RowsHash != was.RowsHash:
		return "its rows have other values, or are in another order"
	case now.LabelsHash != was.LabelsHash || !slices.Equal(data.Classes, layout.Classes):
		return "its labels differ"
	}
	return ""
}

func rowShape(layout dataset.Layout) string {
	if layout.IsImages() {
		return fmt.Sprintf("%d×%d×%d images", layout.Height, layout.Width, layout.Channels)
	}
	return fmt.Sprintf("vectors of %d values", layout.Dim)
}

// rowSums returns a checksum of each row.
func rowSums(data *dataset.Dataset) []uint32 {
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

func describeData(data *dataset.Dataset, sums []uint32) dataRecord {
	hash := func(values any) string {
		sum := sha256.New()
		_ = binary.Write(sum, binary.LittleEndian, values) // a hash takes any slice of integers
		return hex.EncodeToString(sum.Sum(nil))
	}
	return dataRecord{
		Rows: data.Len(), Counts: data.Counts(), RowsHash: hash(sums), LabelsHash: hash(data.Labels), Resize: data.Source.Resize,
	}
}

// chooseHeldOut picks rows evenly across the classes and leaves each class at least one. Equal rows of a class
// stay on one side, since a held-out copy of a training row would reward memorising. It returns none if no class
// has two different rows.
func chooseHeldOut(data *dataset.Dataset, sums []uint32, seed uint64) []int {
	every := max(heldOutEvery, data.Len()/maxHeldOut)
	var heldOut []int
	owed := every // every row earns 1, and a held-out row costs every
	for _, rows := range groupByClass(data, otherRows(nil, data.Len())) {
		key := func(row int) uint64 { return mix(seed, uint64(sums[row])) }
		slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(key(a), key(b)) })
		if sums[rows[0]] != sums[rows[len(rows)-1]] {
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
			}
		}
	}
	slices.Sort(heldOut)
	return heldOut
}

// otherRows returns the rows below count that are not in the sorted list.
func otherRows(sorted []int, count int) []int {
	others := make([]int, 0, count-len(sorted))
	for row := range count {
		if _, found := slices.BinarySearch(sorted, row); !found {
			others = append(others, row)
		}
	}
	return others
}

func groupByClass(data *dataset.Dataset, rows []int) [][]int {
	members := make([][]int, max(len(data.Classes), 1))
	for _, row := range rows {
		members[data.Class(row)] = append(members[data.Class(row)], row)
	}
	return members
}
