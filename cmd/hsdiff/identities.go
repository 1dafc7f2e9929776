package main

import (
	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
)

// identityFlags ask sample for other classes than the model's.
type identityFlags struct {
	NewClasses positive `group:"New identities" placeholder:"N" help:"Invent this many classes, and draw those. A model of images needs train's --condition embedding."`
	MaxCosine  amount   `group:"New identities" placeholder:"C" help:"The greatest cosine between a new class and any other. The default is as near as real classes come, or more if need be."`
	Embeddings string   `group:"New identities" placeholder:"FILE" help:"Render each of these embeddings, or the features of each of these images."`
	Labels     string   `group:"New identities" placeholder:"FILE|COLUMN" help:"Where their labels are, or \"none\"."`
	Vectors    string   `group:"New identities" placeholder:"COLUMN|KEY" help:"Which array or columns hold them, if there is a choice."`
	SkipBad    bool     `group:"New identities" help:"Drop those that cannot be read, rather than stop."`
}

func (f identityFlags) setIdentities(j job, opts *hsdiff.SampleOptions, model hsdiff.Info) (err error) {
	opts.NewClasses, opts.MaxCosine = int(f.NewClasses), float64(f.MaxCosine)
	count := j.counter("placing classes", "classes")
	opts.Placing = func(p hsdiff.Placement) {
		if count(p.Done, p.Total); p.Done == p.Total {
			j.say("Placed %d new classes at cosines up to %.3g; real classes usually stay under %.3g.", p.Total, p.MaxCosine, p.RealCosine)
		}
	}
	reading := dataset.Options{Labels: f.Labels, Vectors: f.Vectors, SkipBad: f.SkipBad, Dim: model.EmbeddingDim}
	opts.Embeddings, err = j.loadEmbeddings(f.Embeddings, shapedLike(reading, model.Layout))
	if given := opts.Embeddings; given != nil && !given.IsImages() && given.Dim == model.EmbeddingDim && !model.GivenEmbeddings {
		j.say("The model knows only its own extractor's vectors: make them with hsdiff embed --extractor MODEL, or give the images.")
	}
	return err
}
