package dataset

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"
	"github.com/tidwall/gjson"
	"github.com/x448/float16"
)

var errNotFloats = errors.New("the vectors' columns cannot hold fractions")

// parquetCopy has copied the real rows into the input's schema, in which the other columns may now be null.
type parquetCopy struct {
	outputFile
	writer *parquet.GenericWriter[any]
	leaves []copiedLeaf
	label  int
	// labels holds each class's label as the input stores it.
	labels []parquet.Value
}

type copiedLeaf struct {
	*parquet.Column
	logical format.LogicalTypeValue
	// axis is the leaf's place among the rows' columns, or -1.
	axis int
	// A leaf that synthetic rows leave empty has the definition level nullLevel there. If its field had to be made
	// optional for that, the levels of real rows from nullLevel up are raised.
	nullLevel int
	raised    bool
}

// copiedField keeps its place among the fields, where a parquet.Group would sort them, and takes the writer's encodings.
type copiedField struct {
	parquet.Field
	fields       []parquet.Field
	kind         parquet.Type
	madeOptional bool
}

func (f copiedField) Fields() []parquet.Field     { return f.fields }
func (f copiedField) Type() parquet.Type          { return f.kind }
func (f copiedField) Optional() bool              { return f.madeOptional || f.Field.Optional() }
func (f copiedField) Required() bool              { return !f.madeOptional && f.Field.Required() }
func (f copiedField) Encoding() encoding.Encoding { return nil }
func (f copiedField) Compression() compress.Codec { return nil }

// halfType restores the annotation of float16, which the library loses.
type halfType struct{ parquet.Type }

func (halfType) LogicalType() *format.LogicalType {
	return &format.LogicalType{Value: &format.Float16Type{}}
}

func (l copiedLeaf) isHalf() bool {
	_, half := l.logical.(*format.Float16Type)
	return half
}

// copyField copies a field whose parent is defined at the given level. Filled says that synthetic rows define the parent.
func (c *parquetCopy) copyField(column *parquet.Column, level int, filled bool) copiedField {
	field, leaves := copiedField{Field: column, kind: column.Type()}, leavesOf(column)
	if filled && !slices.ContainsFunc(leaves, func(leaf *parquet.Column) bool { return leaf.Index() == c.label || c.leaves[leaf.Index()].axis >= 0 }) {
		filled, field.madeOptional = false, column.Required()
		for _, leaf := range leaves {
			c.leaves[leaf.Index()].nullLevel, c.leaves[leaf.Index()].raised = level, field.madeOptional
		}
	}
	if column.Leaf() && c.leaves[column.Index()].isHalf() {
		field.kind = halfType{field.kind}
	}
	if column.Depth() > 0 && !column.Required() {
		level++
	}
	for _, child := range column.Columns() {
		field.fields = append(field.fields, c.copyField(child, level, filled))
	}
	return field
}

