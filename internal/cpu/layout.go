package cpu

import "slices"

// axis is one level of a loop over memory.
type axis struct{ size, stride int }

// layout maps the indices of a flat array, counted row-major through axes, to places in another array.
// Broadcasting, transposing, slicing and reversing are all layouts.
type layout struct {
	offset int
	axes   []axis
}

// newLayout drops axes of size one and merges those that step through memory as one.
func newLayout(offset int, axes ...axis) layout {
	l := layout{offset: offset}
	for _, a := range axes {
		last := len(l.axes) - 1
		switch {
		case a.size == 1:
		case last >= 0 && l.axes[last].stride == a.size*a.stride:
			l.axes[last] = axis{l.axes[last].size * a.size, a.stride}
		default:
			l.axes = append(l.axes, a)
		}
	}
	return l
}

func flat(size int) layout { return newLayout(0, axis{size, 1}) }

// rowMajor returns the axes of a dense array.
func rowMajor(dims []int) []axis {
	axes, stride := make([]axis, len(dims)), 1
	for i, size := range slices.Backward(dims) {
		axes[i] = axis{size, stride}
		stride *= size
	}
	return axes
}

func (l layout) size() int {
	size := 1
	for _, a := range l.axes {
		size *= a.size
	}
	return size
}

func (l layout) equal(other layout) bool {
	return l.offset == other.offset && slices.Equal(l.axes, other.axes)
}

// cuts are the sizes of the nested blocks that a loop nest runs through, in rising order, without 1 and the whole.
// Layouts can share a loop nest if each of their cuts together divides the next.
type cuts []int

func cutsOf(axes []axis) cuts {
	var c cuts
	for i, block := len(axes)-1, 1; i > 0; i-- {
		block *= axes[i].size
		c = append(c, block)
	}
	return c
}

// join returns the cuts of both, and whether one loop nest can have them all.
func (c cuts) join(other cuts) (cuts, bool) {
	if len(other) == 0 || slices.Equal(c, other) {
		return c, true
	}
	all := slices.Concat(c, other)
	slices.Sort(all)
	all = slices.Compact(all)
	for i := 1; i < len(all); i++ {
		if all[i]%all[i-1] != 0 {
			return nil, false
		}
	}
	return all, true
}

// dims returns the loop nest with these cuts over size values, outermost loop first.
func (c cuts) dims(size int) []int {
	var dims []int
	for _, block := range slices.Backward(c) {
		dims, size = append(dims, size/block), block
	}
	return append(dims, size)
}

// split regroups the layout's axes so that group i runs through dims[i] values, if that can be done.
func (l layout) split(dims []int) (groups [][]axis, ok bool) {
	groups = make([][]axis, len(dims))
	rest := slices.Clone(l.axes)
	for i, size := range dims {
		for size > 1 {
			switch a := rest[0]; {
			case size%a.size == 0:
				groups[i], rest, size = append(groups[i], a), rest[1:], size/a.size
			case a.size%size == 0:
				rest[0].size /= size
				groups[i], size = append(groups[i], axis{size, a.stride * rest[0].size}), 1
			default:
				return nil, false
			}
		}
	}
	return groups, true
}

// strides returns the layout's stride along each of dims, which must have all of its cuts.
func (l layout) strides(dims []int) []int {
	groups, _ := l.split(dims)
	strides := make([]int, len(dims))
	for i, group := range groups {
		if len(group) > 0 {
			strides[i] = group[0].stride
		}
	}
	return strides
}

// slabs reports whether each index along the first of dims stays in its own equal share of an array of the given size.
func slabs(offset int, dims, strides []int, size int) bool {
	least, most := offset, offset
	for i := 1; i < len(dims); i++ {
		least += min(0, (dims[i]-1)*strides[i])
		most += max(0, (dims[i]-1)*strides[i])
	}
	return dims[0]*strides[0] == size && least >= 0 && most < strides[0]
}
