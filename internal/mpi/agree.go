package mpi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// kinds lists the errors that errors.Is still finds in an error that came from another rank.
var kinds = []error{nil, badinput.Err, context.Canceled, context.DeadlineExceeded}

// sharedError is an error that every rank has been told of.
type sharedError struct {
	error
	kind error
}

func (e sharedError) Unwrap() []error { return []error{e.error, cmp.Or(e.kind, e.error)} }

// Agree returns this rank's error or, if it has none, that of the first rank that has one.
func (w *World) Agree(err error) error {
	if _, shared := errors.AsType[sharedError](err); shared || w == nil {
		return err
	}
	if w.left {
		return cmp.Or(err, badinput.Errorf("this process has left its cluster"))
	}
	_, err = w.report(err, false)
	return err
}

// Leave is Agree for the last time. It waits until all ranks leave, and then closes MPI.
func (w *World) Leave(err error) error {
	if w == nil || w.left {
		return err
	}
	for !w.left {
		w.left, err = w.report(err, true)
	}
	w.lib.finalize()
	return err
}

// report tells all ranks whether this one has failed and whether it is leaving, and learns the same of them.
func (w *World) report(err error, leaving bool) (allLeaving bool, _ error) {
	rankIf := func(condition bool) int32 {
		if condition {
			return w.rank
		}
		return w.size
	}
	first := struct{ failed, leaving, staying int32 }{rankIf(err != nil), rankIf(leaving), rankIf(!leaving)}
	w.lib.allreduce(inPlace, unsafe.Pointer(&first), 3, w.lib.int32, w.lib.min, w.lib.world)
	switch {
	case first.failed < w.size:
		message := w.broadcast(w.encode(err), first.failed)
		if err != nil {
			err = sharedError{error: err}
		} else {
			err = sharedError{errors.New(string(message[1:])), kinds[message[0]]}
		}
	case first.leaving < w.size && !leaving:
		err = sharedError{error: fmt.Errorf("rank %d has left the cluster", first.leaving)}
	}
	return first.staying == w.size, err
}

// encode gives an error as the index of its kind, followed by its text and its place.
func (w *World) encode(err error) []byte {
	kind := max(slices.IndexFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }), 0)
	host, _ := os.Hostname() // the rank is enough if there is no name
	return fmt.Appendf([]byte{byte(kind)}, "rank %d on %s: %v", w.rank, host, err)
}
