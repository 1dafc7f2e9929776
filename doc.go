// Package hsdiff trains diffusion models on the unit sphere, with von Mises-Fisher noise, and draws new samples
// of each class from them. It is HyperSphereDiff (Dosi et al., ICML 2025).
//
// Load data with package dataset, then call [Train], [Model.Sample] and [Evaluate]. [Model.Save] and [Open] keep a
// model in one safetensors file. Each of the other commands is one call too:
//
//   - [Augment] balances or enlarges the classes of a data set.
//   - [Model.Score] gives each row its log density, and [Model.Interpolate] the rows between two.
//   - [Extractor.Embed] turns images into vectors, after [TrainExtractor] or [OpenExtractor].
//   - [Model.SampleTo] writes samples, or one [Shard] of them, and [Merge] joins shards.
//
// [UseDevice] moves the networks to a GPU, and [JoinCluster] shares training among machines.
//
// The zero value of every struct of options works. Errors that the caller's input caused match [ErrInput].
package hsdiff
