// Package hsdiff trains diffusion models on the unit sphere, with von Mises-Fisher noise, and draws new samples
// of each class from them. It is HyperSphereDiff (Dosi et al., ICML 2025).
//
// Load data with package dataset, then call [Train], [Model.Sample] and [Evaluate]. [Model.Save] and [Open] keep a
// model in one safetensors file.
package hsdiff

import (
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/train"
)

var (
	// ErrInput matches, through errors.Is, every error that a wrong file or option caused.
	ErrInput = badinput.Err
	// ErrDiverged matches the error of a run whose loss stopped being finite.
	ErrDiverged = train.ErrDiverged
)
