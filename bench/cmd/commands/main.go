// Command commands times every command and its Go call on made-up data of three sizes, and prints a Markdown table.
// A Go call starts from the files too, but in a process that is already running.
//
//	commands HSDIFF [COMMAND...]
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/internal/synthetic"
	"github.com/hyperspherediff/hsdiff/study"
)

const steps = 50

var (
	ctx   = context.Background()
	force = dataset.WriteOptions{Force: true}
)

// size is one input: rows of data, a tenth as many to draw or to judge, and a hundredth to score.
type size struct {
	images bool
	rows   int
}

// task is one job, as a command line and as a Go call.
type task struct {
	line string
	call func() error
}

func load(path string) *dataset.Dataset { return network.Must(dataset.Load(path, dataset.Options{})) }

func model() *hsdiff.Model { return network.Must(hsdiff.Open("model.safetensors")) }

func cnn() *hsdiff.Extractor {
	return network.Must(hsdiff.OpenExtractor("cnn.safetensors", hsdiff.ONNXOptions{}))
}

func errorOf[T any](_ T, err error) error { return err }

// write makes ten classes of which the last is half the size of the others, and all else that the tasks read.
func (s size) write() error {
	draw := func(seed uint64, counts ...int) *dataset.Dataset {
		random := rand.New(rand.NewPCG(seed, 0))
		if s.images {
			return synthetic.Images(random, 24, 24, 3, counts...)
		}
		return synthetic.Vectors(random, 192, counts...)
	}
	data := draw(1, append(slices.Repeat([]int{s.rows / 10}, 9), s.rows/20)...)
	m := network.Must(hsdiff.Train(ctx, data, hsdiff.TrainOptions{Steps: steps, Output: "model.safetensors", Force: true}))
	err := errors.Join(dataset.Save("data.npz", data, force), dataset.Save("few.npz", draw(2, slices.Repeat([]int{s.rows / 100}, 10)...), force))
	err = errors.Join(err, dataset.Save("fewer.npz", draw(3, s.rows/100), force))
	if s.images {
		err = errors.Join(err, m.Extractor().Save("cnn.safetensors"))
	}
	for i := range 2 {
		opts := hsdiff.SampleOptions{Total: s.rows, Steps: 1, Plain: true, Shard: hsdiff.Shard{Index: i, Count: 2}}
		err = errors.Join(err, errorOf(m.SampleTo(ctx, fmt.Sprintf("%d.npz", i), opts, force)))
	}
	return err
}

func (s size) tasks() []task {
	few, frames := s.rows/10, min(max(s.rows/200, 3), 1000)
	tasks := []task{
		{"inspect data.npz", func() error { return errorOf(dataset.Load("data.npz", dataset.Options{})) }},
		{fmt.Sprintf("train data.npz -o out.safetensors --steps %d --force", steps), func() error {
			return errorOf(hsdiff.Train(ctx, load("data.npz"), hsdiff.TrainOptions{Steps: steps, Output: "out.safetensors", Force: true}))
		}},
		{fmt.Sprintf("sample model.safetensors -o out.npz -n %d --plain --force", few), func() error {
			return errorOf(model().SampleTo(ctx, "out.npz", hsdiff.SampleOptions{Total: few, Plain: true}, force))
		}},
		{"score model.safetensors fewer.npz", func() error { return errorOf(model().Score(ctx, load("fewer.npz"), hsdiff.ScoreOptions{})) }},
		{fmt.Sprintf("interpolate model.safetensors few.npz:0 few.npz:9 -o out.npz --frames %d --force", frames), func() error {
			ends := load("few.npz")
			_, _, err := model().InterpolateTo(ctx, "out.npz", ends.Select([]int{0}), ends.Select([]int{9}), hsdiff.InterpolateOptions{Frames: frames}, force)
			return err
		}},
		{"augment data.npz -o out.npz --model model.safetensors --force", func() error {
			data := load("data.npz")
			added := network.Must(hsdiff.Augment(ctx, data, hsdiff.AugmentOptions{Model: model()})).Added
			return network.Must(dataset.Extend("out.npz", data, force)).Finish(added)
		}},
		{"merge 0.npz 1.npz -o out.npz --force", func() error {
			return errorOf(hsdiff.Merge(ctx, []string{"0.npz", "1.npz"}, "out.npz", hsdiff.MergeOptions{Force: true}))
		}},
	}
	if s.images {
		return append(tasks,
			task{"eval data.npz few.npz --extractor cnn.safetensors", func() error {
				return errorOf(hsdiff.Evaluate(ctx, load("data.npz"), load("few.npz"), hsdiff.EvaluateOptions{Extractor: cnn()}))
			}},
			task{"embed data.npz -o out.npz --extractor cnn.safetensors --force", func() error {
				return dataset.Save("out.npz", network.Must(cnn().Embed(ctx, load("data.npz"), hsdiff.EmbedOptions{})), force)
			}})
	}
	return append(tasks,
		task{"eval data.npz few.npz", func() error {
			return errorOf(hsdiff.Evaluate(ctx, load("data.npz"), load("few.npz"), hsdiff.EvaluateOptions{}))
		}},
		task{fmt.Sprintf("compare data.npz -o studies --study schedule --seeds 1 --samples 100 --steps %d --force", steps), func() error {
			opts := study.Options{Folder: "studies", Force: true, Seeds: 1, Samples: 100, Train: hsdiff.TrainOptions{Steps: steps}}
			return errorOf(study.Run(ctx, load("data.npz"), "schedule", opts))
		}})
}

func seconds(run func() error) float64 {
	began := time.Now()
	network.Must(0, run())
	return time.Since(began).Seconds()
}

// table prints a line for each of the named commands, or for all.
func table(program string, names []string, sizes ...size) {
	lines := make([]string, len(sizes[0].tasks()))
	fmt.Print("\n| Seconds: command / Go call |")
	for _, s := range sizes {
		fmt.Printf(" %d %s |", s.rows, map[bool]string{false: "vectors", true: "images"}[s.images])
		network.Must(0, s.write())
		for i, t := range s.tasks() {
			args := strings.Fields(t.line)
			if len(names) > 0 && !slices.Contains(names, args[0]) {
				continue
			}
			if lines[i] == "" {
				lines[i] = "\n| `" + args[0] + "` |"
			}
			command := exec.CommandContext(ctx, program, append(args, "--quiet")...)
			command.Stderr = os.Stderr
			lines[i] += fmt.Sprintf(" %.2f / %.2f |", seconds(command.Run), seconds(t.call))
		}
	}
	fmt.Printf("\n| --- |%s%s\n", strings.Repeat(" --- |", len(sizes)), strings.Join(lines, ""))
}

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: commands HSDIFF [COMMAND...]")
	}
	err := network.Catch(func() {
		program, folder := network.Must(filepath.Abs(os.Args[1])), network.Must(os.MkdirTemp("", "hsdiff-commands"))
		defer os.RemoveAll(folder)
		network.Must(0, os.Chdir(folder))
		table(program, os.Args[2:], size{rows: 100}, size{rows: 10_000}, size{rows: 100_000})
		table(program, os.Args[2:], size{true, 100}, size{true, 1000}, size{true, 10_000})
	})
	if err != nil {
		log.Fatal(err)
	}
}
