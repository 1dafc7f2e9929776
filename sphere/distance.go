package sphere

import "math"

// SquaredChord returns ‖x − y‖². For unit vectors that is 2(1 − x·y), without the cancellation.
func SquaredChord(x, y []float64) float64 {
	return squaredSum(x, -1, y)
}

// Angle returns the angle between the unit vectors x and y, in [0, π].
// Unlike acos(x·y), it keeps its accuracy near 0 and π.
func Angle(x, y []float64) float64 {
	return 2 * math.Atan2(math.Sqrt(squaredSum(x, -1, y)), math.Sqrt(squaredSum(x, 1, y)))
}

// block is the number of coordinates that squaredSumBlocks takes at a time.
const block = 16

// squaredSum returns ‖x + a y‖².
func squaredSum(x []float64, a float64, y []float64) (sum float64) {
	if len(x) != len(y) {
		panic(badLength)
	}
	done := 0
	if len(x) >= block && hasBlocks {
		done = len(x) &^ (block - 1)
		sum = squaredSumBlocks(&x[0], &y[0], a, done)
	}
	for i := done; i < len(x); i++ {
		v := x[i] + a*y[i]
		sum += v * v
	}
	return sum
}
