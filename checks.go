package hsdiff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// checkChoice refuses a name that is neither empty nor one of the choices.
func checkChoice[T any](flag, name string, choices map[string]T) error {
	if _, ok := choices[name]; ok || name == "" {
		return nil
	}
	return badinput.Errorf("%s %q is unknown: choose from %s", flag, name, strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
}

// checkRange refuses a number that is neither zero, which asks for the default, nor in the range.
func checkRange(flag string, value, least, most float64) error {
	if value == 0 || (value >= least && value <= most) {
		return nil
	}
	return badinput.Errorf("%s %v is out of range: give %v to %v", flag, value, least, most)
}

// The sides of the images that the U-Net takes.
const minImageSide, maxImageSide = 8, 128

// checkLayout refuses rows that no network takes.
func checkLayout(layout dataset.Layout) error {
	if err := layout.Validate(); err != nil {
		return err
	}
	if layout.Dim < 2 {
		return badinput.Errorf("a model needs at least 2 values in a row, not %d", layout.Dim)
	}
	if layout.IsImages() && (min(layout.Height, layout.Width) < minImageSide || max(layout.Height, layout.Width) > maxImageSide) {
		return badinput.Errorf("the images are %d×%d, and a model takes sides of %d to %d pixels: give --size",
			layout.Width, layout.Height, minImageSide, maxImageSide)
	}
	return nil
}

// checkTrainable refuses data that no model can be fitted to.
func checkTrainable(data *dataset.Dataset) error {
	if err := cmp.Or(checkLayout(data.Layout), data.Validate()); err != nil {
		return err
	}
	if data.Len() < 2 {
		return badinput.Errorf("training needs at least 2 rows, and the data has %d", data.Len())
	}
	if empty := slices.Index(data.Counts(), 0); empty >= 0 {
		return badinput.Errorf("class %q has no rows: take it out of the list of classes", data.Classes[empty])
	}
	return nil
}

// checkRows refuses data whose rows are not of the model's shape.
func (m *Model) checkRows(data *dataset.Dataset) error {
	if err := data.Validate(); err != nil {
		return err
	}
	if layout := m.record.Layout; !sameShape(data.Layout, layout) {
		return badinput.Errorf("the data holds %s, and the model was trained on %s: give rows like those", rowShape(data.Layout), rowShape(layout))
	}
	return nil
}
