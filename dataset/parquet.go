package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/tidwall/gjson"
)

// parquetTable is one Parquet file, or several shards with the same columns.
type parquetTable struct {
	table
	rows int
	// chunks holds each column's chunks, in order of rows.
	chunks [][]*chunk
	// classNames holds the names that Hugging Face records for a column of class numbers.
	classNames [][]gjson.Result
}

func openParquet(shards ...*input) (_ *table, err error) {
	defer catchPanic(&err)
	p := &parquetTable{}
	for _, in := range shards {
		if err := p.addShard(in); err != nil {
			if len(shards) > 1 {
				err = inFile(in.path, err)
			}
			return nil, err
		}
	}
	if p.rows == 0 {
		return nil, errNoRows
	}
	for i := range p.names {
		c, err := p.judgeColumn(i)
		if err != nil {
			return nil, err
		}
		p.columns = append(p.columns, c)
	}
	p.read = p.readColumns
	return &p.table, nil
}

func leavesOf(node *parquet.Column) []*parquet.Column {
	if node.Leaf() {
		return []*parquet.Column{node}
	}
	var leaves []*parquet.Column
	for _, child := range node.Columns() {
		leaves = append(leaves, leavesOf(child)...)
	}
	return leaves
}

// leafName drops the levels that only wrap a list's items or an image's bytes.
func leafName(leaf *parquet.Column) string {
	path := leaf.Path()
	for len(path) > 1 && slices.Contains([]string{"list", "element", "item", "array", "bytes"}, path[len(path)-1]) {
		path = path[:len(path)-1]
	}
	return strings.Join(path, ".")
}

func (p *parquetTable) addShard(in *input) error {
	if in.gzipped {
		return errors.New("it is a gzipped Parquet file; unzip it first")
	}
	file, err := parquet.OpenFile(in.file, int64(in.size), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return errors.New("its Parquet footer is missing or damaged, so it may be cut short; copy or save it again")
	}
	leaves := leavesOf(file.Root())
	var names nameList
	for _, leaf := range leaves {
		names = append(names, leafName(leaf))
	}
	if p.names == nil {
		p.names, p.chunks = names, make([][]*chunk, len(names))
		features, _ := file.Lookup("huggingface")
		for _, name := range names {
			p.classNames = append(p.classNames, gjson.Get(features, "info.features."+gjson.Escape(name)+".names").Array())
		}
	}
	if !slices.Equal(names, p.names) {
		return fmt.Errorf("its columns (%s) are not those of the first file (%s); give one file", quoteAll(names), quoteAll(p.names))
	}
	logical := logicalTypes(file, leaves)
	for _, group := range file.Metadata().RowGroups {
		if group.NumRows < 0 || group.NumRows > maxRows || len(group.Columns) != len(leaves) {
			return errParquetDamaged
		}
		if group.NumRows == 0 {
			continue
		}
		for i, leaf := range leaves {
			p.chunks[i] = append(p.chunks[i], &chunk{
				in: in, leaf: leaf, logical: logical[i], meta: &group.Columns[i].MetaData, firstRow: p.rows, rows: int(group.NumRows),
			})
		}
		p.rows += int(group.NumRows)
	}
	return nil
}

// logicalTypes returns each leaf's annotation. The library's types cover the old kind of annotation, and the
// schema as stored covers float16, which they lose.
func logicalTypes(file *parquet.File, leaves []*parquet.Column) (types []format.LogicalTypeValue) {
	for _, element := range file.Metadata().Schema {
		if !element.Type.Valid {
			continue
		}
		logical := element.LogicalType.Value
		if converted := leaves[len(types)].Type().LogicalType(); logical == nil && converted != nil {
			logical = converted.Value
		}
		types = append(types, logical)
	}
	return types
}

// firstPage decodes the start of a column.
func (p *parquetTable) firstPage(i int) (*pageData, error) {
	pages, err := p.chunks[i][0].pages(1)
	if err != nil {
		return nil, err
	}
	if len(pages) == 0 {
		return nil, errParquetDamaged
	}
	d := new(pageData)
	return d, pages[0].decode(d)
}

