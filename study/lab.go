package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/atomicfile"
)

// A lab carries out the runs of one study.
type lab struct {
	Options
	ctx      context.Context
	data     *dataset.Dataset
	position Progress
}

// A run is one arm under one seed, as its file in the scores folder holds it.
type run struct {
	// Figures leaves out those that the data cannot give.
	Figures map[string]float64 `json:"figures"`
	// Steps were trained, and the weights are those of KeptStep.
	Steps    int   `json:"steps"`
	KeptStep int   `json:"kept_step"`
	Basis    basis `json:"basis"`
	// Cosines to the class's axis and the rows of Preview are for the report.
	Cosines []float32        `json:"cosines"`
	Preview *dataset.Dataset `json:"preview"`

	// failure says why there are no figures.
	failure string
}

// A failure ends one run and not the study.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// runAll returns the runs of each arm, by seed. A seed is finished before the next begins, as its arms share a judge.
func (l *lab) runAll(arms []arm) (map[arm][]run, error) {
	runs := map[arm][]run{}
	l.position.Runs = len(arms) * l.Seeds
	for i := range l.Seeds {
		seed := l.Train.Seed + uint64(i)
		var judge *judge
		for _, a := range arms {
			l.position.Run, l.position.Arm, l.position.Seed = l.position.Run+1, a.String(), seed
			var r run
			path := l.path(scoresFolder, fileName(a.fileName(), l.perClass(), "per-class-seed", seed)+".json")
			found, err := readJSON(path, &r)
			if err == nil && !found {
				l.report("", "", 0, 0)
				if judge == nil {
					if judge, err = l.newJudge(seed); err != nil {
						return nil, err
					}
				}
				if r, err = l.run(a, judge); err == nil {
					err = writeJSON(path, r)
				}
			}
			if failed, ok := errors.AsType[failure](err); ok && a.baseline == "" && l.ctx.Err() == nil {
				r = run{failure: failed.Error()}
			} else if err != nil {
				return nil, cmp.Or(l.ctx.Err(), err)
			}
			runs[a] = append(runs[a], r)
		}
	}
	return runs, nil
}

func (l *lab) run(a arm, judge *judge) (run, error) {
	switch a {
	case heldOutReal:
		return judge.scoreHeldOut()
	case classVMF:
		return judge.score(sampleClassVMF(l.data, judge.trained, l.perClass(), judge.seed))
	}
	model, err := l.model(a.variant, judge.seed)
	if err != nil {
		return run{}, err
	}
	samples, err := model.Sample(l.ctx, hsdiff.SampleOptions{
		PerClass: l.perClass(), Plain: true, Sampler: a.sampler, Steps: a.steps, Seed: judge.seed, Progress: l.counter("sampling", "samples"),
	})
	if err != nil {
		return run{}, failure{err}
	}
	if a.Process == gaussian {
		judge.ontoSphere(samples)
	}
	r, err := judge.score(samples)
	if err != nil {
		return run{}, failure{err}
	}
	info := model.Info()
	r.Steps, r.KeptStep = info.Steps, info.Kept.Step
	r.Basis.Preset, r.Basis.Parameters = info.Preset, info.Parameters
	return r, nil
}

// model returns a finished model: from the folder, or else trained now, from its checkpoint if there is one.
func (l *lab) model(v variant, seed uint64) (*hsdiff.Model, error) {
	stem := l.path(modelsFolder, fileName(v.fileName(), "seed", seed))
	finished, unfinished, diverged := stem+".safetensors", stem+".unfinished.safetensors", stem+".diverged.json"
	if model, err := hsdiff.Open(finished); !errors.Is(err, fs.ErrNotExist) {
		return model, err
	}
	var reason string
	if found, err := readJSON(diverged, &reason); err != nil {
		return nil, err
	} else if found {
		return nil, failure{errors.New(reason)}
	}
	// An interrupted run also leaves a model. Without it, Resume takes up the checkpoint or starts afresh, and never
	// gives a model a second budget.
	if err := atomicfile.Remove(unfinished); err != nil {
		return nil, err
	}
	opts := l.Train
	if v == untrained {
		opts = hsdiff.TrainOptions{Time: time.Nanosecond} // over before the first step
	}
	opts.Process, opts.Loss, opts.Schedule, opts.Seed = v.Process, v.Loss, v.Schedule, seed
	opts.NoMixture = true // which only one of the variants could have
	opts.Output, opts.Resume = unfinished, true
	opts.Progress = func(p hsdiff.TrainProgress) { l.report("training", "steps", p.Step, p.Done) }
	model, err := hsdiff.Train(l.ctx, l.data, opts)
	switch {
	case err == nil:
		return model, os.Rename(unfinished, finished)
	case errors.Is(err, hsdiff.ErrDiverged):
		reason = "training diverged: try a lower --learning-rate"
		if err := errors.Join(writeJSON(diverged, reason), atomicfile.Remove(unfinished)); err != nil {
			return nil, err
		}
		return nil, failure{errors.New(reason)}
	case errors.Is(err, hsdiff.ErrInput):
		return nil, failure{err}
	}
	return nil, err
}

func (l *lab) classes() int { return max(len(l.data.Classes), 1) }

func (l *lab) perClass() int { return (l.Samples + l.classes() - 1) / l.classes() }

func (l *lab) report(task, units string, count int, done float64) {
	if l.Progress != nil {
		p := l.position
		p.Task, p.Units, p.Count, p.Done = task, units, count, done
		l.Progress(p)
	}
}

func (l *lab) counter(task, units string) func(done, total int) {
	return func(done, total int) { l.report(task, units, done, float64(done)/float64(total)) }
}

// fileName joins words and numbers with hyphens.
func fileName(parts ...any) string {
	return strings.Join(strings.Fields(strings.ToLower(fmt.Sprintln(parts...))), "-")
}

func (v variant) fileName() string {
	if v == untrained {
		return classGaussian.fileName()
	}
	return fileName(v.Process, v.Loss, v.Schedule)
}

func (a arm) fileName() string {
	if a.baseline != "" {
		return fileName(a.baseline)
	}
	return fileName(a.variant.fileName(), a.sampler, a.steps, "steps")
}
