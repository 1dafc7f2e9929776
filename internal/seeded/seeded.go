// Package seeded gives randomness that depends on a seed and a position alone, not on the order of the work.
package seeded

import "math/rand/v2"

// Stream returns the random stream that belongs to one use at one position, such as a row of a step.
func Stream(seed uint64, use, major, minor int) *rand.Rand {
	key := Mix(Mix(seed, uint64(use)), uint64(major))
	return rand.New(rand.NewPCG(key, Mix(key, uint64(minor))))
}

// Mix hashes two numbers with the SplitMix64 finaliser (Steele, Lea and Flood 2014).
func Mix(a, b uint64) uint64 {
	x := a*0x9e3779b97f4a7c15 + b + 1
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Epochs returns a function that gives the row at each position in an endless run of shuffles of the rows.
// It is for one goroutine, and is quick for positions that rise.
func Epochs(seed uint64, use int, rows []int) func(position int) int {
	current, order := -1, []int(nil)
	return func(position int) int {
		if epoch := position / len(rows); epoch != current {
			current, order = epoch, Stream(seed, use, epoch, 0).Perm(len(rows))
		}
		return rows[order[position%len(rows)]]
	}
}
