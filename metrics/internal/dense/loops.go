package dense

// Each loop gives its first elements to the assembly, where there is any, and finishes in Go.

// vectorPart is how many of n elements the assembly takes, when it works in steps of the given size.
func vectorPart(n, step int) int {
	if !hasAVX2 {
		return 0
	}
	return n - n%step
}

// dots sets sums[s][r] to x[r]·y[s]. The sums must start at zero.
func dots(sums *[3][4]float64, x *[4][]float64, y *[3][]float64) {
	done := vectorPart(len(x[0]), 4)
	if done > 0 {
		dotsAVX2(sums, x, y, done)
	}
	if done == len(x[0]) {
		return
	}
	for s, row := range y {
		sum := sums[s]
		for k := done; k < len(row); k++ {
			sum[0] += x[0][k] * row[k]
			sum[1] += x[1][k] * row[k]
			sum[2] += x[2][k] * row[k]
			sum[3] += x[3][k] * row[k]
		}
		sums[s] = sum
	}
}

// sweep subtracts vi·w + wi·v from row, then adds ui·row to p and returns row·u.
func sweep(row, v, w, u, p []float64, vi, wi, ui float64) (sum float64) {
	done := vectorPart(len(row), 8)
	if done > 0 {
		sum = sweepAVX2(&row[0], &v[0], &w[0], &u[0], &p[0], done, vi, wi, ui)
	}
	for j := done; j < len(row); j++ {
		row[j] -= vi*w[j] + wi*v[j]
		p[j] += ui * row[j]
		sum += row[j] * u[j]
	}
	return sum
}

// SquaredDistance returns ‖a − b‖², computed in float64.
func SquaredDistance(a, b []float32) (sum float64) {
	b = b[:len(a)]
	done := vectorPart(len(a), 16)
	if done > 0 {
		sum = squaredDistanceAVX2(&a[0], &b[0], done)
	}
	for j := done; j < len(a); j++ {
		gap := float64(a[j]) - float64(b[j])
		sum += gap * gap
	}
	return sum
}

// NextWithin returns the first j ≥ from at which half + halves[j] − dots[j] is not above max(limit, limits[j]),
// or len(dots) if there is none. A NaN is not above anything.
func NextWithin(from int, dots, halves, limits []float32, half, limit float32) int {
	halves, limits = halves[:len(dots)], limits[:len(dots)]
	if n := vectorPart(len(dots)-from, 16); n > 0 {
		from += skipAVX2(&dots[from], &halves[from], &limits[from], n, half, limit)
	}
	for ; from < len(dots); from++ {
		if gap := half + halves[from] - dots[from]; !(gap > limit && gap > limits[from]) {
			break
		}
	}
	return from
}
