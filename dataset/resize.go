package dataset

import (
	"image"
	"image/color"
	"math"
)

// The resizer is ours because x/image/draw crops only at whole pixels, and takes longer than decoding does.
// It uses the filter that Pillow's ImageOps.fit uses.

// extent is the size of an image in pixels. A reduced or subsampled one need not end on a whole pixel.
type extent struct{ width, height float64 }

func extentOf(size image.Point) extent { return extent{float64(size.X), float64(size.Y)} }

// weightBits is the precision of the filter's weights.
const weightBits = 14

// taps are the weights, from pixel first on, that make one pixel of the result.
type taps struct {
	first   int
	weights []int32
}

// catmullRom is Keys's cubic kernel with a = -1/2.
func catmullRom(x float64) float64 {
	switch x = math.Abs(x); {
	case x < 1:
		return (1.5*x-2.5)*x*x + 1
	case x < 2:
		return ((-0.5*x+2.5)*x-4)*x + 2
	}
	return 0
}

// filterTaps maps the centred share of an axis of the given length, stored in so many pixels, to count pixels.
func filterTaps(length, share float64, stored, count int) []taps {
	step := length * share / float64(count)
	stretch := max(1, step) // widening the kernel with the reduction is what antialiases
	all, kernel := make([]taps, count), []float64(nil)
	weights := make([]int32, 0, count*int(4*stretch+2))
	for i := range all {
		centre := length*(1-share)/2 + (float64(i)+0.5)*step
		from, to := max(0, int(centre-2*stretch+0.5)), min(stored, int(centre+2*stretch+0.5))
		kernel = kernel[:0]
		total := 0.0
		for at := from; at < to; at++ {
			kernel = append(kernel, catmullRom((float64(at)+0.5-centre)/stretch))
			total += kernel[at-from]
		}
		// Rounding the running sum keeps the total exact, however many weights share it.
		sum, given := 0.0, int32(0)
		for _, value := range kernel {
			sum += value
			weight := int32(math.Round(sum/total*(1<<weightBits))) - given
			weights, given = append(weights, weight), given+weight
		}
		all[i] = taps{from, weights[len(weights)-len(kernel):]}
	}
	return all
}

// plane is a picture whose rows may be padded.
type plane struct {
	picture
	stride int
	extent extent
}

// cropShare returns the share of each axis in the largest centred part that has the proportions of size.
func (e extent) cropShare(size image.Point) extent {
	excess := e.width * float64(size.Y) / (e.height * float64(size.X))
	return extent{min(1, 1/excess), min(1, excess)}
}

func roundToByte(sum int32) uint8 {
	return uint8(min(max((sum+1<<(weightBits-1))>>weightBits, 0), 0xff))
}

// scale brings the centred share of the plane to the given size: down the columns first, where the work is
// on whole rows, and then along the few rows that are left.
func (p plane) scale(share extent, size image.Point) picture {
	out := newPicture(size, p.channels)
	across := filterTaps(p.extent.width, share.width, p.width, size.X)
	left, right := across[0].first*p.channels, (across[size.X-1].first+len(across[size.X-1].weights))*p.channels
	sums, line := make([]int32, right-left), make([]uint8, right-left)
	for y, down := range filterTaps(p.extent.height, share.height, p.height, size.Y) {
		clear(sums)
		rows, weights := p.pixels[down.first*p.stride+left:], down.weights
		for i := 0; i < len(weights); i += 4 {
			var w [4]int32
			last := i + copy(w[:], weights[i:]) - 1
			row := func(j int) []uint8 { return rows[min(j, last)*p.stride:][:len(sums)] }
			a, b, c, d := row(i), row(i+1), row(i+2), row(i+3)
			for x := range sums {
				sums[x] += w[0]*int32(a[x]) + w[1]*int32(b[x]) + w[2]*int32(c[x]) + w[3]*int32(d[x])
			}
		}
		for x, sum := range sums {
			line[x] = roundToByte(sum)
		}
		dst := out.pixels[y*size.X*p.channels:]
		for x, t := range across {
			for channel := range p.channels {
				sum, src := int32(0), line[t.first*p.channels-left+channel:]
				for i, weight := range t.weights {
					sum += weight * int32(src[i*p.channels])
				}
				dst[x*p.channels+channel] = roundToByte(sum)
			}
		}
	}
	return out
}

// resize scales the largest centred part that has the proportions of size.
func (p picture) resize(size image.Point) picture {
	if p.size() == size {
		return p
	}
	whole := extentOf(p.size())
	return plane{p, p.width * p.channels, whole}.scale(whole.cropShare(size), size)
}

// resizePlanes is resize for an image that is held as brightness and, unless it is grey, two planes of colour
// difference. Converting to RGB afterwards is far less work.
func resizePlanes(planes []plane, whole extent, size image.Point) picture {
	share := whole.cropShare(size)
	y := planes[0].scale(share, size)
	if len(planes) == 1 {
		return y
	}
	cb, cr, out := planes[1].scale(share, size), planes[2].scale(share, size), newPicture(size, 3)
	for i := range y.pixels {
		out.pixels[3*i], out.pixels[3*i+1], out.pixels[3*i+2] = color.YCbCrToRGB(y.pixels[i], cb.pixels[i], cr.pixels[i])
	}
	return out
}

// planesOf returns the planes of a decoded JPEG or WebP image.
func planesOf(img *image.YCbCr) []plane {
	sub := map[image.YCbCrSubsampleRatio]image.Point{
		image.YCbCrSubsampleRatio444: {1, 1}, image.YCbCrSubsampleRatio422: {2, 1}, image.YCbCrSubsampleRatio420: {2, 2},
		image.YCbCrSubsampleRatio440: {1, 2}, image.YCbCrSubsampleRatio411: {4, 1}, image.YCbCrSubsampleRatio410: {4, 2},
	}[img.SubsampleRatio]
	whole := extentOf(img.Rect.Size())
	colour := extent{whole.width / float64(sub.X), whole.height / float64(sub.Y)}
	return []plane{newPlane(img.Y, img.YStride, whole), newPlane(img.Cb, img.CStride, colour), newPlane(img.Cr, img.CStride, colour)}
}

func newPlane(pixels []uint8, stride int, e extent) plane {
	return plane{picture{imageShape{int(math.Ceil(e.height)), int(math.Ceil(e.width)), 1}, pixels}, stride, e}
}
