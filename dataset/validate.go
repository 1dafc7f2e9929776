package dataset

import (
	"slices"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// Validate reports a layout that contradicts itself or is beyond the limits.
func (l Layout) Validate() error {
	switch {
	case l.Dim <= 0 || len(l.Classes) > maxClasses || !l.IsImages() && l.Dim > maxDim:
		return badinput.Errorf("%d values a row and %d classes are out of range", l.Dim, len(l.Classes))
	case l.LatLon && l.Dim != 3:
		return badinput.Errorf("points on the globe have 3 values, not %d", l.Dim)
	case l.Channels != 0 && (l.Dim != product(l.Height, l.Width, l.Channels) || l.Channels != 1 && l.Channels != 3):
		return badinput.Errorf("rows of %d values are not %d×%d images of %d channels (1 or 3)", l.Dim, l.Width, l.Height, l.Channels)
	case slices.Contains(l.Classes, "") || l.IntegerLabels && !allIntegers(l.Classes):
		return badinput.Errorf("a class has no name, or IntegerLabels is set and it is not an integer")
	}
	return nil
}

// Validate makes, on a data set that a program built, the checks that Load makes on a file.
func (d *Dataset) Validate() error {
	if err := d.Layout.Validate(); err != nil {
		return err
	}
	values, others := len(d.Vectors), len(d.Pixels)
	if d.IsImages() {
		values, others = others, values
	}
	if values%d.Dim != 0 || others > 0 {
		return badinput.Errorf("%d values and %d pixels do not make rows of %d", len(d.Vectors), len(d.Pixels), d.Dim)
	}
	if len(d.Labels) != d.Len()*min(len(d.Classes), 1) {
		return badinput.Errorf("there are %d labels of %d classes for %d rows", len(d.Labels), len(d.Classes), d.Len())
	}
	for row, class := range d.Labels {
		if class < 0 || int(class) >= len(d.Classes) {
			return badinput.Errorf("row %d (from 0) has label %d, and there are %d classes", row, class, len(d.Classes))
		}
	}
	for row := range len(d.Vectors) / d.Dim {
		if fault := vectorFault(d.Vector(row)); fault != "" {
			return badinput.Errorf("row %d (from 0) %s", row, fault)
		}
	}
	return nil
}
