package dataset

import (
	"bytes"
	"encoding/binary"
	"image"
)

// orientation is the EXIF tag that says how a camera was held. 1 is upright.
type orientation int

func (o orientation) transposes() bool { return o >= 5 }

// size returns the size of an image after turning it, or before.
func (o orientation) size(size image.Point) image.Point {
	if o.transposes() {
		return image.Pt(size.Y, size.X)
	}
	return size
}

func (o orientation) apply(p picture) picture {
	if o == 1 {
		return p
	}
	mirrorX, mirrorY := o == 2 || o == 3 || o == 7 || o == 8, o == 3 || o == 4 || o == 6 || o == 7
	upright := newPicture(o.size(p.size()), p.channels)
	for y := range upright.height {
		for x := range upright.width {
			from := o.size(image.Pt(x, y))
			if mirrorX {
				from.X = p.width - 1 - from.X
			}
			if mirrorY {
				from.Y = p.height - 1 - from.Y
			}
			copy(upright.pixels[(y*upright.width+x)*p.channels:][:p.channels], p.pixels[(from.Y*p.width+from.X)*p.channels:])
		}
	}
	return upright
}

// orientationOf reads the tag from a JPEG, PNG, WebP or TIFF file. Without a sound one, the image is upright.
func orientationOf(file []byte) orientation {
	const tag, entrySize = 0x0112, 12
	tiff := bytes.TrimPrefix(exifOf(file), []byte("Exif\x00\x00"))
	if len(tiff) < 8 {
		return 1
	}
	var order binary.ByteOrder = binary.LittleEndian
	if tiff[0] == 'M' {
		order = binary.BigEndian
	}
	directory := int(order.Uint32(tiff[4:]))
	if directory+2 > len(tiff) {
		return 1
	}
	entries := tiff[directory+2:]
	for i := range min(int(order.Uint16(tiff[directory:])), len(entries)/entrySize) {
		entry := entries[i*entrySize:]
		if value := order.Uint16(entry[8:]); order.Uint16(entry) == tag && value >= 1 && value <= 8 {
			return orientation(value)
		}
	}
	return 1
}

// exifOf returns the file from the start of its EXIF data, which is laid out as a TIFF file is; or nil.
func exifOf(file []byte) []byte {
	switch starts := func(prefix string) bool { return bytes.HasPrefix(file, []byte(prefix)) }; {
	case starts("II*\x00"), starts("MM\x00*"):
		return file
	case starts("\xff\xd8"):
		const app1, startOfScan = 0xe1, 0xda
		for at := 2; at+4 <= len(file) && file[at] == 0xff && file[at+1] != startOfScan; at += 2 + int(binary.BigEndian.Uint16(file[at+2:])) {
			if file[at+1] == app1 && bytes.HasPrefix(file[at+4:], []byte("Exif")) {
				return file[at+4:]
			}
		}
	case starts(pngSignature):
		for at := 8; at+8 <= len(file); at += 12 + int(binary.BigEndian.Uint32(file[at:])) {
			if string(file[at+4:at+8]) == "eXIf" {
				return file[at+8:]
			}
		}
	case starts("RIFF"):
		for at := 12; at+8 <= len(file); at += 8 + (int(binary.LittleEndian.Uint32(file[at+4:]))+1)&^1 {
			if string(file[at:at+4]) == "EXIF" {
				return file[at+8:]
			}
		}
	}
	return nil
}
