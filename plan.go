package hsdiff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
)

// Limits far above real use, which catch a slip of the keyboard.
const (
	maxSamples      = 1 << 40
	maxSamplerSteps = 100_000
	maxGuidance     = 100
)

// plan says which samples to draw: the total, shared among the classes, of which the first get what is left over.
type plan struct {
	classes []int
	total   int
	shard   Shard
	sampler sampler
	steering
	// layout is that of the samples, whose classes need not be the model's.
	layout dataset.Layout
	// Given embeddings are rendered inOrder, or by the members of each class.
	inOrder *dataset.Dataset
	members [][]int
}

// sampleID names one sample among all that a model and a seed can give.
type sampleID struct{ class, number int }

func (m *Model) plan(opts SampleOptions) (plan, error) {
	switch {
	case min(opts.Total, opts.PerClass) < 0 || max(opts.Total, opts.PerClass) > maxSamples:
		return plan{}, badinput.Errorf("-n and --per-class take 1 to %d", maxSamples)
	case opts.Total > 0 && opts.PerClass > 0:
		return plan{}, badinput.Errorf("give -n or --per-class, not both")
	case opts.Steps < 0 || opts.Steps > maxSamplerSteps:
		return plan{}, badinput.Errorf("--steps %d is out of range: give 1 to %d", opts.Steps, maxSamplerSteps)
	case !(opts.Guidance >= 0 && opts.Guidance <= maxGuidance):
		return plan{}, badinput.Errorf("--guidance %v is out of range: give 0 (none) to %d; about 1 is usual", opts.Guidance, maxGuidance)
	case opts.Guidance > 0 && m.classes() == 1 && m.record.Embeddings == nil:
		return plan{}, badinput.Errorf("--guidance needs a model of two or more classes: leave it out")
	}
	if err := cmp.Or(m.checkGiven(opts), m.checkNewClasses(opts)); err != nil {
		return plan{}, err
	}
	if opts.NewClasses > 0 { // only their labels matter here
		named := *m
		named.record.Layout = withNewLabels(m.record.Layout, opts.NewClasses)
		m = &named
		labels := named.record.Layout.Classes
		isOther := func(name string) bool { return !slices.Contains(labels, name) }
		if slices.ContainsFunc(opts.Classes, isOther) || opts.Toward != "" && isOther(opts.Toward) {
			return plan{}, badinput.Errorf("with --new-classes, --class and --toward take the new labels: give %q to %q", labels[0], labels[len(labels)-1])
		}
	}
	classes, classErr := m.findClasses(opts.Classes)
	sampler, err := m.sampler(opts.Sampler)
	shard := cmp.Or(opts.Shard, wholeRun)
	if err := cmp.Or(err, classErr, shard.validate(), checkRange("--kappa-scale", opts.KappaScale, 0.1, 100), opts.Cone.validate(sampler.usesCone)); err != nil {
		return plan{}, err
	}
	steering, err := m.steering(opts, sampler)
	if err != nil {
		return plan{}, err
	}
	if at := slices.Index(classes, steering.toward); at >= 0 {
		if len(opts.Classes) > 0 {
			return plan{}, badinput.Errorf("class %q has no boundary with itself: take it out of --class, or give another --toward", opts.Toward)
		}
		classes = slices.Delete(classes, at, at+1)
	}
	perClass := 10
	if len(m.record.Layout.Classes) == 0 {
		perClass = 100
	}
	p := plan{classes: classes, shard: shard, sampler: sampler, steering: steering, layout: cloneLayout(m.record.Layout)}
	if opts.Embeddings != nil {
		return p.withGiven(opts), nil
	}
	p.total = cmp.Or(opts.Total, cmp.Or(opts.PerClass, perClass)*len(classes))
	return p, nil
}

// rows counts the samples of the plan's shard.
func (p plan) rows() int {
	from, to := p.shard.span(p.total)
	return to - from
}

// findClasses returns the indices of the named classes, or of all if none is named.
func (m *Model) findClasses(names []string) ([]int, error) {
	if len(names) == 0 {
		return rowset.All(m.classes()), nil
	}
	known := m.record.Layout.Classes
	if len(known) == 0 {
		return nil, badinput.Errorf("the model was trained without labels: leave out --class")
	}
	var classes []int
	for _, name := range names {
		class := slices.Index(known, name)
		if class < 0 {
			const shown = 12
			list := fmt.Sprintf("%q", known[:min(len(known), shown)])
			if len(known) > shown {
				list += " and more, which hsdiff inspect lists"
			}
			return nil, badinput.Errorf("the model has no class %q: it has %s", name, list)
		}
		if !slices.Contains(classes, class) {
			classes = append(classes, class)
		}
	}
	return classes, nil
}

// ids returns the samples at positions from up to to.
func (p plan) ids(from, to int) []sampleID {
	share, larger := p.total/len(p.classes), p.total%len(p.classes)
	ids := make([]sampleID, 0, to-from)
	for position := from; position < to; position++ {
		if p.inOrder != nil {
			ids = append(ids, sampleID{p.inOrder.Class(position), position})
		} else if past := position - larger*(share+1); past >= 0 {
			ids = append(ids, sampleID{p.classes[larger+past/share], past % share})
		} else {
			ids = append(ids, sampleID{p.classes[position/(share+1)], position % (share + 1)})
		}
	}
	return ids
}
