package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/x448/float16"

	"github.com/hyperspherediff/hsdiff/internal/rawbytes"
)

// The kinds of array element. All but kindBrainFloat are NumPy's letters.
const (
	kindFloat      = 'f'
	kindBrainFloat = 'E'
	kindInt        = 'i'
	kindUint       = 'u'
	kindBool       = 'b'
	kindUnicode    = 'U'
	kindBytes      = 'S'
	kindPickle     = 'O'
)

// array is an n-dimensional array in a NumPy, safetensors or IDX file, of which only the header has been read.
type array struct {
	kind      byte
	size      int // of an element, in bytes
	shape     []int
	bigEndian bool
	fortran   bool
	// stored gives the elements if they can be read in any order; otherwise open does.
	stored io.ReaderAt
	open   func() (io.ReadCloser, error)
}

func (a *array) bytes() int { return product(product(a.shape...), a.size) }

func (a *array) width() int { return product(a.shape[1:]...) }

func (a *array) isText() bool { return a.kind == kindUnicode || a.kind == kindBytes }

func (a *array) isNumeric() bool {
	switch a.kind {
	case kindFloat, kindBrainFloat:
		return a.size == 2 || a.size == 4 || a.size == 8
	case kindInt, kindUint, kindBool:
		return a.size == 1 || a.size == 2 || a.size == 4 || a.size == 8
	}
	return false
}

func (a *array) unreadable() error {
	if a.kind == kindPickle {
		return errors.New("the array is pickled, and unpickling can run any code; save it with .astype('float32'), or .astype(str) for labels")
	}
	return errors.New("the array does not hold plain numbers; save it with .astype('float32')")
}

// checkSize refuses a header that claims more than the bytes that can follow it.
func (a *array) checkSize(available int) error {
	if a.kind != kindPickle && a.bytes() > available {
		return fmt.Errorf("its header promises an array of shape %v, but %w", a.shape, errTruncated)
	}
	return nil
}

