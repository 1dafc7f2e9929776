package grid

import (
	"fmt"
	"image"
	"strings"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/norm"
)

const (
	fontSize = 14
	// longestText is the number of characters beyond which a text loses its middle.
	longestText = 36
)

// pen writes in the Go font, which covers the Latin, Greek and Cyrillic alphabets.
type pen struct{ face font.Face }

func newPen() pen {
	parsed, err := opentype.Parse(goregular.TTF)
	if err != nil {
		panic(err) // the font is compiled in
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: fontSize, DPI: 72, Hinting: font.HintingFull})
	if err != nil {
		panic(err)
	}
	return pen{face}
}

// legible spells the characters that the font lacks as code points, since a row of empty boxes would make
// different labels look alike. It shortens long texts in the middle for the same reason.
func (p pen) legible(text string) string {
	var spelled strings.Builder
	for _, r := range norm.NFC.String(text) {
		if _, ok := p.face.GlyphAdvance(r); ok && unicode.IsPrint(r) {
			spelled.WriteRune(r)
		} else {
			fmt.Fprintf(&spelled, "<%04X>", r)
		}
	}
	runes := []rune(spelled.String())
	if len(runes) <= longestText {
		return string(runes)
	}
	return string(runes[:longestText/2]) + "…" + string(runes[len(runes)-longestText/2:])
}

func (p pen) width(text string) int { return font.MeasureString(p.face, p.legible(text)).Ceil() }

func (p pen) write(canvas *image.RGBA, text string, left, middle int) {
	baseline := middle + p.face.Metrics().CapHeight.Ceil()/2
	drawer := font.Drawer{Dst: canvas, Src: image.Black, Face: p.face, Dot: fixed.P(left, baseline)}
	drawer.DrawString(p.legible(text))
}
