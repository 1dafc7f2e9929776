// Package badinput marks the errors that the user can mend: a wrong file, flag or option.
package badinput

import (
	"errors"
	"fmt"
)

// Err matches, through errors.Is, every error that Errorf made.
var Err = errors.New("bad input")

type inputError struct{ error }

func (e inputError) Unwrap() []error { return []error{e.error, Err} }

// Errorf is fmt.Errorf for bad input. The message should name the file, the place and the remedy.
func Errorf(format string, args ...any) error {
	return inputError{fmt.Errorf(format, args...)}
}
