package hsdiff

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// MergeOptions are the choices of Merge.
type MergeOptions struct {
	// MixedBackends accepts shards from different kinds of processor. Their samples are as good, but the result is then
	// what no single machine would give to the last bit.
	MixedBackends bool
	// Force replaces an existing output.
	Force bool
	// Progress, if set, is called after each batch.
	Progress func(done, total int)
}

// shardFile is a shard without its layout, which may be large and is the same in all.
type shardFile struct {
	shardOrigin
	path string
}

// Merge joins all the shards of one run into what that run would have written unsharded, in the format that the ending
// of output picks. The shards come in any order, and a folder stands for the .npz files in it. They are read a batch at
// a time.
func Merge(ctx context.Context, shards []string, output string, opts MergeOptions) (Written, error) {
	if _, err := dataset.OpenShard(output); err == nil {
		return Written{}, badinput.Errorf("%s is a shard, which not even --force replaces: give the output another name", output)
	}
	files, err := openShards(shards, output)
	if err != nil {
		return Written{}, err
	}
	if err := cmp.Or(checkOneRun(files, opts.MixedBackends), sortShards(files)); err != nil {
		return Written{}, err
	}
	var writer *dataset.Writer
	done, total := 0, files[0].Total
	for _, file := range files {
		shard, err := dataset.OpenShard(file.path)
		if err != nil {
			return Written{}, err
		}
		if writer == nil {
			if writer, err = dataset.Create(output, shard.Layout, total, dataset.WriteOptions{Force: opts.Force}); err != nil {
				return Written{}, err
			}
			defer writer.Abort()
		}
		err = shard.Stream(func(batch *dataset.Dataset) error {
			if done += batch.Len(); opts.Progress != nil {
				opts.Progress(done, total)
			}
			return cmp.Or(ctx.Err(), writer.Write(batch))
		})
		if err != nil {
			return Written{}, err
		}
	}
	return closeOutput(writer)
}

// openShards reads the origin of each file, and of those in each folder but an earlier output.
func openShards(paths []string, output string) ([]shardFile, error) {
	var files []shardFile
	for _, path := range paths {
		names := []string{path}
		if entries, err := os.ReadDir(path); err == nil {
			names = nil
			for _, entry := range entries {
				name := filepath.Join(path, entry.Name())
				if strings.EqualFold(filepath.Ext(name), ".npz") && entry.Name()[0] != '.' && name != filepath.Clean(output) {
					names = append(names, name)
				}
			}
			if names == nil {
				return nil, badinput.Errorf("the folder %s holds no .npz file: give the files that hsdiff sample --shard wrote", path)
			}
		}
		for _, name := range names {
			file, err := openShard(name)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	if files == nil {
		return nil, badinput.Errorf("there are no shards to merge: give the files that hsdiff sample --shard wrote")
	}
	return files, nil
}

func openShard(path string) (shardFile, error) {
	file := shardFile{path: path}
	shard, err := dataset.OpenShard(path)
	if err != nil {
		return file, err
	}
	if json.Unmarshal(shard.Origin, &file.shardOrigin) == nil && file.Shard.validate() == nil {
		if from, to := file.Shard.span(file.Total); shard.Rows == to-from {
			return file, nil
		}
	}
	return file, badinput.Errorf("%s: the record of its run is damaged; copy or make it again", path)
}

// traits returns all that the shards of one run have in common, each under the words that name it to a user.
func (o shardOrigin) traits(mixedBackends bool) map[string]string {
	traits := map[string]string{"the number of shards": fmt.Sprint(o.Shard.Count), "the model's SHA-256": o.Model}
	if !mixedBackends {
		traits[backendTrait] = o.Backend
	}
	for name, value := range o.Settings {
		traits["the setting "+name] = value
	}
	return traits
}

const backendTrait = "the backend"

// checkOneRun names the first shard that differs from the largest group of like ones.
func checkOneRun(files []shardFile, mixedBackends bool) error {
	var usual shardFile
	counts, most := map[string]int{}, 0
	for _, file := range files {
		run := fmt.Sprintf("%q", file.traits(mixedBackends))
		if counts[run]++; counts[run] > most {
			usual, most = file, counts[run]
		}
	}
	want := usual.traits(mixedBackends)
	for _, file := range files {
		got := file.traits(mixedBackends)
		either := maps.Clone(got)
		maps.Copy(either, want)
		var differences []string
		for _, name := range slices.Sorted(maps.Keys(either)) {
			if got[name] != want[name] {
				differences = append(differences, fmt.Sprintf("%s is %s, not %s", name, cmp.Or(got[name], "the default"), cmp.Or(want[name], "the default")))
			}
		}
		if differences == nil {
			continue
		}
		remedy := "make it again with the same model and flags"
		if len(differences) == 1 && got[backendTrait] != want[backendTrait] {
			remedy = "make it again on a like machine, or give --mixed-backends"
		}
		return badinput.Errorf("%s is of another run than %s: %s; %s", file.path, usual.path, strings.Join(differences, ", and "), remedy)
	}
	return nil
}

// sortShards puts the shards of one run in order, and names those that are repeated or missing.
func sortShards(files []shardFile) error {
	slices.SortStableFunc(files, func(a, b shardFile) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) })
	// Runs of missing shards are written as Slurm's --array takes them.
	var missing []string
	next, count := 0, files[0].Shard.Count
	reach := func(index int) {
		if index == next+1 {
			missing = append(missing, fmt.Sprint(next))
		} else if index > next {
			missing = append(missing, fmt.Sprintf("%d-%d", next, index-1))
		}
		next = index + 1
	}
	for i, file := range files {
		if file.Shard.Index < next {
			return badinput.Errorf("shard %v is given twice, as %s and %s: leave one out", file.Shard, files[i-1].path, file.path)
		}
		reach(file.Shard.Index)
	}
	switch reach(count); count - len(files) {
	case 0:
		return nil
	case 1:
		return badinput.Errorf("shard %s/%d is missing: give its file too, or make it with --shard %[1]s/%[2]d", missing[0], count)
	}
	return badinput.Errorf("shards %s of %d are missing: give their files too, or make each with --shard I/%[2]d", strings.Join(missing, ","), count)
}
