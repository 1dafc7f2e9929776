package dataset

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/hyperspherediff/hsdiff/internal/rawbytes"
)

// The library reads a column's pages one after another, and pandas puts a million rows in one column chunk.
// So we list the pages ourselves, check what they claim, and have the library's codecs decode them on all cores.

var errParquetDamaged = errors.New("its Parquet data is damaged; copy or save it again")

// chunk is the part of a column that lies in one row group.
type chunk struct {
	in   *input
	leaf *parquet.Column
	// logical is the column's annotation, or nil.
	logical  format.LogicalTypeValue
	meta     *format.ColumnMetaData
	firstRow int
	rows     int
	// lent is the buffer that holds its decoded dictionary.
	lent *pageData
}

// page is a data page that has been found but not read.
type page struct {
	*chunk
	header format.PageHeader
	offset int64
	// dictionary is nil unless the chunk has one.
	dictionary func() (*pageData, error)
}

// pageData is a decoded page. Its buffers are reused from page to page.
type pageData struct {
	// repetition has a 0 where a row starts, and definition is below defined where there is no value.
	// Either is empty if the column needs none.
	repetition, definition []byte
	defined                byte
	// entries counts the levels, and present those that have a value.
	entries, present int
	// values holds the values that are present, as element describes them; byte strings have offsets instead.
	values  []byte
	offsets []uint32
	element array
	// With a dictionary, indexes take the place of values.
	indexes    []int32
	dictionary *pageData

	stored, unpacked, decoded []byte
}

var pageBuffers = sync.Pool{New: func() any { return new(pageData) }}

// pages lists the chunk's data pages, or its first few.
func (c *chunk) pages(most int) (pages []page, err error) {
	defer catchPanic(&err)
	start := c.meta.DataPageOffset
	if c.meta.DictionaryPageOffset > 0 {
		start = c.meta.DictionaryPageOffset
	}
	end := start + c.meta.TotalCompressedSize
	if start < 0 || end < start || end > int64(c.in.size) {
		return nil, errTruncated
	}
	var dictionary func() (*pageData, error)
	buffered := bufio.NewReaderSize(nil, 512)
	for offset := start; offset < end && len(pages) < most; {
		section := io.NewSectionReader(c.in.file, offset, end-offset)
		buffered.Reset(section)
		p := page{chunk: c, dictionary: dictionary}
		if thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(buffered)).Decode(&p.header) != nil {
			return nil, errParquetDamaged
		}
		read, _ := section.Seek(0, io.SeekCurrent)
		p.offset = offset + read - int64(buffered.Buffered())
		offset = p.offset + int64(p.header.CompressedPageSize)
		// Zstandard, the tightest codec here, needs 4 bytes for each 128 kB.
		const maxRatio = 1 << 15
		if offset < p.offset || offset > end || p.header.UncompressedPageSize < 0 ||
			int(p.header.UncompressedPageSize) > maxRatio*int(p.header.CompressedPageSize) {
			return nil, errParquetDamaged
		}
		switch p.header.Type {
		case format.DictionaryPage:
			dictionary = sync.OnceValues(func() (*pageData, error) {
				data := pageBuffers.Get().(*pageData)
				c.lent = data
				return data, p.decode(data)
			})
		case format.DataPage, format.DataPageV2:
			pages = append(pages, p)
		}
	}
	return pages, nil
}

func resized(buffer []byte, size int32) []byte { return slices.Grow(buffer[:0], int(size))[:size] }

