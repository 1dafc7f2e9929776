package hsdiff

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
)

// Split returns the rows of the model's training data that it trained on and those that it held out.
// Other data is refused, with the difference named.
func (m *Model) Split(data *dataset.Dataset) (trained, heldOut []int, err error) {
	if difference := m.differenceFrom(data); difference != "" {
		return nil, nil, badinput.Errorf("this is not the data that the model was trained on: %s", difference)
	}
	return rowset.Others(m.heldOut, data.Len()), slices.Clone(m.heldOut), nil
}

func (m *Model) differenceFrom(data *dataset.Dataset) string {
	was, now := m.record.Data, describeData(data, rowset.Sums(data))
	switch layout := m.record.Layout; {
	case !sameShape(data.Layout, layout):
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
