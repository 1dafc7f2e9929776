package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// claim is the sole right to write one target, by way of the path partial.
type claim struct {
	target, partial string
	lock            *flock.Flock
}

func newClaim(path string) (*claim, error) {
	target, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		target = resolved // write through a link, as os.Create does
	}
	partial := filepath.Join(filepath.Dir(target), "."+filepath.Base(target)+".partial")
	c := &claim{target: target, partial: partial, lock: flock.New(partial + ".lock")}

	locked, err := c.lock.TryLock()
	switch {
	case errors.Is(err, errors.ErrUnsupported): // some cluster file systems have no locks
	case err != nil:
		return nil, unwritable(path, err)
	case !locked || !c.holdsCurrentLockFile():
		c.lock.Close()
		return nil, badinput.Errorf("another run is writing %s: wait for it, or give another name", path)
	}
	if err := os.RemoveAll(partial); err != nil {
		c.release()
		return nil, unwritable(path, err)
	}
	return c, nil
}

// holdsCurrentLockFile is false if the last owner deleted the lock file between our opening and locking it.
func (c *claim) holdsCurrentLockFile() bool {
	held, heldErr := c.lock.Stat()
	current, currentErr := os.Stat(c.lock.Path())
	return heldErr == nil && currentErr == nil && os.SameFile(held, current)
}

func (c *claim) rename() error {
	if err := os.Rename(c.partial, c.target); err != nil {
		return err
	}
	// Flushing the parent makes the rename outlast a power cut. Windows cannot, and the data is safe either way.
	if parent, err := os.Open(filepath.Dir(c.target)); err == nil {
		_ = parent.Sync()
		parent.Close()
	}
	return nil
}

// release deletes the work in progress and gives up the lock, once.
func (c *claim) release() {
	if c.lock == nil {
		return
	}
	os.RemoveAll(c.partial)
	stillOpen := os.Remove(c.lock.Path()) != nil // Windows deletes no open file
	c.lock.Close()
	if stillOpen {
		os.Remove(c.lock.Path())
	}
	c.lock = nil
}

func unwritable(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return badinput.Errorf("cannot write %s: there is no folder %s; create it first", path, filepath.Dir(path))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path is our hidden one
	}
	return badinput.Errorf("cannot write %s: %w; give another place", path, err)
}
