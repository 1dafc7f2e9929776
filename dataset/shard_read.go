package dataset

import (
	"fmt"
	"io"
	"io/fs"

	"github.com/klauspost/compress/zip"

	"github.com/hyperspherediff/hsdiff/internal/rawbytes"
)

// shardBatchValues bounds what reading a shard holds in memory.
const shardBatchValues = 1 << 20

// Stream hands the rows to use, a batch at a time, and stops if that fails. Damage to the values is found by checksum,
// so only after the last batch.
func (s *Shard) Stream(use func(batch *Dataset) error) error {
	var stopped error
	err := s.inArchive(func(archive *zip.Reader) error {
		r := newShardReader(s, archive)
		for left := s.Rows; left > 0 && stopped == nil; {
			batch := r.batch(min(left, max(1, shardBatchValues/(s.Layout.Dim+len(s.Extras)+r.labelSize))))
			if r.err != nil {
				return r.err
			}
			stopped, left = use(batch), left-batch.Len()
		}
		if stopped != nil {
			return stopped
		}
		return r.finish()
	})
	if err != nil && stopped == nil {
		return s.refuse(err)
	}
	return stopped
}

// shardReader reads the arrays of a shard side by side. Its first error ends all reading.
type shardReader struct {
	*Shard
	archive *zip.Reader
	arrays  map[string]fs.File
	// classes finds a class by its element in the array y.
	classes   map[string]int32
	labelType string
	labelSize int
	err       error
}

func newShardReader(s *Shard, archive *zip.Reader) *shardReader {
	r := &shardReader{Shard: s, archive: archive, arrays: map[string]fs.File{}, classes: map[string]int32{}}
	var elements [][]byte
	r.labelType, elements = encodeLabels(s.Layout)
	for class, element := range elements {
		r.classes[string(element)], r.labelSize = int32(class), len(element)
	}
	return r
}

func (r *shardReader) batch(rows int) *Dataset {
	batch := &Dataset{Layout: r.Layout}
	if batch.IsImages() {
		batch.Pixels = make([]uint8, rows*batch.Dim)
	} else {
		batch.Vectors = make([]float32, rows*batch.Dim)
	}
	r.read("x", rowsHeader(r.Layout, r.Rows), rowBytes(batch))
	if len(batch.Classes) > 0 {
		batch.Labels = r.labels(rows)
	}
	for _, e := range r.Extras {
		if e.Bools != nil {
			e.Bools = make([]bool, rows)
			r.read(e.Name, npyHeader("|b1", r.Rows), rawbytes.Of(e.Bools))
		} else {
			e.Floats = make([]float32, rows)
			r.read(e.Name, npyHeader("<f4", r.Rows), rawbytes.Of(e.Floats))
		}
		batch.Extras = append(batch.Extras, e)
	}
	return batch
}

func (r *shardReader) labels(rows int) []int32 {
	labels, raw := make([]int32, rows), make([]byte, rows*r.labelSize)
	r.read("y", npyHeader(r.labelType, r.Rows), raw)
	for row := range labels {
		var known bool
		if labels[row], known = r.classes[string(raw[row*r.labelSize:][:r.labelSize])]; !known && r.err == nil {
			r.err = fmt.Errorf("a label is none of its classes, so %w", errShardChanged)
		}
	}
	return labels
}

// read fills dst with the next values of an array, which must start with the given header.
func (r *shardReader) read(name string, header, dst []byte) {
	if r.err == nil && r.arrays[name] == nil {
		r.arrays[name], r.err = r.open(name, header)
	}
	if r.err == nil {
		_, r.err = io.ReadFull(r.arrays[name], dst)
	}
}

func (r *shardReader) open(name string, header []byte) (fs.File, error) {
	found := make([]byte, len(header))
	array, err := r.archive.Open(name + ".npy")
	if err == nil {
		_, err = io.ReadFull(array, found)
	}
	if err != nil || string(found) != string(header) {
		return nil, fmt.Errorf("its array %s is missing or of another shape, so %w", quote(name), errShardChanged)
	}
	return array, nil
}

// finish reads each array to its end, which is where its checksum is tested.
func (r *shardReader) finish() error {
	for _, array := range r.arrays {
		if more, err := io.Copy(io.Discard, array); err != nil || more > 0 {
			return errShardChanged
		}
	}
	return nil
}
