package main

import (
	"fmt"

	"github.com/hyperspherediff/hsdiff"
)

// describeTraining says how far training went, and which weights were kept.
func describeTraining(info hsdiff.Info) string {
	if info.HeldOut == 0 {
		return "no class has two different rows to check a network with, so the model is a Gaussian around each class"
	}
	text := fmt.Sprintf("%d steps, held-out loss %.4f", info.Steps, info.Kept.HeldOut)
	switch {
	case info.Components > 0 && info.Kept.Step == 0:
		return text + fmt.Sprintf("; the network did not improve on a mixture of %d vMF laws, so the model is that mixture", info.Components)
	case info.Steps == 0:
		return text + "; the run ended before its first step, so the model is a Gaussian around each class"
	case info.Kept.Step == 0:
		return text + "; the network did not improve on a Gaussian around each class, so the model is that Gaussian"
	case info.Kept.Step < info.Steps:
		return text + fmt.Sprintf(" (%.4f untrained) at step %d, after which it did not improve", info.Curve[0].HeldOut, info.Kept.Step)
	}
	return text + fmt.Sprintf(" (%.4f untrained)", info.Curve[0].HeldOut)
}

func describeMixture(info hsdiff.Info) string {
	if info.Components == 0 {
		return ""
	}
	return fmt.Sprintf("%d vMF components under the network", info.Components)
}

// describeCondition is empty for a network that is told classes.
func describeCondition(info hsdiff.Info) string {
	if info.EmbeddingDim == 0 {
		return ""
	}
	source := "the extractor"
	if info.GivenEmbeddings {
		source = "--embeddings"
	}
	return fmt.Sprintf("each image's embedding, of %d values, from %s", info.EmbeddingDim, source)
}
