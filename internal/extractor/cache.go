package extractor

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/device"
)

// cacheKey hashes all that training depends on.
func cacheKey(data *dataset.Dataset, opts Options) string {
	sum := sha256.New()
	d, _ := device.Current() // training reports a failure
	fmt.Fprintln(sum, recipe, d.Name, opts.Seed, opts.Steps, data.Len(), data.Height, data.Width, data.Channels)
	sum.Write(data.Pixels)
	_ = binary.Write(sum, binary.LittleEndian, data.Labels) // a hash takes any slice of integers
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// cached returns the extractor stored under the key, or else stores what fit returns. The cache only saves time,
// so its failures are not errors.
func cached(key string, fit func() (*Extractor, error)) (*Extractor, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return fit()
	}
	path := filepath.Join(root, "hsdiff", "extractors", key+".safetensors")
	if e, err := openSaved(path); err == nil {
		return e, nil
	}
	e, err := fit()
	// The weights were learnt from the user's images, so the folder is the user's alone.
	if folder := filepath.Dir(path); err == nil && os.MkdirAll(folder, 0o700) == nil && os.Chmod(folder, 0o700) == nil {
		_ = e.Save(path)
	}
	return e, err
}
