package hsdiff

import "math/rand/v2"

// The uses of randomness, which keep their streams apart.
const (
	forOrder = iota
	forTraining
	forHeldOut
	forSampling
)

// stream returns the random stream that belongs to one use at one position, such as a row of a step.
func stream(seed uint64, use, major, minor int) *rand.Rand {
	key := mix(mix(seed, uint64(use)), uint64(major))
	return rand.New(rand.NewPCG(key, mix(key, uint64(minor))))
}

// mix hashes two numbers with the SplitMix64 finaliser (Steele, Lea and Flood 2014).
func mix(a, b uint64) uint64 {
	x := a*0x9e3779b97f4a7c15 + b + 1
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
