package dataset

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"

	"github.com/hyperspherediff/hsdiff/internal/rawbytes"
)

// npzSink streams the rows into the archive. An archive takes its members one at a time, so the labels and
// other columns wait in scratch files.
type npzSink struct {
	output
	file    outputFile
	archive *zip.Writer
	// x receives the rows. It is nil in the file that holds the columns of a .npy file.
	x       io.Writer
	columns []spooledColumn
	// labelBytes holds each class's label as an element of the array y.
	labelBytes [][]byte
}

type spooledColumn struct {
	name, descr string
	scratch     outputFile
}

func createNpz(out output) (sink, error) {
	s, err := createColumnsNpz(out)
	if err != nil {
		return nil, err
	}
	if s.x, err = s.member("x", rowsHeader(out.Layout, out.rows)); err != nil {
		s.abort()
		return nil, err
	}
	return s, nil
}

func createColumnsNpz(out output) (*npzSink, error) {
	file, err := createOutputFile(out.path, out.force)
	if err != nil {
		return nil, err
	}
	return &npzSink{output: out, file: file, archive: zip.NewWriter(file)}, nil
}

func (s *npzSink) member(name string, header []byte) (io.Writer, error) {
	// A fixed date makes equal data give equal files.
	date := time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)
	w, err := s.archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store, Modified: date})
	if err != nil {
		return nil, err
	}
	_, err = w.Write(header)
	return w, err
}

// spool returns the scratch file of the i-th column, which it starts on first use.
func (s *npzSink) spool(i int, name, descr string) (*bufio.Writer, error) {
	if i == len(s.columns) {
		scratch, err := createOutputFile(s.path+".column"+strconv.Itoa(i), true)
		if err != nil {
			return nil, err
		}
		s.columns = append(s.columns, spooledColumn{name, descr, scratch})
	}
	if descr != "" && descr != s.columns[i].descr {
		return nil, fmt.Errorf("an array of text has one width, so the column %s must come in one batch", quote(name))
	}
	return s.columns[i].scratch.Writer, nil
}

func (s *npzSink) write(batch *Dataset) error {
	if s.x != nil {
		if _, err := s.x.Write(rowBytes(batch)); err != nil {
			return err
		}
	}
	first := 0
	if len(s.Classes) > 0 {
		if err := s.writeLabels(batch.Labels); err != nil {
			return err
		}
		first = 1
	}
	for i, e := range batch.plainColumns() {
		descr, raw := "<f4", rawbytes.Of(e.Floats)
		switch {
		case e.Bools != nil:
			descr, raw = "|b1", rawbytes.Of(e.Bools)
		case e.Texts != nil:
			var elements [][]byte
			descr, elements = encodeTexts(e.Texts)
			raw = slices.Concat(elements...)
		}
		w, err := s.spool(first+i, e.Name, descr)
		if err != nil {
			return err
		}
		if _, err := w.Write(raw); err != nil {
			return err
		}
	}
	return nil
}

func (s *npzSink) writeLabels(classes []int32) error {
	var descr string
	if s.labelBytes == nil {
		descr, s.labelBytes = encodeLabels(s.Layout)
	}
	w, err := s.spool(0, "y", descr)
	for i := 0; i < len(classes) && err == nil; i++ {
		_, err = w.Write(s.labelBytes[classes[i]])
	}
	return err
}

// encodeLabels returns a NumPy type that holds every class without pickling, and each class in that type.
func encodeLabels(layout Layout) (descr string, elements [][]byte) {
	if layout.IntegerLabels {
		for _, name := range layout.Classes {
			elements = append(elements, binary.LittleEndian.AppendUint64(nil, uint64(integer(name))))
		}
		return "<i8", elements
	}
	return encodeTexts(layout.Classes)
}

func encodeTexts(texts []string) (descr string, elements [][]byte) {
	longest := 1
	for _, text := range texts {
		longest = max(longest, utf8.RuneCountInString(text))
	}
	for _, text := range texts {
		padded := make([]rune, longest)
		copy(padded, []rune(text))
		elements = append(elements, rawbytes.Of(padded))
	}
	return fmt.Sprintf("<U%d", longest), elements
}

func (s *npzSink) commit() error {
	defer s.abort()
	for _, column := range s.columns {
		w, err := s.member(column.name, npyHeader(column.descr, s.rows))
		if err = errors.Join(err, column.scratch.Flush()); err != nil {
			return err
		}
		if _, err := io.Copy(w, io.NewSectionReader(column.scratch.file, 0, maxUnpacked)); err != nil {
			return err
		}
	}
	if err := s.archive.Close(); err != nil {
		return err
	}
	return s.file.commit()
}

func (s *npzSink) abort() {
	for _, column := range s.columns {
		column.scratch.abort()
	}
	s.file.abort()
}

// npySink writes the rows to a .npy file, and anything else to a .npz file beside it.
type npySink struct {
	file       outputFile
	columns    *npzSink
	hasColumns bool
}

func createNpy(out output) (sink, error) {
	s, err := createEmptyNpy(out)
	if err != nil {
		return nil, err
	}
	_, _ = s.file.Write(rowsHeader(out.Layout, out.rows)) // a buffered writer repeats its error on Flush
	return s, nil
}

func createEmptyNpy(out output) (*npySink, error) {
	file, err := createOutputFile(out.path, out.force)
	if err != nil {
		return nil, err
	}
	out.path = columnsFile(out.path)
	columns, err := createColumnsNpz(out)
	if err != nil {
		file.abort()
		return nil, err
	}
	return &npySink{file: file, columns: columns}, nil
}

func (s *npySink) write(batch *Dataset) error {
	if _, err := s.file.Write(rowBytes(batch)); err != nil {
		return err
	}
	return s.columns.write(batch)
}

func (s *npySink) commit() error {
	defer s.abort()
	// The rows must be safely on disk before the columns of an earlier output give way.
	if err := errors.Join(s.file.Flush(), s.file.file.Sync()); err != nil {
		return err
	}
	if s.hasColumns = len(s.columns.columns) > 0; s.hasColumns {
		if err := s.columns.commit(); err != nil {
			return err
		}
	} else if err := os.Remove(s.columns.path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return s.file.commit()
}

func (s *npySink) abort() {
	s.file.abort()
	s.columns.abort()
}