func (p *parquetTable) judgeColumn(i int) (c column, err error) {
	leaf := p.chunks[i][0].leaf
	element, logical := p.chunks[i][0].element(), p.chunks[i][0].logical
	_, isDecimal := logical.(*format.DecimalType)
	c.sample = sync.OnceValue(func() (cells []string) {
		d, err := p.firstPage(i)
		if err == nil { // damage is reported if the column is read
			defer catchPanic(&err)
			cells = make([]string, min(d.entries, sampleRows))
			eachScalar(d, len(cells), func(entry, value int) { cells[entry] = d.text(value) })
		}
		return cells
	})
	switch logical.(type) {
	case *format.DateType, *format.TimeType, *format.TimestampType, *format.UUIDType, *format.NullType:
		return c, nil
	}
	switch numeric := element.isNumeric() || isDecimal; {
	case leaf.MaxRepetitionLevel() > 0 && numeric:
		d, err := p.firstPage(i)
		if err != nil {
			return c, err
		}
		// Lists of several lists, such as an embedding for each token, are no vectors.
		if leaf.MaxRepetitionLevel() == 1 || bytes.IndexByte(d.repetition, 1) < 0 {
			c.kind, c.length = columnList, usualLength(d)
		}
	case leaf.MaxRepetitionLevel() > 0:
	case element.kind == kindBool:
		c.kind = columnText
	case numeric:
		c.kind = columnNumber
	case leaf.Type().Kind() != parquet.ByteArray:
	case logical == nil && (leaf.Name() == "bytes" || slices.ContainsFunc(c.sample(), startsLikeImage)):
		c.kind = columnImage
	case leaf.Name() != "path":
		c.kind, c.storedAsText = columnText, true
	}
	return c, nil
}

func startsLikeImage(data string) bool {
	_, _, err := image.DecodeConfig(strings.NewReader(data))
	return err == nil
}

// usualLength returns the length of most lists in a page. One of a single entry is a null or a stand-in for one.
func usualLength(d *pageData) int {
	var lengths []int
	eachList(d, func(from, to int) {
		if to-from > 1 && len(lengths) < sampleRows {
			lengths = append(lengths, to-from)
		}
	})
	return mostCommon(lengths)
}

// eachList visits the entries of each row in a page of lists. The first and last row may reach into other pages.
func eachList(d *pageData, visit func(from, to int)) {
	for from := 0; from < len(d.repetition); {
		to := len(d.repetition)
		if next := bytes.IndexByte(d.repetition[from+1:], 0); next >= 0 {
			to = from + 1 + next
		}
		visit(from, to)
		from = to
	}
}

// eachScalar visits those of a page's first entries that have a value, with the index of that value.
func eachScalar(d *pageData, entries int, visit func(entry, value int)) {
	value := 0
	for entry := range entries {
		if len(d.definition) == 0 || d.definition[entry] == d.defined {
			visit(entry, value)
			value++
		}
	}
}

// chunksAtOnce bounds the dictionaries and columns that are in memory at one time.
const chunksAtOnce = 16

