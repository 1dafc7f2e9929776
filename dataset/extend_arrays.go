package dataset

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/hyperspherediff/hsdiff/internal/rawbytes"
)

// arraysCopy extends a file of arrays into .npz or .npy, with its other arrays and the digits of float64 rows.
type arraysCopy struct {
	*conversion
	// exact holds the arrays of the real rows if they are float64: the vectors, or the latitudes and the longitudes.
	exact, others []keptArray
}

// keptArray is an array in memory, little-endian and row-major, or else a .npy file as it was.
type keptArray struct {
	name string
	// array is nil for a whole file.
	*array
	data []byte
	// perRow says that it has an entry for each row.
	perRow bool
}

func (e *Extension) extendArrays() (extender, error) {
	from := e.original.Source.origin
	in, err := openInput(from.files[0])
	if err != nil {
		return nil, err
	}
	defer in.close()
	set, err := in.arrays(from.format)
	if err != nil {
		return nil, err
	}
	if len(set.names) <= slices.Max(slices.Concat(from.rows, from.others)) {
		return nil, errChanged
	}
	if err := checkUnmarked(set.names); err != nil {
		return nil, err
	}
	if e.ending() != ".npz" && e.ending() != ".npy" {
		return e.convertArrays(set)
	}
	c := &arraysCopy{}
	for _, i := range from.rows {
		if a := set.arrays[i]; a.kind == kindFloat && a.size == 8 && !e.IsImages() {
			kept, err := e.keep(a)
			if err != nil {
				return nil, set.within(i, err)
			}
			c.exact = append(c.exact, kept)
		}
	}
	if len(c.exact) < len(from.rows) {
		c.exact = nil
	}
	for _, i := range from.others {
		var kept keptArray
		switch a := set.arrays[i]; {
		case a.isText() || a.isNumeric() && a.kind != kindBrainFloat:
			kept, err = e.keep(a)
		case from.format == formatNpz:
			e.note("the array %s is not of plain numbers or text, so it is copied as it is, with no entries for the new rows", quote(set.names[i]))
			kept.data, err = readMember(in, set.names[i]+".npy")
		default:
			e.note("NumPy has no type for the array %s, so it is left out", quote(set.names[i]))
			continue
		}
		if err != nil {
			return nil, set.within(i, err)
		}
		kept.name = e.freeName(set.names[i], func(name string) bool {
			return name == "x" || name == "y" || e.LatLon && (name == "latitude" || name == "longitude")
		})
		c.others = append(c.others, kept)
	}
	c.conversion, err = e.convert(nil)
	return c, err
}

func readMember(in *input, name string) ([]byte, error) {
	archive, err := listZip(in)
	if err != nil {
		return nil, err
	}
	return archive.read(memberName(name))
}

// convertArrays keeps the arrays that fit in a column.
func (e *Extension) convertArrays(set *arraySet) (extender, error) {
	_, total := e.inputRows()
	var others []Extra
	var rest []string
	for _, i := range e.original.Source.origin.others {
		if a := set.arrays[i]; !slices.Contains(set.columns(total), i) || !a.isText() && !a.isNumeric() {
			rest = append(rest, set.names[i])
			continue
		}
		cells, err := set.arrays[i].texts()
		if err != nil {
			return nil, set.within(i, err)
		}
		others = append(others, Extra{Name: set.names[i], Texts: cells})
	}
	e.noteLeftOut(rest)
	return e.convert(others)
}

// keep reads an array, without the entries of the rows that were skipped.
func (e *Extension) keep(a *array) (k keptArray, err error) {
	rows, total := e.inputRows()
	k.array, k.perRow = a, len(a.shape) > 0 && a.shape[0] == total
	if k.data, err = allocate[byte](a.bytes(), 1); err != nil {
		return k, err
	}
	if err := a.scan(max(1, blockBytes/max(a.size, 1)), k.data, func(int, []byte) {}); err != nil {
		return k, err
	}
	if a.fortran && len(a.shape) > 1 {
		k.data = rowMajor(k.data, a.shape, a.size)
	}
	if k.perRow && len(rows) < total {
		k.data = gather(k.data, len(k.data)/total, rows)
	}
	return k, nil
}

