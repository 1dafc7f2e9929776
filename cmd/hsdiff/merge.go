package main

import "github.com/hyperspherediff/hsdiff"

type mergeCommand struct {
	Shards        []string `arg:"" name:"shard" help:"The files that sample --shard wrote, in any order, or their folder."`
	Output        string   `short:"o" required:"" placeholder:"OUT" help:"Where to write: .npz, .npy, .csv, .parquet, .jsonl, .png (a grid) or a folder."`
	MixedBackends bool     `help:"Accept shards from different kinds of processor, whose last bits differ."`
	Force         bool     `help:"Replace the output if it exists."`
}

func (mergeCommand) Help() string {
	return `The result is what sample would have written without --shard.

Example:

    hsdiff sample model.safetensors -o shard-0.npz -n 1000 --shard 0/2
    hsdiff sample model.safetensors -o shard-1.npz -n 1000 --shard 1/2
    hsdiff merge shard-0.npz shard-1.npz -o new.parquet`
}

func (c mergeCommand) Run(j job) error {
	written, err := hsdiff.Merge(j.ctx, c.Shards, c.Output, hsdiff.MergeOptions{
		MixedBackends: c.MixedBackends, Force: c.Force, Progress: j.counter("merging", "samples"),
	})
	if err == nil {
		j.wrote(c.Output, written, "samples")
	}
	return err
}