func (p page) decode(d *pageData) (err error) {
	defer catchPanic(&err)
	d.stored = resized(d.stored, p.header.CompressedPageSize)
	if _, err := p.in.file.ReadAt(d.stored, p.offset); err != nil {
		return err
	}
	if p.header.CRC != 0 && crc32.ChecksumIEEE(d.stored) != uint32(p.header.CRC) {
		return errParquetDamaged
	}
	body, levels, compressed := d.stored, [2][]byte{}, p.meta.Codec != format.Uncompressed
	var encoding format.Encoding
	switch p.header.Type {
	case format.DictionaryPage:
		d.entries, encoding = int(p.header.DictionaryPageHeader.V.NumValues), format.Plain
	case format.DataPage:
		d.entries, encoding = int(p.header.DataPageHeader.V.NumValues), p.header.DataPageHeader.V.Encoding
	default: // in version 2, the levels are not compressed
		h := p.header.DataPageHeaderV2.V
		d.entries, encoding = int(h.NumValues), h.Encoding
		levels[0], body = body[:h.RepetitionLevelsByteLength], body[h.RepetitionLevelsByteLength:]
		levels[1], body = body[:h.DefinitionLevelsByteLength], body[h.DefinitionLevelsByteLength:]
		compressed = compressed && (!h.IsCompressed.Valid || h.IsCompressed.V)
	}
	if compressed && len(body) > 0 {
		if d.unpacked, err = parquet.LookupCompressionCodec(p.meta.Codec).Decode(resized(d.unpacked, p.header.UncompressedPageSize), body); err != nil {
			return fmt.Errorf("a page cannot be unpacked (%w); save it again with Snappy or Zstandard", err)
		}
		body = d.unpacked
	}

	d.present, d.defined = d.entries, byte(p.leaf.MaxDefinitionLevel())
	d.repetition, d.definition = d.repetition[:0], d.definition[:0]
	for i, highest := range []int{p.leaf.MaxRepetitionLevel(), p.leaf.MaxDefinitionLevel()} {
		if highest == 0 || p.header.Type == format.DictionaryPage {
			continue
		}
		if p.header.Type == format.DataPage {
			end := 4 + int(binary.LittleEndian.Uint32(body))
			levels[i], body = body[4:end], body[end:]
		}
		decoded := []*[]byte{&d.repetition, &d.definition}[i]
		if *decoded, err = (&rle.Encoding{BitWidth: bits.Len(uint(highest))}).DecodeLevels(*decoded, levels[i]); err != nil || len(*decoded) < d.entries {
			return errParquetDamaged
		}
		if *decoded = (*decoded)[:d.entries]; i == 1 {
			d.present = bytes.Count(d.definition, []byte{d.defined})
		}
	}
	if d.entries < 0 {
		return errParquetDamaged
	}
	return p.decodeValues(d, body, encoding)
}

func (p page) decodeValues(d *pageData, body []byte, encoding format.Encoding) (err error) {
	present := d.present
	d.dictionary = nil
	if encoding == format.RLEDictionary || encoding == format.PlainDictionary { //nolint:staticcheck // old files have it
		if p.dictionary == nil {
			return errParquetDamaged
		}
		if d.dictionary, err = p.dictionary(); err != nil {
			return err
		}
		d.indexes, err = parquet.RLEDictionary.DecodeInt32(d.indexes, body)
		if err != nil || len(d.indexes) < present {
			return errParquetDamaged
		}
		return nil
	}

	physical := p.leaf.Type()
	d.element, d.values = p.element(), body
	if encoding != format.Plain || physical.Kind() == parquet.ByteArray {
		values, err := physical.Decode(physical.NewValues(d.decoded[:0], d.offsets[:0]), body, parquet.LookupEncoding(encoding))
		if err != nil {
			return errParquetDamaged
		}
		d.values, d.offsets = values.Data()
		d.decoded = d.values
	}
	held := len(d.values) / max(1, d.element.size)
	switch physical.Kind() {
	case parquet.ByteArray:
		held = max(0, len(d.offsets)-1)
	case parquet.Boolean:
		d.values = unpackBits(d.values)
		held = len(d.values)
	}
	if held < present {
		return errParquetDamaged
	}
	// With no capacity to spare, an index beyond the dictionary panics, and is reported as damage.
	if size := present * d.element.size; size > 0 {
		d.values = d.values[:size:size]
	}
	if decimal, ok := p.logical.(*format.DecimalType); ok {
		d.scaleDecimals(present, int(decimal.Scale))
	}
	return nil
}

func unpackBits(packed []byte) []byte {
	unpacked := make([]byte, 8*len(packed))
	for i := range unpacked {
		unpacked[i] = packed[i/8] >> (i % 8) & 1
	}
	return unpacked
}

