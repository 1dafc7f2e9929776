package dataset

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// isSafetensors recognises the format by its start: a length of 8 bytes, then that much JSON.
func isSafetensors(head []byte) bool {
	return len(head) > 8 && head[8] == '{' && binary.LittleEndian.Uint32(head[4:]) == 0
}

// openSafetensors reads only the header, where the Go libraries for the format want the whole file in memory.
func openSafetensors(in *input) (*arraySet, error) {
	if !isSafetensors(in.head) || in.gzipped {
		return nil, errors.New("its safetensors header is damaged; save it again")
	}
	length := int(binary.LittleEndian.Uint32(in.head))
	start := 8 + length
	if start > in.size || length > maxRecord {
		return nil, errTruncated
	}
	var header map[string]json.RawMessage
	if err := json.NewDecoder(io.NewSectionReader(in.file, 8, int64(length))).Decode(&header); err != nil {
		return nil, fmt.Errorf("its safetensors header is damaged (%w); save it again", err)
	}
	delete(header, "__metadata__")

	set := &arraySet{}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		var tensor struct {
			Type    string `json:"dtype"`
			Shape   []int  `json:"shape"`
			Offsets [2]int `json:"data_offsets"`
		}
		err := json.Unmarshal(header[name], &tensor)
		a := &array{shape: tensor.Shape}
		a.kind, a.size = safetensorsElement(tensor.Type)
		from, to := tensor.Offsets[0], tensor.Offsets[1]
		switch {
		case err != nil || from < 0 || to < from || slices.ContainsFunc(a.shape, func(size int) bool { return size < 0 }),
			a.size > 0 && a.bytes() != to-from:
			return nil, fmt.Errorf("the header of its tensor %s is damaged; save it again", quote(name))
		case to > in.size-start:
			return nil, errTruncated
		}
		a.stored = io.NewSectionReader(in.file, int64(start+from), int64(to-from))
		set.add(name, a)
	}
	return set, nil
}

// safetensorsElement returns the kind and size of a type such as F32, or zeros for one that we cannot read.
func safetensorsElement(name string) (kind byte, size int) {
	switch name {
	case "BOOL":
		return kindBool, 1
	case "BF16":
		return kindBrainFloat, 2
	case "F16", "F32", "F64", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64":
		return strings.ToLower(name)[0], int(integer(name[1:])) / 8
	}
	return 0, 0
}
