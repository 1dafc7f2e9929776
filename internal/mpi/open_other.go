//go:build static || !linux

package mpi

import "errors"

func open() (*library, error) {
	return nil, errors.New("this build has no MPI; use the ordinary build for Linux, not the static one")
}