// rowMajor reorders the elements of a column-major array.
func rowMajor(data []byte, shape []int, size int) []byte {
	out := make([]byte, len(data))
	for i := 0; i*size < len(data); i++ {
		place, rest := 0, i
		for _, length := range shape {
			place, rest = place*length+rest%length, rest/length
		}
		copy(out[place*size:], data[i*size:][:size])
	}
	return out
}

// blank returns the element that stands for no value: NaN, -1, zero or no text.
func (a *array) blank() []byte {
	switch {
	case a.kind == kindInt:
		return bytes.Repeat([]byte{0xff}, a.size)
	case a.kind != kindFloat:
		return make([]byte, a.size)
	case a.size == 2:
		return rawbytes.Of([]uint16{float16.NaN().Bits()})
	case a.size == 4:
		return rawbytes.Of([]float32{float32(math.NaN())})
	}
	return rawbytes.Of([]float64{math.NaN()})
}

// pieces returns a .npy file of the array for so many rows, of which those beyond its own are blank.
func (k keptArray) pieces(rows int) [][]byte {
	if k.array == nil {
		return [][]byte{k.data}
	}
	shape, length := slices.Clone(k.shape), k.size
	if k.kind == kindUnicode {
		length /= 4
	}
	if k.perRow {
		shape[0] = rows
	}
	blanks := bytes.Repeat(k.blank(), product(shape...)-len(k.data)/max(k.size, 1))
	return [][]byte{npyHeader(fmt.Sprintf("<%c%d", k.kind, length), shape...), k.data, blanks}
}

// followedBy returns a .npy file of float64 values and then more.
func (k keptArray) followedBy(more []float32, shape ...int) [][]byte {
	wide := make([]float64, len(more))
	cast(wide, more)
	return [][]byte{npyHeader("<f8", shape...), k.data, rawbytes.Of(wide)}
}

func writePieces(w io.Writer, pieces [][]byte) error {
	for _, piece := range pieces {
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

func (c *arraysCopy) finish(added *Dataset) (err error) {
	c.abort()
	joined, out := Join(c.original, added), c.output
	out.rows = joined.Len()
	var names []string
	var members [][][]byte
	add := func(name string, pieces [][]byte) { names, members = append(names, name), append(members, pieces) }
	add("x", [][]byte{rowsHeader(out.Layout, out.rows), rowBytes(joined)})
	switch len(c.exact) {
	case 1:
		members[0] = c.exact[0].followedBy(added.Vectors, out.rows, out.Dim)
	case 2:
		joined.LatLon = false // or the sink would write its own degrees
		for axis, degrees := range globeColumns(added) {
			add(degrees.Name, c.exact[axis].followedBy(degrees.Floats, out.rows))
		}
	}
	for _, other := range c.others {
		add(other.name, other.pieces(out.rows))
	}

	var whole sink
	var archive *npzSink
	if out.ending() == ".npy" {
		pair, err := createEmptyNpy(out)
		if err != nil {
			return err
		}
		_ = writePieces(pair.file, members[0]) // a buffered writer repeats its error on Flush
		whole, archive, names, members = pair, pair.columns, names[1:], members[1:]
	} else {
		if archive, err = createColumnsNpz(out); err != nil {
			return err
		}
		whole = archive
	}
	defer whole.abort()
	for i, name := range names {
		w, err := archive.member(name, nil)
		if err == nil {
			err = writePieces(w, members[i])
		}
		if err != nil {
			return err
		}
	}
	if err := archive.write(joined); err != nil {
		return err
	}
	return whole.commit()
}
