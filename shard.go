package hsdiff

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strconv"
	"strings"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
)

const maxShards = 1_000_000

// Shard is one of Count near-equal stretches of a sampling run. Index counts from 0.
type Shard struct{ Index, Count int }

var wholeRun = Shard{0, 1}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// MarshalText gives the form I/N.
func (s Shard) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads the form I/N.
func (s *Shard) UnmarshalText(text []byte) error {
	index, count, _ := strings.Cut(string(text), "/")
	var indexErr, countErr error
	s.Index, indexErr = strconv.Atoi(index)
	s.Count, countErr = strconv.Atoi(count)
	if indexErr != nil || countErr != nil {
		return badinput.Errorf("give a shard as I/N, such as 0/4, not %q", text)
	}
	return s.validate()
}

func (s Shard) validate() error {
	switch {
	case s.Count < 1 || s.Count > maxShards:
		return badinput.Errorf("shard %v is out of range: a run has 1 to %d shards", s, maxShards)
	case s.Index < 0 || s.Index >= s.Count:
		return badinput.Errorf("shard %v is out of range: shards count from 0, so give 0/%[2]d to %[3]d/%[2]d", s, s.Count, s.Count-1)
	}
	return nil
}

// span returns the shard's positions among the rows of the whole run. The first shards get what is left over.
func (s Shard) span(total int) (from, to int) {
	share, larger := total/s.Count, total%s.Count
	return s.Index*share + min(s.Index, larger), (s.Index+1)*share + min(s.Index+1, larger)
}

// shardOrigin is what a shard's file records of the run that it belongs to.
type shardOrigin struct {
	Shard Shard `json:"shard"`
	Total int   `json:"total"`
	// Model is the SHA-256 sum of the model's file.
	Model    string            `json:"model"`
	Settings map[string]string `json:"settings"`
	Backend  string            `json:"backend"`
}

func (m *Model) shardOrigin(total int, opts SampleOptions) (shardOrigin, error) {
	d, err := device.Current()
	if err != nil {
		return shardOrigin{}, err
	}
	backend := d.Description
	if d.Name == "cpu" {
		backend = d.Exact.Description() + " on " + runtime.GOARCH
	}
	shard := opts.Shard
	opts.Shard = Shard{}
	sum, settings := sha256.New(), map[string]string{}
	if err := errors.Join(m.write(sum), recordFields(settings, "", reflect.ValueOf(opts))); err != nil {
		return shardOrigin{}, err
	}
	return shardOrigin{shard, total, hex.EncodeToString(sum.Sum(nil)), settings, backend}, nil
}

// recordFields puts every value within a struct of options into dst, under its path, so that none can be forgotten.
// Zeros are left out, which keeps a record the same when an option is added.
func recordFields(dst map[string]string, path string, value reflect.Value) error {
	if value.IsZero() || value.Kind() == reflect.Func || value.Kind() == reflect.Slice && value.Len() == 0 {
		return nil
	}
	if data, ok := value.Interface().(*dataset.Dataset); ok {
		record := describeData(data, rowset.Sums(data))
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %q", record.RowsHash, record.LabelsHash, data.Classes))
		dst[path] = fmt.Sprintf("%d rows with checksum %.8x", data.Len(), sum)
		return nil
	}
	if value.Kind() != reflect.Struct {
		text, err := json.Marshal(value.Interface())
		dst[path] = string(text)
		return err
	}
	for field, inner := range value.Fields() {
		if err := recordFields(dst, strings.TrimPrefix(path+"."+field.Name, "."), inner); err != nil {
			return err
		}
	}
	return nil
}
