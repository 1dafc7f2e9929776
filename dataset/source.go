package dataset

import (
	"fmt"
	"strconv"
	"strings"
)

// Source says how Load understood a file.
type Source struct {
	Format string `json:"format"`
	// Vectors and Labels name the key, columns or files that the rows and their labels came from.
	Vectors string `json:"vectors,omitempty"`
	Labels  string `json:"labels,omitempty"`
	// Resize says how the images were brought to one shape. It is empty if they had it already.
	Resize string `json:"resize,omitempty"`
	// LeftOut lists the columns, files and rows that were passed over, each with the reason.
	LeftOut []string `json:"left_out,omitempty"`
	// SkippedRows holds the input rows, counted from 0, that Options.SkipBad dropped.
	SkippedRows []int `json:"skipped_rows,omitempty"`

	origin origin
}

// String returns the account in one line.
func (s Source) String() string {
	parts := []string{s.Format}
	for _, part := range [][2]string{
		{"rows from ", s.Vectors}, {"labels from ", s.Labels}, {"", s.Resize},
		{"left out ", strings.Join(s.LeftOut, "; left out ")},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return strings.Join(parts, "; ")
}

// Summary says in a few words what the data set holds.
func (d *Dataset) Summary() string {
	rows := fmt.Sprintf("%s of %d values", count(d.Len(), "vector"), d.Dim)
	switch {
	case d.IsImages():
		rows = fmt.Sprintf("%s, %v", count(d.Len(), "image"), d.imageShape())
	case d.LatLon:
		rows = count(d.Len(), "point") + " on the globe"
	}
	if len(d.Classes) == 0 {
		return rows + ", unlabelled"
	}
	return rows + ", in " + count(len(d.Classes), "class")
}

// count returns "1 row" or "2 rows".
func count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "s"):
		return strconv.Itoa(n) + " " + noun + "es"
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// quote returns a user's text as it may safely appear in a message: short, and without control characters.
func quote(text string) string {
	const longest = 60
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "…"
	}
	return strconv.Quote(text)
}

// quoteAll lists names for a message, leaving out the middle of a long list.
func quoteAll(names []string) string {
	const first, last = 5, 2
	var quoted []string
	for i, name := range names {
		switch {
		case i < first || i >= len(names)-last || len(names) == first+last+1:
			quoted = append(quoted, quote(name))
		case i == first:
			quoted = append(quoted, "…")
		}
	}
	return strings.Join(quoted, ", ")
}