// scaleDecimals turns the scaled integers in which databases export numbers into floats.
func (d *pageData) scaleDecimals(n, scale int) {
	numbers := make([]float64, n)
	for i := range numbers {
		if raw := d.raw(i); d.element.kind == kindInt {
			convert(&d.element, numbers[i:], raw)
		} else { // big-endian two's complement
			value := new(big.Int).SetBytes(raw)
			if raw[0] >= 0x80 {
				value.Sub(value, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
			}
			numbers[i], _ = value.Float64()
		}
		numbers[i] /= math.Pow10(scale)
	}
	d.values, d.element = rawbytes.Of(numbers), array{kind: kindFloat, size: 8}
}

// element describes the chunk's values as an array's elements. Byte strings have size 0.
func (c *chunk) element() array {
	t, whole := c.leaf.Type(), byte(kindInt)
	if logical, ok := c.logical.(*format.IntType); ok && !logical.IsSigned {
		whole = kindUint
	}
	_, half := c.logical.(*format.Float16Type)
	switch kind := t.Kind(); {
	case kind == parquet.Boolean:
		return array{kind: kindBool, size: 1}
	case kind == parquet.Int32:
		return array{kind: whole, size: 4}
	case kind == parquet.Int64:
		return array{kind: whole, size: 8}
	case kind == parquet.Float:
		return array{kind: kindFloat, size: 4}
	case kind == parquet.Double:
		return array{kind: kindFloat, size: 8}
	case kind == parquet.ByteArray:
		return array{kind: kindBytes}
	case half && t.Length() == 2:
		return array{kind: kindFloat, size: 2}
	case kind == parquet.FixedLenByteArray:
		return array{kind: kindBytes, size: t.Length()}
	}
	return array{size: 12} // the old timestamps
}

// raw returns the bytes of the i-th value that is present.
func (d *pageData) raw(i int) []byte {
	switch size := d.element.size; {
	case d.dictionary != nil:
		return d.dictionary.raw(int(d.indexes[i]))
	case size > 0:
		return d.values[i*size : (i+1)*size]
	}
	return d.values[d.offsets[i]:d.offsets[i+1]]
}

func (d *pageData) text(i int) string {
	if d.dictionary != nil {
		return d.dictionary.text(int(d.indexes[i]))
	}
	return d.element.text(d.raw(i))
}

// floats fills dst from the values that are present, starting at the first-th.
func (d *pageData) floats(dst []float32, first int) {
	if d.dictionary == nil {
		convert(&d.element, dst, d.values[first*d.element.size:(first+len(dst))*d.element.size])
		return
	}
	element, indexes := &d.dictionary.element, d.indexes[first:first+len(dst)]
	if element.kind == kindFloat && element.size == 4 {
		lookUp(dst, rawbytes.As[float32](d.dictionary.values), indexes)
		return
	}
	if element.kind == kindFloat && element.size == 8 {
		lookUp(dst, rawbytes.As[float64](d.dictionary.values), indexes)
		return
	}
	for i, index := range indexes {
		convert(element, dst[i:], d.dictionary.raw(int(index)))
	}
}

func lookUp[T number](dst []float32, words []T, indexes []int32) {
	for i, index := range indexes {
		dst[i] = float32(words[index])
	}
}

// position is a place in a column: so many rows have started, and the last has so many entries.
type position struct{ rows, entries int }

// after returns the position that follows a page.
func (at position) after(d *pageData) position {
	if len(d.repetition) == 0 {
		return position{at.rows + d.entries, 0}
	}
	last := bytes.LastIndexByte(d.repetition, 0)
	if last < 0 {
		return position{at.rows, at.entries + d.entries}
	}
	return position{at.rows + bytes.Count(d.repetition, []byte{0}), d.entries - last}
}

// scanChunks decodes the chunks' pages on all cores, and visits each with its chunk's index and its position.
func scanChunks(chunks []*chunk, visit func(chunk int, d *pageData, at position) error) error {
	// A page learns where it starts from the one before, which has been started already.
	type task struct {
		page
		index, number int // of the chunk, and of the page in it
		last          bool
		start, end    chan position
	}
	var tasks []task
	for i, c := range chunks {
		pages, err := c.pages(maxRows)
		if err != nil {
			return err
		}
		if len(pages) == 0 && c.rows > 0 {
			return errParquetDamaged
		}
		start := make(chan position, 1)
		start <- position{rows: c.firstRow}
		for j, p := range pages {
			end := make(chan position, 1)
			tasks, start = append(tasks, task{p, i, j, j == len(pages)-1, start, end}), end
		}
	}
	// Taking the chunks in turn keeps the cores from waiting on one dictionary.
	slices.SortStableFunc(tasks, func(a, b task) int { return a.number - b.number })
	defer func() {
		for _, c := range chunks {
			if c.lent != nil {
				pageBuffers.Put(c.lent)
				c.lent = nil
			}
		}
	}()
	return parallel(len(tasks), func(i int) (err error) {
		t := tasks[i]
		defer close(t.end)
		defer catchPanic(&err)
		d := pageBuffers.Get().(*pageData)
		defer pageBuffers.Put(d)
		if err := t.decode(d); err != nil {
			return err
		}
		start, ok := <-t.start
		end := start.after(d)
		startsMidRow := start.rows == t.firstRow && len(d.repetition) > 0 && d.repetition[0] != 0
		if limit := t.firstRow + t.rows; !ok || startsMidRow || end.rows > limit || t.last && end.rows != limit {
			return errParquetDamaged
		}
		t.end <- end
		return visit(t.index, d, start)
	})
}
