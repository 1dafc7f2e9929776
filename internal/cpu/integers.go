package cpu

func inOrder(rank int) []int {
	order := make([]int, rank)
	for i := range order {
		order[i] = i
	}
	return order
}

// entry returns values[i] of a list that may be left empty.
func entry[T any](values []T, i int, otherwise T) T {
	if i >= len(values) {
		return otherwise
	}
	return values[i]
}

func product(dims []int) int {
	size := 1
	for _, dim := range dims {
		size *= dim
	}
	return size
}

// pick returns the values at the given indices.
func pick[T any](values []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// largestDivisor returns the largest divisor of n up to limit, or 1.
func largestDivisor(n, limit int) int {
	d := max(1, min(n, limit))
	for n%d != 0 {
		d--
	}
	return d
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}
