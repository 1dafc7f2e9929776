package dataset

import (
	"encoding/binary"
	"errors"
	"io"
)

// idxElement returns the kind and size that the third byte of an IDX file stands for, or zeros.
func idxElement(code byte) (kind byte, size int) {
	switch code {
	case 0x08:
		return kindUint, 1
	case 0x09:
		return kindInt, 1
	case 0x0b:
		return kindInt, 2
	case 0x0c:
		return kindInt, 4
	case 0x0d:
		return kindFloat, 4
	case 0x0e:
		return kindFloat, 8
	}
	return 0, 0
}

// isIDX recognises the format of MNIST: two zeros, the element type and the number of axes.
func isIDX(head []byte) bool {
	if len(head) < 4 {
		return false
	}
	_, size := idxElement(head[2])
	return head[0] == 0 && head[1] == 0 && size > 0 && head[3] >= 1 && head[3] <= 4
}

func readIDXHeader(r io.Reader) (*array, int, error) {
	var head [4]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return nil, 0, err
	}
	if !isIDX(head[:]) {
		return nil, 0, errors.New("its IDX header is damaged")
	}
	sizes := make([]uint32, head[3])
	if err := binary.Read(r, binary.BigEndian, sizes); err != nil {
		return nil, 0, err
	}
	a := &array{bigEndian: true}
	a.kind, a.size = idxElement(head[2])
	for _, size := range sizes {
		a.shape = append(a.shape, int(size))
	}
	return a, len(head) + 4*len(sizes), nil
}