func (e *Extension) extendParquet(shards inputs) (_ extender, err error) {
	var c *parquetCopy
	defer func() {
		if err != nil && c != nil {
			c.abort()
		}
	}()
	defer catchPanic(&err)
	var files []*parquet.File
	for _, in := range shards {
		file, err := parquet.OpenFile(in.file, int64(in.size), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		if err != nil {
			return nil, err
		}
		if files = append(files, file); !parquet.EqualNodes(file.Schema(), files[0].Schema()) {
			return nil, errors.New("its files differ in the types of their columns; join them into one first")
		}
	}
	if c, err = e.startParquetCopy(files[0]); err != nil {
		return nil, err
	}
	return c, c.copyRows(e, files)
}

func (e *Extension) startParquetCopy(file *parquet.File) (_ *parquetCopy, err error) {
	from := e.original.Source.origin
	c, leaves := &parquetCopy{label: from.label, labels: make([]parquet.Value, len(e.Classes))}, leavesOf(file.Root())
	for i, logical := range logicalTypes(file, leaves) {
		c.leaves = append(c.leaves, copiedLeaf{Column: leaves[i], logical: logical, axis: -1})
	}
	for axis, i := range from.rows {
		c.leaves[i].axis = axis
		if kind := leaves[i].Type().Kind(); kind != parquet.Float && kind != parquet.Double && !c.leaves[i].isHalf() && !e.IsImages() {
			return nil, errNotFloats
		}
	}
	root := c.copyField(file.Root(), 0, true)
	root.fields = append(root.fields, parquet.Group{Synthetic: parquet.Leaf(parquet.BooleanType)}.Fields()...)
	options := append(parquetOptions(e.Layout), parquet.NewSchema(file.Root().Name(), root))
	for _, entry := range file.Metadata().KeyValueMetadata {
		switch entry.Key {
		case "ARROW:schema": // which lacks the new column
			continue
		case "pandas":
			entry.Value = nullableForPandas(entry.Value, leaves[from.label].Path()[0])
		}
		options = append(options, parquet.KeyValueMetadata(entry.Key, entry.Value))
	}
	if e.IsImages() {
		options = append(options, parquet.SkipPageBounds(leaves[from.rows[0]].Path()...))
		e.noteImageSizes()
	}
	if c.outputFile, err = createOutputFile(e.path, e.force); err != nil {
		return nil, err
	}
	c.writer = parquet.NewGenericWriter[any](c.Writer, options...)
	return c, nil
}

// nullableForPandas gives integer and boolean columns, but for the labels, the types of pandas that can hold a null.
// It would otherwise read them as floats, and round long ids.
func nullableForPandas(metadata, label string) string {
	nullable := strings.NewReplacer(`"int`, `"Int`, `"uint`, `"UInt`, `"bool"`, `"boolean"`)
	for _, column := range slices.Backward(gjson.Get(metadata, "columns").Array()) {
		kind := column.Get("numpy_type")
		if column.Get("field_name").Str != label && kind.Str == column.Get("pandas_type").Str && kind.Exists() {
			metadata = metadata[:kind.Index] + nullable.Replace(kind.Raw) + metadata[kind.Index+len(kind.Raw):]
		}
	}
	return metadata
}

func (c *parquetCopy) copyRows(e *Extension, files []*parquet.File) error {
	kept, total := e.inputRows()
	read, row := 0, 0
	copyGroup := func(group parquet.RowGroup) error {
		rows, buffer := group.Rows(), make([]parquet.Row, 64)
		defer rows.Close()
		for {
			n, readErr := rows.ReadRows(buffer)
			for _, values := range buffer[:n] {
				if read++; row == len(kept) || kept[row] != read-1 {
					continue
				}
				if err := c.writeReal(values, e.original.Class(row)); err != nil {
					return err
				}
				row++
			}
			if errors.Is(readErr, io.EOF) {
				return nil
			}
			if readErr != nil {
				return readErr
			}
		}
	}
	for _, file := range files {
		for _, group := range file.RowGroups() {
			if err := copyGroup(group); err != nil {
				return err
			}
		}
	}
	if read != total {
		return errChanged
	}
	return nil
}

func (c *parquetCopy) writeReal(values parquet.Row, class int) error {
	for i, value := range values {
		switch leaf := &c.leaves[value.Column()]; {
		case value.Column() == c.label && c.labels[class].IsNull():
			c.labels[class] = value.Clone()
		case leaf.raised && value.DefinitionLevel() >= leaf.nullLevel:
			values[i] = value.Level(value.RepetitionLevel(), value.DefinitionLevel()+1, value.Column())
		}
	}
	return c.write(values, false)
}

func (c *parquetCopy) write(values parquet.Row, synthetic bool) error {
	_, err := c.writer.WriteRows([]parquet.Row{append(values, parquet.BooleanValue(synthetic).Level(0, 0, len(c.leaves)))})
	return err
}

func (c *parquetCopy) finish(added *Dataset) error {
	stored := storedValues(added)
	var values parquet.Row
	for row := range added.Len() {
		values = values[:0]
		var numbers []float32
		if !added.IsImages() {
			numbers = stored(row)
		}
		for i, leaf := range c.leaves {
			switch defined := leaf.MaxDefinitionLevel(); {
			case i == c.label:
				values = append(values, c.labels[added.Class(row)])
			case leaf.axis < 0:
				values = append(values, parquet.NullValue().Level(0, leaf.nullLevel, i))
			case added.IsImages():
				encoded, err := encodePNG(added, row)
				if err != nil {
					return err
				}
				values = append(values, parquet.ByteArrayValue(encoded).Level(0, defined, i))
			case leaf.MaxRepetitionLevel() == 0:
				values = append(values, leaf.value(numbers[leaf.axis]).Level(0, defined, i))
			default:
				for axis, number := range numbers {
					values = append(values, leaf.value(number).Level(min(axis, 1)*leaf.MaxRepetitionLevel(), defined, i))
				}
			}
		}
		if err := c.write(values, true); err != nil {
			return err
		}
	}
	if err := c.writer.Close(); err != nil {
		return err
	}
	return c.commit()
}

func (l copiedLeaf) value(number float32) parquet.Value {
	switch l.Type().Kind() {
	case parquet.Float:
		return parquet.FloatValue(number)
	case parquet.Double:
		return parquet.DoubleValue(float64(number))
	}
	return parquet.FixedLenByteArrayValue(binary.LittleEndian.AppendUint16(nil, float16.Fromfloat32(number).Bits()))
}
