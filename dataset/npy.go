package dataset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/hyperspherediff/hsdiff/internal/rawbytes"
)

const npyMagic = "\x93NUMPY"

// npyFields match the entries of the Python dictionary that heads an array, in any order.
var npyFields = sync.OnceValue(func() (fields struct{ descr, order, shape *regexp.Regexp }) {
	fields.descr = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([a-zA-Z])(\d{0,8})|\[)`)
	fields.order = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	fields.shape = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
	return fields
})

// readNpyHeader reads up to the first element, and returns the array and the header's length.
func readNpyHeader(r io.Reader) (*array, int, error) {
	const longestHeader = 1 << 20
	errDamaged := errors.New("its NumPy header is damaged; save it again with numpy.save")
	start := make([]byte, len(npyMagic)+2)
	if _, err := io.ReadFull(r, start); err != nil {
		return nil, 0, err
	}
	version := start[len(npyMagic)]
	if !bytes.HasPrefix(start, []byte(npyMagic)) || version < 1 || version > 3 {
		return nil, 0, errDamaged
	}
	var length [4]byte
	lengthBytes := min(2*int(version), len(length))
	if _, err := io.ReadFull(r, length[:lengthBytes]); err != nil {
		return nil, 0, err
	}
	if binary.LittleEndian.Uint32(length[:]) > longestHeader {
		return nil, 0, errDamaged
	}
	header := make([]byte, binary.LittleEndian.Uint32(length[:]))
	if _, err := io.ReadFull(r, header); err != nil {
		return nil, 0, err
	}

	fields := npyFields()
	descr, order, shape := fields.descr.FindSubmatch(header), fields.order.FindSubmatch(header), fields.shape.FindSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return nil, 0, errDamaged
	}
	a := &array{size: int(integer(string(descr[3]))), bigEndian: string(descr[1]) == ">", fortran: string(order[1]) == "True"}
	if kind := descr[2]; len(kind) > 0 && kind[0] != kindBrainFloat && (kind[0] != kindBool || a.size == 1) {
		a.kind = kind[0]
	}
	if a.kind == kindUnicode {
		a.size *= 4
	}
	for field := range strings.FieldsFuncSeq(string(shape[1]), func(r rune) bool { return r < '0' || r > '9' }) {
		size, err := strconv.Atoi(field)
		if err != nil {
			return nil, 0, errDamaged
		}
		a.shape = append(a.shape, size)
	}
	return a, len(start) + lengthBytes + len(header), nil
}

// npyHeader returns the header of a row-major array, padded as NumPy pads it.
func npyHeader(descr string, shape ...int) []byte {
	const prefix, alignment = len(npyMagic) + 4, 64
	var sizes strings.Builder
	for _, size := range shape {
		fmt.Fprintf(&sizes, "%d, ", size)
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, strings.TrimSpace(sizes.String()))
	text += strings.Repeat(" ", alignment-1-(prefix+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(text))), text...)
}

// rowsHeader returns the header of the array of all vectors or images.
func rowsHeader(layout Layout, rows int) []byte {
	if layout.IsImages() {
		return npyHeader("|u1", rows, layout.Height, layout.Width, layout.Channels)
	}
	return npyHeader("<f4", rows, layout.Dim)
}

func rowBytes(batch *Dataset) []byte {
	if batch.IsImages() {
		return batch.Pixels
	}
	return rawbytes.Of(batch.Vectors)
}
