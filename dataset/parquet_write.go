package dataset

import (
	"errors"
	"path"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"
)

// rowGroupBytes bounds what the Parquet writer holds in memory.
const rowGroupBytes = 32 << 20

// parquetSink writes a list column "embedding", latitude and longitude, or images as Hugging Face stores them.
type parquetSink struct {
	outputFile
	writer *parquet.GenericWriter[any]
	// pending holds rows until it is full. Pages break between such groups, and so not where the batches happen to.
	pending []parquet.Row
	next    int
}

func createParquet(out output) (sink, error) {
	file, err := createOutputFile(out.path, out.force)
	return &parquetSink{outputFile: file}, err
}

func parquetOptions(layout Layout) []parquet.WriterOption {
	return []parquet.WriterOption{
		parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(int64(max(1, rowGroupBytes/4/layout.Dim))),
		parquet.DataPageStatistics(false), parquet.SkipPageBounds("image", "bytes"),
	}
}

func (s *parquetSink) start(layout Layout, columns []Extra) {
	fields, options := parquet.Group{}, parquetOptions(layout)
	switch {
	case layout.IsImages():
		fields["image"] = parquet.Group{"bytes": parquet.Leaf(parquet.ByteArrayType), "path": parquet.String()}
		options = append(options, parquet.KeyValueMetadata("huggingface", `{"info":{"features":{"image":{"_type":"Image"}}}}`))
	case !layout.LatLon:
		fields["embedding"] = parquet.List(parquet.Leaf(parquet.FloatType))
	}
	if len(layout.Classes) > 0 {
		if fields["label"] = parquet.Encoded(parquet.String(), &parquet.RLEDictionary); layout.IntegerLabels {
			fields["label"] = parquet.Int(64)
		}
	}
	for _, e := range columns {
		if fields[e.Name] = parquet.Leaf(parquet.FloatType); e.Bools != nil {
			fields[e.Name] = parquet.Leaf(parquet.BooleanType)
		} else if e.Texts != nil {
			fields[e.Name] = parquet.String()
		}
	}
	s.writer = parquet.NewGenericWriter[any](s.Writer, append(options, parquet.NewSchema("hsdiff", fields))...)
	s.pending = make([]parquet.Row, 0, max(1, 1<<16/layout.Dim))
}

func (s *parquetSink) write(batch *Dataset) error {
	columns := batch.plainColumns()
	if s.writer == nil {
		s.start(batch.Layout, columns)
	}
	for first := 0; first < batch.Len(); {
		held := len(s.pending)
		s.pending = s.pending[:min(cap(s.pending), held+batch.Len()-first)]
		rows := s.pending[held:]
		err := parallel(len(rows), func(i int) (err error) {
			rows[i], err = s.appendRow(rows[i][:0], batch, columns, first+i)
			return err
		})
		if err == nil && len(s.pending) == cap(s.pending) {
			err = s.writePending()
		}
		if err != nil {
			return err
		}
		first += len(rows)
	}
	s.next += batch.Len()
	return nil
}

func (s *parquetSink) writePending() error {
	_, err := s.writer.WriteRows(s.pending)
	s.pending = s.pending[:0]
	return err
}

func (s *parquetSink) appendRow(values parquet.Row, batch *Dataset, columns []Extra, row int) (parquet.Row, error) {
	for index, field := range s.writer.Schema().Columns() {
		var value parquet.Value
		switch path.Join(field...) {
		case "embedding/list/element":
			for axis, coordinate := range batch.Vector(row) {
				values = append(values, parquet.FloatValue(coordinate).Level(min(axis, 1), 1, index))
			}
			continue
		case "image/bytes":
			encoded, err := encodePNG(batch, row)
			if err != nil {
				return nil, err
			}
			value = parquet.ByteArrayValue(encoded)
		case "image/path":
			value = parquet.ValueOf(strconv.Itoa(s.next+row) + ".png")
		case "label":
			if class := batch.Classes[batch.Labels[row]]; batch.IntegerLabels {
				value = parquet.Int64Value(integer(class))
			} else {
				value = parquet.ByteArrayValue([]byte(class))
			}
		default:
			if e := columns[slices.IndexFunc(columns, func(e Extra) bool { return e.Name == field[0] })]; e.Bools != nil {
				value = parquet.BooleanValue(e.Bools[row])
			} else if e.Texts != nil {
				value = parquet.ByteArrayValue([]byte(e.Texts[row]))
			} else {
				value = parquet.FloatValue(e.Floats[row])
			}
		}
		values = append(values, value.Level(0, 0, index))
	}
	return values, nil
}

func (s *parquetSink) commit() error {
	if err := errors.Join(s.writePending(), s.writer.Close()); err != nil {
		return err
	}
	return s.outputFile.commit()
}
