package hsdiff

// The uses of randomness, which keep their streams apart.
const (
	forOrder = iota
	forTraining
	forHeldOut
	forSampling
	forScoring
	forHeads
	forMeasuring
	forAiming
	forAxes
	forLending
	forEmbeddings
	forMixture
)
