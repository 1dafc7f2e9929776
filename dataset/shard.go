package dataset

import (
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// shardMember is the JSON file that makes a .npz file a shard.
const shardMember = "shard.json"

var (
	errNoShard      = errors.New("it is not a shard; give the files that hsdiff sample --shard wrote")
	errShardChanged = errors.New("it is not as it was written; copy or make it again")
)

// Shard is a .npz file that holds one stretch of a larger output, with all that is needed to write its rows in any
// format. It is the file beneath hsdiff.Model.SampleTo and hsdiff.Merge.
type Shard struct {
	Path   string `json:"-"`
	Layout Layout `json:"layout"`
	Rows   int    `json:"rows"`
	// Origin is what CreateShard was given, as JSON.
	Origin json.RawMessage `json:"origin"`
	// Extras names the extra columns. Those of truth values have a Bools that is not nil.
	Extras []Extra `json:"extras,omitempty"`
}

// CreateShard is Create for a shard.
func CreateShard(path string, layout Layout, rows int, origin any, opts WriteOptions) (*Writer, error) {
	if !strings.EqualFold(filepath.Ext(path), ".npz") {
		return nil, badinput.Errorf("cannot write a shard to %s: end its name in .npz; hsdiff merge writes the other formats", path)
	}
	text, err := json.Marshal(origin)
	if err != nil {
		return nil, err
	}
	w, err := Create(path, layout, rows, opts)
	if err == nil {
		w.sink = &shardSink{w.sink.(*npzSink), Shard{Layout: layout, Rows: rows, Origin: text}}
	}
	return w, err
}

type shardSink struct {
	*npzSink
	shard Shard
}

func (s *shardSink) write(batch *Dataset) error {
	s.shard.Extras = batch.Select(nil).Extras
	return s.npzSink.write(batch)
}

func (s *shardSink) commit() error {
	w, err := s.archive.Create(shardMember)
	if err == nil {
		err = json.NewEncoder(w).Encode(s.shard)
	}
	if err != nil {
		return err
	}
	return s.npzSink.commit()
}

// OpenShard reads what a shard says of itself, and none of its rows.
func OpenShard(path string) (*Shard, error) {
	s := &Shard{Path: path}
	err := s.inArchive(func(archive *zip.Reader) error {
		member, err := archive.Open(shardMember)
		if err != nil {
			return errNoShard
		}
		defer member.Close()
		text, err := io.ReadAll(io.LimitReader(member, maxRecord))
		if err != nil {
			return err
		}
		if json.Unmarshal(text, s) != nil || s.Layout.Validate() != nil || max(s.Layout.Height, s.Layout.Width) > maxSide || s.Rows < 0 {
			return errShardChanged
		}
		return nil
	})
	if err != nil {
		return nil, s.refuse(err)
	}
	return s, nil
}

func (s *Shard) inArchive(read func(*zip.Reader) error) error {
	in, err := openInput(s.Path)
	if err != nil {
		return err
	}
	defer in.close()
	if len(in.head) > 0 && !strings.HasPrefix(string(in.head), "PK") {
		return errNoShard
	}
	archive, err := in.zip()
	if err != nil {
		return err
	}
	return read(archive)
}

func (s *Shard) refuse(err error) error {
	return badinput.Errorf("%s: %w", s.Path, explain(err))
}
