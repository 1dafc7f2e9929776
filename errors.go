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
