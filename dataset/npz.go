package dataset

import (
	"io"
	"strings"

	"github.com/klauspost/compress/zip"
)

func isNpy(name string) bool { return strings.HasSuffix(name, ".npy") && !isHidden(name) }

func openNpz(in *input) (*arraySet, error) {
	archive, err := in.zip()
	if err != nil {
		return nil, err
	}
	set := &arraySet{}
	for _, member := range archive.File {
		if !isNpy(member.Name) {
			continue
		}
		a, err := streamedArray(member.Open, unpackedSize(member, in.size), readNpyHeader)
		set.add(strings.TrimSuffix(member.Name, ".npy"), a)
		if err != nil {
			return nil, set.within(len(set.names)-1, err)
		}
	}
	return set, nil
}

// unpackedSize returns what a member claims to hold, or the most that it can hold if that is less.
func unpackedSize(member *zip.File, archiveSize int) int {
	most := min(member.CompressedSize64, uint64(archiveSize))
	if member.Method != zip.Store {
		most *= maxDeflateRatio
	}
	return int(min(member.UncompressedSize64, most))
}

// headerReader reads an array's header, and returns its length too.
type headerReader func(io.Reader) (*array, int, error)

// streamedArray describes the array in a stream of at most the given size.
func streamedArray(open func() (io.ReadCloser, error), size int, readHeader headerReader) (*array, error) {
	stream, err := open()
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	a, length, err := readHeader(stream)
	if err != nil {
		return nil, err
	}
	a.open = func() (io.ReadCloser, error) {
		stream, err := open()
		if err != nil {
			return nil, err
		}
		if _, err := io.CopyN(io.Discard, stream, int64(length)); err != nil {
			stream.Close()
			return nil, err
		}
		return stream, nil
	}
	return a, a.checkSize(size - length)
}

// openSingleArray describes a file that is one header and one array, gzipped or not.
func openSingleArray(in *input, readHeader headerReader) (*arraySet, error) {
	a, err := streamedArray(in.open, in.mostBytes(), readHeader)
	if err != nil {
		return nil, err
	}
	if !in.gzipped {
		_, length, _ := readHeader(io.NewSectionReader(in.file, 0, int64(in.size)))
		a.stored = io.NewSectionReader(in.file, int64(length), int64(in.size-length))
	}
	return &arraySet{nameList{""}, []*array{a}}, nil
}