// scan passes the elements to visit, little-endian, in blocks of the given number, perhaps several at once.
// If whole is not nil, the blocks are read straight into it.
func (a *array) scan(block int, whole []byte, visit func(first int, raw []byte)) error {
	total, blockBytes := a.bytes(), min(block*a.size, a.bytes())
	if total == 0 {
		return nil
	}
	spare := sync.Pool{New: func() any { return new(make([]byte, blockBytes)) }}
	readBlock := func(start int, from io.Reader) error {
		length := min(blockBytes, total-start)
		var raw []byte
		if whole != nil {
			raw = whole[start : start+length]
		} else {
			buffer := spare.Get().(*[]byte)
			defer spare.Put(buffer)
			raw = (*buffer)[:length]
		}
		if _, err := io.ReadFull(from, raw); err != nil {
			return err
		}
		a.makeLittleEndian(raw)
		visit(start/a.size, raw)
		return nil
	}
	if a.stored != nil {
		return parallel((total+blockBytes-1)/blockBytes, func(i int) error {
			return readBlock(i*blockBytes, io.NewSectionReader(a.stored, int64(i*blockBytes), int64(blockBytes)))
		})
	}
	stream, err := a.open()
	if err != nil {
		return err
	}
	defer stream.Close()
	for start := 0; start < total; start += blockBytes {
		if err := readBlock(start, stream); err != nil {
			return err
		}
	}
	// Zip and gzip verify their checksums only on reaching the end.
	if _, err := stream.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (a *array) makeLittleEndian(raw []byte) {
	word := a.size
	if a.kind == kindUnicode {
		word = 4
	}
	if a.bigEndian && word > 1 && a.kind != kindBytes {
		for element := range slices.Chunk(raw, word) {
			slices.Reverse(element)
		}
	}
}

const blockBytes = 1 << 20

// readNumbers returns the elements in row-major order.
func readNumbers[T float32 | uint8](a *array) ([]T, error) {
	if !a.isNumeric() {
		return nil, a.unreadable()
	}
	out, err := allocate[T](a.shape[0], a.width())
	if err != nil || len(out) == 0 {
		return nil, err
	}
	return out, readNumbersInto(a, out, func(int, int) {})
}

// readNumbersInto needs little memory besides out. It calls ready for each span of rows, while that is in cache.
func readNumbersInto[T float32 | uint8](a *array, out []T, ready func(from, to int)) error {
	width := a.width()
	if a.fortran && width > 1 {
		err := readColumnMajor(a, out)
		parallelSpans(a.shape[0], width, ready)
		return err
	}
	var whole []byte
	if _, toBytes := any(out).([]uint8); toBytes && a.size == 1 || !toBytes && a.kind == kindFloat && a.size == 4 {
		whole = rawbytes.Of(out)
	}
	// A huge page at a time, since two cores that touch the same fresh one both clear it.
	const spanBytes = 2 << 20
	return a.scan(width*max(1, spanBytes/a.size/width), whole, func(first int, raw []byte) {
		if whole == nil {
			convert(a, out[first:], raw)
		}
		ready(first/width, (first+len(raw)/a.size)/width)
	})
}

// readColumnMajor transposes a few columns at a time, enough to fill a cache line in each row.
func readColumnMajor[T float32 | uint8](a *array, out []T) error {
	rows, width := a.shape[0], a.width()
	columns := max(16, blockBytes/a.size/rows)
	// One block at a time, so that memory does not grow with the number of cores. Those share its rows.
	inOrder := *a
	inOrder.stored = nil
	return inOrder.scan(columns*rows, nil, func(first int, raw []byte) {
		offsets := make([]int, len(raw)/a.size/rows)
		for i := range offsets {
			index := first/rows + i
			for _, length := range a.shape[1:] {
				offsets[i], index = offsets[i]*length+index%length, index/length
			}
		}
		const pieceRows = 256
		_ = parallel((rows+pieceRows-1)/pieceRows, func(span int) error {
			var piece [pieceRows]T
			from := span * pieceRows
			n := min(pieceRows, rows-from)
			for i, offset := range offsets {
				convert(a, piece[:], raw[(i*rows+from)*a.size:][:n*a.size])
				for row, value := range piece[:n] {
					out[(from+row)*width+offset] = value
				}
			}
			return nil
		})
	})
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// convert decodes the little-endian elements in raw into dst.
func convert[T number](a *array, dst []T, raw []byte) {
	type form struct {
		kind byte
		size int
	}
	switch (form{a.kind, a.size}) {
	case form{kindFloat, 2}:
		for i, bits := range rawbytes.As[uint16](raw) {
			dst[i] = T(float16.Frombits(bits).Float32())
		}
	case form{kindBrainFloat, 2}:
		for i, bits := range rawbytes.As[uint16](raw) {
			dst[i] = T(math.Float32frombits(uint32(bits) << 16))
		}
	case form{kindFloat, 4}:
		cast(dst, rawbytes.As[float32](raw))
	case form{kindFloat, 8}:
		cast(dst, rawbytes.As[float64](raw))
	case form{kindInt, 1}:
		cast(dst, rawbytes.As[int8](raw))
	case form{kindInt, 2}:
		cast(dst, rawbytes.As[int16](raw))
	case form{kindInt, 4}:
		cast(dst, rawbytes.As[int32](raw))
	case form{kindInt, 8}:
		cast(dst, rawbytes.As[int64](raw))
	case form{kindUint, 1}, form{kindBool, 1}:
		cast(dst, raw)
	case form{kindUint, 2}:
		cast(dst, rawbytes.As[uint16](raw))
	case form{kindUint, 4}:
		cast(dst, rawbytes.As[uint32](raw))
	case form{kindUint, 8}:
		cast(dst, rawbytes.As[uint64](raw))
	}
}

func cast[To, From number](dst []To, src []From) {
	dst = dst[:len(src)]
	for i, value := range src {
		dst[i] = To(value)
	}
}

// texts spells out an array of one value for each row.
func (a *array) texts() ([]string, error) {
	if !a.isNumeric() && !a.isText() || a.size == 0 {
		return nil, a.unreadable()
	}
	texts, err := allocate[string](a.shape[0], 1)
	if err != nil {
		return nil, err
	}
	return texts, a.scan(max(1, blockBytes/a.size), nil, func(first int, raw []byte) {
		for i := range len(raw) / a.size {
			texts[first+i] = a.text(raw[i*a.size : (i+1)*a.size])
		}
	})
}

func (a *array) text(element []byte) string {
	switch a.kind {
	case kindUnicode:
		return strings.TrimRight(string(rawbytes.As[rune](element)), "\x00")
	case kindBytes:
		return string(bytes.TrimRight(element, "\x00"))
	case kindBool:
		return boolText(element[0] != 0)
	case kindInt:
		var value [1]int64
		convert(a, value[:], element)
		return strconv.FormatInt(value[0], 10)
	case kindUint:
		var value [1]uint64
		convert(a, value[:], element)
		return strconv.FormatUint(value[0], 10)
	}
	var value [1]float64
	convert(a, value[:], element)
	return numberText(value[0], 8*max(a.size, 4))
}

// boolText spells a truth value as Python does.
func boolText(value bool) string {
	if value {
		return "True"
	}
	return "False"
}
