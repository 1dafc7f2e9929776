package hsdiff

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/parallel"
	"github.com/hyperspherediff/hsdiff/sphere"
)

const (
	// Vectors count as having one length while the spread of their log lengths is below this, which allows for
	// unit vectors that were stored as float16 or with three decimals.
	sameLengthSpread = 0.005
	// flatImageLength stands in for the length of an image that is the mean colour all over.
	flatImageLength = 0.5
	// A sample is at most this many times longer than the longest training row, or shorter than the shortest.
	lengthMargin = 2
	// minLengthVariance stands in for that of log lengths which do not vary.
	minLengthVariance = 1e-10
)

// lengthRule says what a process does with the length of a row.
type lengthRule int

const (
	classLength lengthRule = iota // it sees directions, and a sample gets the mean length of its class
	logLength                     // the log length is one more coordinate
	rawLength                     // it sees whole rows, all divided by one number
)

// encoding maps rows of data to rows of a process and back: a direction and, for the hybrid process, a length.
type encoding struct {
	// Offsets holds the mean of each channel, which is taken from images first.
	Offsets []float64 `json:"offsets,omitempty"`
	// Lengths holds the typical length of each class and then of all rows: the geometric mean for the hybrid
	// process, and otherwise the plain mean, which every sample is given.
	Lengths []float64 `json:"lengths"`
	// LengthGain scales log lengths to have the same spread within a class as a coordinate of the direction.
	LengthGain float64 `json:"length_gain,omitempty"`
	// LengthSpread is the variance of log lengths over all classes divided by that within one.
	LengthSpread float64 `json:"length_spread,omitempty"`
	// Shortest and Longest bound the length of a hybrid sample, since the tails of a log-normal law are wild.
	Shortest float64 `json:"shortest,omitempty"`
	Longest  float64 `json:"longest,omitempty"`
	// Unit is the root mean square length, by which rows are divided under the rule rawLength.
	Unit float64 `json:"unit,omitempty"`
	// Constants lists the coordinates of vectors that never vary.
	Constants []constant `json:"constants,omitempty"`
}

func (e encoding) hasLength() bool { return e.LengthGain > 0 }

// newEncoding returns an encoding that can find directions. fitLengths completes it.
func newEncoding(data *dataset.Dataset, members [][]int) encoding {
	if !data.IsImages() {
		return encoding{Constants: findConstants(data, slices.Concat(members...))}
	}
	sums, pixels := make([]int, data.Channels), 0
	for _, rows := range members {
		for _, row := range rows {
			image := data.Image(row)
			for channel := range sums {
				for i := channel; i < len(image); i += len(sums) {
					sums[channel] += int(image[i])
				}
			}
			pixels += data.Height * data.Width
		}
	}
	var e encoding
	for _, sum := range sums {
		e.Offsets = append(e.Offsets, float64(sum)/float64(pixels))
	}
	return e
}

// direction sets dst to the unit vector of a row, and returns the row's length.
func (e encoding) direction(dst []float64, data *dataset.Dataset, row int) float64 {
	if !data.IsImages() {
		return sphere.Normalize(convert(dst, data.Vector(row)))
	}
	image := data.Image(row)
	for channel, offset := range e.Offsets {
		for i := channel; i < len(image); i += len(e.Offsets) {
			dst[i] = float64(image[i]) - offset
		}
	}
	return max(sphere.Normalize(dst), flatImageLength)
}

// directions returns the unit vectors of the rows, one after another, in the buffer if that has room.
func (e encoding) directions(buffer []float32, data *dataset.Dataset, rows []int) []float32 {
	table, workers := slices.Grow(buffer[:0], len(rows)*data.Dim)[:len(rows)*data.Dim], parallel.Workers()
	scratch := make([]float64, workers*data.Dim)
	parallel.For(workers, len(rows), func(worker, i int) {
		direction := scratch[worker*data.Dim:][:data.Dim]
		e.direction(direction, data, rows[i])
		convert(table[i*data.Dim:], direction)
	})
	return table
}

// point is direction, except that raw rows keep their length in units of Unit.
func (e encoding) point(dst []float64, data *dataset.Dataset, row int) float64 {
	length := e.direction(dst, data, row)
	if e.Unit > 0 {
		floats.Scale(length/e.Unit, dst)
	}
	return length
}