// scan visits every page of a column.
func (p *parquetTable) scan(column int, visit func(d *pageData, at position) error) error {
	for chunks := range slices.Chunk(p.chunks[column], chunksAtOnce) {
		err := scanChunks(chunks, func(_ int, d *pageData, at position) error { return visit(d, at) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *parquetTable) readColumns(l *loader, s selection) (texts [][]string, err error) {
	chosen := slices.Concat(s.rows, s.texts)
	if err := parallel(len(chosen), func(i int) error { return p.checkClaims(chosen[i]) }); err != nil {
		return nil, err
	}
	if l.Vectors, err = allocate[float32](p.rows, l.Dim); err != nil {
		return nil, err
	}
	l.expect(p.rows)
	for _, i := range s.texts {
		cells, err := p.readTexts(i)
		if err != nil {
			return nil, err
		}
		texts = append(texts, cells)
	}
	if len(s.rows) == 0 {
		return texts, nil
	}
	switch p.columns[s.rows[0]].kind {
	case columnImage:
		return texts, p.readImages(l, s.rows[0])
	case columnList:
		return texts, p.readLists(l, s.rows[0])
	}
	return texts, p.readNumberColumns(l, s.rows)
}

// checkClaims refuses more rows than the pages of a column hold, before anything is allocated for them.
func (p *parquetTable) checkClaims(column int) error {
	for _, c := range p.chunks[column] {
		pages, err := c.pages(maxRows)
		if err != nil {
			return err
		}
		entries := 0
		for _, page := range pages {
			entries += int(page.header.DataPageHeader.V.NumValues) + int(page.header.DataPageHeaderV2.V.NumValues)
		}
		if entries < c.rows || c.leaf.MaxRepetitionLevel() != p.chunks[column][0].leaf.MaxRepetitionLevel() {
			return errParquetDamaged
		}
	}
	return nil
}

func (p *parquetTable) readTexts(column int) ([]string, error) {
	cells, err := allocate[string](p.rows, 1)
	if err != nil || p.chunks[column][0].leaf.MaxRepetitionLevel() > 0 {
		return cells, err
	}
	err = p.scan(column, func(d *pageData, at position) error {
		eachScalar(d, d.entries, func(entry, value int) { cells[at.rows+entry] = d.text(value) })
		return nil
	})
	if names := p.classNames[column]; len(names) > 0 && p.columns[column].kind == columnNumber {
		for row, cell := range cells {
			cells[row] = "" // -1 marks a row without a label
			if class := integer(cell); cell != "" && class >= 0 && class < int64(len(names)) {
				cells[row] = names[class].String()
			}
		}
	}
	return cells, err
}

func (p *parquetTable) readLists(l *loader, column int) error {
	// A row may be cut across pages, so its length is summed and judged at the end.
	lengths := make([]int32, p.rows)
	err := p.scan(column, func(d *pageData, at position) error {
		value := 0
		eachList(d, func(from, to int) {
			if d.repetition[from] == 0 {
				at = position{at.rows + 1, 0}
			}
			row, present := at.rows-1, bytes.Count(d.definition[from:to], []byte{d.defined})
			if present < to-from {
				l.reject(row, "has no vector, or NaN or null in it")
			} else if at.entries+present <= l.Dim {
				d.floats(l.Vector(row)[at.entries:at.entries+present], value)
			}
			atomic.AddInt32(&lengths[row], int32(to-from))
			value += present
		})
		return nil
	})
	for row, length := range lengths {
		if int(length) != l.Dim && !l.bad[row] {
			fault := raggedFault(int(length), l.Dim)
			if math.IsNaN(float64(l.Vector(row)[0])) {
				fault = "holds NaN and " + fault
			}
			l.reject(row, "%s", fault)
		}
	}
	return err
}

// readNumberColumns reads a few columns at a time and then turns them, so that it writes whole cache lines.
func (p *parquetTable) readNumberColumns(l *loader, columns []int) error {
	if text := slices.IndexFunc(columns, func(i int) bool { return p.columns[i].kind != columnNumber }); text >= 0 {
		return fmt.Errorf("column %s does not hold numbers; choose others with --vectors", quote(p.names[columns[text]]))
	}
	var turned []float32
	for group, first := range p.chunks[0] {
		for axis := 0; axis < len(columns); axis += chunksAtOnce {
			var chunks []*chunk
			for _, i := range columns[axis:min(len(columns), axis+chunksAtOnce)] {
				chunks = append(chunks, p.chunks[i][group])
			}
			turned = slices.Grow(turned[:0], len(chunks)*first.rows)[:len(chunks)*first.rows]
			err := scanChunks(chunks, func(i int, d *pageData, at position) error {
				dst := turned[i*first.rows+at.rows-first.firstRow:][:d.entries]
				if d.present == d.entries {
					d.floats(dst, 0)
					return nil
				}
				for entry := range dst {
					dst[entry] = float32(math.NaN()) // pandas stores NaN as null
				}
				eachScalar(d, d.entries, func(entry, value int) { d.floats(dst[entry:entry+1], value) })
				return nil
			})
			if err != nil {
				return err
			}
			parallelSpans(first.rows, len(chunks), func(from, to int) {
				transposeInto(l.Vectors[(first.firstRow+from)*l.Dim+axis:], l.Dim, turned[from:], first.rows, to-from, len(chunks))
			})
		}
	}
	return nil
}

func (p *parquetTable) readImages(l *loader, column int) error {
	return l.decodeImages(func(decode func(row int, data []byte, err error) error) error {
		return p.scan(column, func(d *pageData, at position) error {
			files := make([][]byte, d.entries)
			eachScalar(d, d.entries, func(entry, value int) { files[entry] = d.raw(value) })
			return parallel(len(files), func(entry int) error { return decode(at.rows+entry, files[entry], nil) })
		})
	})
}

// transposeInto copies so many rows of so many columns, from one column after another to one row after another.
// It turns a tile within the cache, so that the rows are stored in wide moves.
func transposeInto(dst []float32, dstStride int, src []float32, srcStride, rows, columns int) {
	var tile [64][chunksAtOnce]float32
	for first := 0; first < rows; first += len(tile) {
		lines := tile[:min(len(tile), rows-first)]
		for column := range min(columns, chunksAtOnce) {
			for row, value := range src[column*srcStride+first:][:len(lines)] {
				lines[row][column] = value
			}
		}
		for row := range lines {
			copy(dst[(first+row)*dstStride:], lines[row][:columns])
		}
	}
}
