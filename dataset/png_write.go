package dataset

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image/png"
	"slices"
	"sync"
)

const (
	// pngHeaderLength covers the signature and the IHDR chunk, which always comes first.
	pngHeaderLength = 33
	// ownMark is a text chunk that follows the header in our PNGs, and tells them from a user's pictures.
	ownMark = "\x00\x00\x00\x0ftEXtSoftware\x00hsdiff"
)

func isOwnPNG(data []byte) bool {
	return len(data) > pngHeaderLength && bytes.HasPrefix(data[pngHeaderLength:], []byte(ownMark))
}

// pngBuffers lets encoders reuse their compressors, which are far larger than a small image.
type pngBuffers struct{ pool sync.Pool }

func (b *pngBuffers) Get() *png.EncoderBuffer {
	buffer, _ := b.pool.Get().(*png.EncoderBuffer)
	return buffer
}

func (b *pngBuffers) Put(buffer *png.EncoderBuffer) { b.pool.Put(buffer) }

var pngEncoder = png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: new(pngBuffers)}

func encodePNG(d *Dataset, row int) ([]byte, error) {
	var encoded bytes.Buffer
	if err := pngEncoder.Encode(&encoded, picture{d.imageShape(), d.Image(row)}.image()); err != nil {
		return nil, err
	}
	mark := binary.BigEndian.AppendUint32([]byte(ownMark), crc32.ChecksumIEEE([]byte(ownMark[4:])))
	return slices.Insert(encoded.Bytes(), pngHeaderLength, mark...), nil
}