// logLengths returns the log length of each row of each class.
func (e encoding) logLengths(data *dataset.Dataset, members [][]int) [][]float64 {
	logs := make([][]float64, len(members))
	parallel.For(parallel.Workers(), len(members), func(_, class int) {
		scratch := make([]float64, data.Dim)
		for _, row := range members[class] {
			logs[class] = append(logs[class], math.Log(e.direction(scratch, data, row)))
		}
	})
	return logs
}

// fitUnit makes the encoding one of raw rows.
func (e *encoding) fitUnit(all []float64) {
	logSquares := floats.ScaleTo(make([]float64, len(all)), 2, all)
	e.Unit = math.Exp(floats.LogSumExp(logSquares)/2) / math.Sqrt(float64(len(all)))
}

// fitMeanLengths completes the encoding for a process that has no length.
func (e *encoding) fitMeanLengths(logs [][]float64, all []float64) {
	for _, group := range append(logs[:len(logs):len(logs)], all) {
		e.Lengths = append(e.Lengths, math.Exp(floats.LogSumExp(group))/float64(len(group)))
	}
}

// fitLogLengths completes the encoding for the hybrid process, whose coordinates have the given spread.
func (e *encoding) fitLogLengths(logs [][]float64, all []float64, scale float64) {
	var squares, rows float64
	for _, group := range logs {
		mean, variance := stat.PopMeanVariance(group, nil)
		e.Lengths = append(e.Lengths, math.Exp(mean))
		if n := float64(len(group)); n > 1 {
			squares += n * variance * (n / (n - 1)) * (n / (n - 1)) // each row against the mean of the others
			rows += n
		}
	}
	mean, total := stat.PopMeanVariance(all, nil)
	e.Lengths = append(e.Lengths, math.Exp(mean))
	within := total
	if rows > 0 {
		within = squares / rows
	}
	within = max(within, 1e-6*total, minLengthVariance) // classes may each have one exact length
	e.LengthGain, e.LengthSpread = scale/math.Sqrt(within), max(total/within, 1)
	e.Shortest, e.Longest = math.Exp(floats.Min(all))/lengthMargin, math.Exp(floats.Max(all))*lengthMargin
}

func (e encoding) lengthCoordinate(length float64) float64 {
	return e.LengthGain * math.Log(length/e.Lengths[len(e.Lengths)-1])
}

// encode sets dst to a row of the data in the process's terms, and returns the row's length.
func (e encoding) encode(dst []float64, data *dataset.Dataset, row int) float64 {
	length := e.point(dst[:data.Dim], data, row)
	if e.hasLength() {
		dst[data.Dim] = e.lengthCoordinate(length)
	}
	return length
}

// logJacobian returns what turns a log density in the process's terms into one in the data's, for a row of this length.
func (e encoding) logJacobian(length float64, dim int) float64 {
	switch {
	case e.hasLength():
		return math.Log(e.LengthGain) - float64(dim)*math.Log(length)
	case e.Unit > 0:
		return -float64(dim) * math.Log(e.Unit)
	}
	return 0
}

// scale returns what turns the coordinates of a row of the process into the data's units.
func (e encoding) scale(row []float64, class int) float64 {
	if e.hasLength() {
		return min(max(e.Lengths[len(e.Lengths)-1]*math.Exp(row[len(row)-1]/e.LengthGain), e.Shortest), e.Longest)
	}
	return cmp.Or(e.Unit, e.Lengths[class])
}

// clipPixels keeps an image of the process, of dim values, between black and white.
func (e encoding) clipPixels(row []float64, dim, class int) {
	scale := e.scale(row, class)
	for channel, offset := range e.Offsets {
		black, white := -offset/scale, (255-offset)/scale
		for i := channel; i < dim; i += len(e.Offsets) {
			row[i] = min(max(row[i], black), white)
		}
	}
}

// decode appends a row of the process to the data, and reports whether its values were finite.
func (e encoding) decode(data *dataset.Dataset, row []float64, class int) bool {
	length := e.scale(row, class)
	if len(e.Constants) > 0 {
		row = slices.Clone(row)
		pinConstants(row[:data.Dim], e.Constants, length)
	}
	for i, value := range row[:data.Dim] {
		value *= length
		switch {
		case !(math.Abs(value) <= math.MaxFloat32):
			return false
		case data.IsImages():
			data.Pixels = append(data.Pixels, uint8(min(max(value+e.Offsets[i%len(e.Offsets)], 0), 255)+0.5))
		default:
			data.Vectors = append(data.Vectors, float32(value))
		}
	}
	if len(data.Classes) > 0 {
		data.Labels = append(data.Labels, int32(class))
	}
	return true
}
