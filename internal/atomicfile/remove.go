package atomicfile

import (
	"errors"
	"io/fs"
	"os"
)

// Remove deletes the file at path, if there is one, and whatever a killed write of it left.
func Remove(path string) error {
	c, err := newClaim(path)
	if err != nil {
		return err
	}
	defer c.release()
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
