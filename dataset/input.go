package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
)

// The formats, by the names that Source.Format shows.
const (
	formatNpy         = "npy"
	formatNpz         = "npz"
	formatIDX         = "IDX"
	formatSafetensors = "safetensors"
	formatParquet     = "Parquet"
	formatJSON        = "JSON Lines"
	formatCSV         = "CSV"
	formatCIFAR       = "CIFAR binary"
	formatImage       = "image"
	formatZip         = "zip"
	formatTar         = "tar"
)

// input is an open file, perhaps gzipped, that can be read from its start any number of times.
type input struct {
	path    string
	file    io.ReaderAt
	close   func()
	size    int
	gzipped bool
	// head holds the first bytes, unzipped.
	head []byte
}

func openInput(path string) (*input, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not an ordinary file; save the data to one first")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	in := &input{path: path, file: file, close: func() { file.Close() }, size: int(info.Size())}
	if err := in.readHead(); err != nil {
		file.Close()
		return nil, err
	}
	return in, nil
}

// memoryInput is an input that needs no closing.
func memoryInput(name string, data []byte) (*input, error) {
	in := &input{path: name, file: bytes.NewReader(data), size: len(data)}
	return in, in.readHead()
}

func (in *input) readHead() error {
	stream, err := in.open()
	if err != nil {
		return err
	}
	defer stream.Close()
	in.head, err = io.ReadAll(io.LimitReader(stream, 512))
	if err == nil && !in.gzipped && bytes.HasPrefix(in.head, []byte("\x1f\x8b\x08")) {
		in.gzipped = true
		return in.readHead()
	}
	return err
}

func (in *input) open() (io.ReadCloser, error) {
	whole := io.NewSectionReader(in.file, 0, int64(in.size))
	if in.gzipped {
		return gzip.NewReader(whole)
	}
	return io.NopCloser(whole), nil
}

// mostBytes bounds what open can yield.
func (in *input) mostBytes() int {
	if in.gzipped {
		return in.size * maxDeflateRatio
	}
	return in.size
}

func (in *input) zip() (*zip.Reader, error) {
	archive, err := zip.NewReader(in.file, int64(in.size))
	if archive != nil && len(archive.File) > 0 { // odd member names do no harm: nothing is unpacked to disk
		return archive, nil
	}
	return archive, err
}

// ending returns a name's lower-case extension, looking past .gz.
func ending(name string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
}

// format tells the format by the file's first bytes and, where it has no signature, by its name.
func (in *input) format() (string, error) {
	starts := func(signature string) bool { return bytes.HasPrefix(in.head, []byte(signature)) }
	text := bytes.TrimLeft(in.head, "\xef\xbb\xbf\xff\xfe\x00 \t\r\n")
	switch ending := ending(in.path); {
	case len(in.head) == 0:
		return "", errors.New("the file is empty")
	case starts(npyMagic):
		return formatNpy, nil
	case starts("PAR1"):
		return formatParquet, nil
	case starts("version https://git-lfs"):
		return "", errors.New("it is a Git LFS pointer, not the data; fetch that with git lfs pull")
	case slices.Contains([]string{".pt", ".pth", ".pkl", ".pickle", ".joblib"}, ending):
		return "", errors.New("it is pickled, and unpickling can run any code; save it with numpy.savez or safetensors")
	case slices.Contains([]string{".xlsx", ".xls", ".ods"}, ending):
		return "", errors.New("it is a spreadsheet; save it as CSV")
	case starts("PK\x03\x04") || starts("PK\x05\x06"):
		return in.zipFormat()
	case len(in.head) > 262 && string(in.head[257:262]) == "ustar":
		return formatTar, nil
	case ending == ".bin" && cifarLabelBytes(in.size) > 0:
		return formatCIFAR, nil
	case isIDX(in.head):
		return formatIDX, nil
	case ending == ".safetensors" || isSafetensors(in.head):
		return formatSafetensors, nil
	case isImageName(in.path):
		return formatImage, nil
	case slices.Contains([]string{".npy", ".npz", ".parquet", ".zip", ".tar", ".tgz", ".bin"}, ending):
		return "", fmt.Errorf("it is not a %s file that hsdiff knows, or it is cut short or damaged; copy or save it again", ending)
	case slices.Contains([]string{".jsonl", ".ndjson", ".json"}, ending) || ending != ".csv" && bytes.HasPrefix(text, []byte("{")):
		return formatJSON, nil
	}
	return formatCSV, nil
}

func (in *input) zipFormat() (string, error) {
	archive, err := in.zip()
	if err != nil {
		return "", err
	}
	has := func(test func(string) bool) bool {
		return slices.ContainsFunc(archive.File, func(member *zip.File) bool { return test(member.Name) })
	}
	if has(isNpy) && !has(isImageName) {
		return formatNpz, nil
	}
	return formatZip, nil
}

// arrays describes a file of arrays. It returns nil for the other formats.
func (in *input) arrays(format string) (*arraySet, error) {
	switch format {
	case formatNpy:
		return openSingleArray(in, readNpyHeader)
	case formatIDX:
		return openSingleArray(in, readIDXHeader)
	case formatNpz:
		return openNpz(in)
	case formatSafetensors:
		return openSafetensors(in)
	}
	return nil, nil
}

// explain rewords the errors of the file system and of decompression for a message that names the file already.
func explain(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, zip.ErrFormat):
		return errTruncated
	case corrupt, errors.Is(err, zip.ErrChecksum), errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		return errors.New("its compressed data is damaged; copy or save it again")
	}
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one is about another file
		return pathErr.Err
	}
	return err
}
