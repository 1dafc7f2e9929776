package dataset

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"unicode/utf16"

	"github.com/hyperspherediff/hsdiff/internal/rawbytes"
)

// This is as much of MATLAB's level 5 MAT-file format as the annotations of Stanford Cars use.

// matValue is a string or an array's first number, as text; a cell array or struct array; or one struct.
type matValue struct {
	text   string
	items  []matValue
	fields map[string]matValue
}

// The types of data element, and the classes of array.
const (
	matUint16     = 4
	matMatrix     = 14
	matCompressed = 15
	matUTF16      = 17

	matCellClass   = 1
	matStructClass = 2
	matCharClass   = 4
)

var errMatDamaged = errors.New("it is not a sound little-endian MAT-file of level 5; fetch it again")

// matStream is a run of data elements. Once one is damaged, it stays failed and yields nothing.
type matStream struct {
	rest   []byte
	failed bool
}

func (s *matStream) next() (kind uint32, data []byte) {
	if len(s.rest) < 8 {
		s.rest, s.failed = nil, true
		return 0, nil
	}
	kind, start, size := binary.LittleEndian.Uint32(s.rest), 8, int(binary.LittleEndian.Uint32(s.rest[4:]))
	if kind>>16 != 0 { // up to 4 bytes share the tag
		kind, start, size = kind&0xffff, 4, int(kind>>16)
	}
	end := start + size
	if end > len(s.rest) {
		s.rest, s.failed = nil, true
		return 0, nil
	}
	data = s.rest[start:end]
	if kind != matCompressed {
		end = min(len(s.rest), (end+7)&^7)
	}
	s.rest = s.rest[end:]
	return kind, data
}

func parseMat(file []byte) (map[string]matValue, error) {
	const headerSize, largestVariable = 128, 1 << 26
	if len(file) < headerSize || string(file[headerSize-4:headerSize]) != "\x00\x01IM" {
		return nil, errMatDamaged
	}
	variables := map[string]matValue{}
	for s := (matStream{rest: file[headerSize:]}); len(s.rest) > 0; {
		element := &s
		if s.rest[0] == matCompressed {
			_, packed := s.next()
			unpacker, err := zlib.NewReader(bytes.NewReader(packed))
			if err != nil {
				return nil, errMatDamaged
			}
			element = &matStream{}
			if element.rest, err = io.ReadAll(io.LimitReader(unpacker, largestVariable)); err != nil {
				return nil, errMatDamaged
			}
		}
		name, value := element.matrix(0)
		if element.failed {
			return nil, errMatDamaged
		}
		variables[name] = value
	}
	return variables, nil
}

func (s *matStream) matrix(depth int) (name string, value matValue) {
	const deepest = 8
	kind, data := s.next()
	if kind != matMatrix || depth > deepest {
		s.rest, s.failed = nil, true
	}
	if s.failed || len(data) == 0 {
		return "", value
	}
	parts := &matStream{rest: data}
	_, flags := parts.next()
	parts.next() // the dimensions follow from the content
	_, nameBytes := parts.next()
	switch class := append(bytes.Clone(flags), 0)[0]; class {
	case matCellClass:
		for len(parts.rest) > 0 {
			_, item := parts.matrix(depth + 1)
			value.items = append(value.items, item)
		}
	case matStructClass:
		value.items = parts.structs(depth)
	default:
		value.text = parts.scalar(class)
	}
	if parts.failed {
		s.rest, s.failed = nil, true
	}
	return string(nameBytes), value
}

func (s *matStream) structs(depth int) (items []matValue) {
	_, length := s.next()
	_, names := s.next()
	if len(length) != 4 || binary.LittleEndian.Uint32(length) == 0 || len(names) == 0 {
		return nil
	}
	for len(s.rest) > 0 {
		item := matValue{fields: map[string]matValue{}}
		for name := range slices.Chunk(names, int(binary.LittleEndian.Uint32(length))) {
			name, _, _ = bytes.Cut(name, []byte{0})
			_, item.fields[string(name)] = s.matrix(depth + 1)
		}
		items = append(items, item)
	}
	return items
}

func (s *matStream) scalar(class byte) string {
	kind, data := s.next()
	switch {
	case class == matCharClass && (kind == matUint16 || kind == matUTF16):
		return string(utf16.Decode(rawbytes.As[uint16](data)))
	case class == matCharClass:
		return string(data)
	}
	element, known := map[uint32]array{
		1: {kind: kindInt, size: 1}, 2: {kind: kindUint, size: 1}, 3: {kind: kindInt, size: 2}, 4: {kind: kindUint, size: 2},
		5: {kind: kindInt, size: 4}, 6: {kind: kindUint, size: 4}, 7: {kind: kindFloat, size: 4}, 9: {kind: kindFloat, size: 8},
		12: {kind: kindInt, size: 8}, 13: {kind: kindUint, size: 8},
	}[kind]
	if !known || len(data) < element.size {
		return ""
	}
	return element.text(data[:element.size])
}
