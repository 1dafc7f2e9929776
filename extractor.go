package hsdiff

import (
	"context"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/extractor"
)

// Extractor turns images into feature vectors. It is safe for use by several goroutines.
type Extractor struct{ network *extractor.Extractor }

// ExtractorOptions are the settings of TrainExtractor. The zero value is the default.
type ExtractorOptions struct {
	Seed uint64
	// Steps is the number of training steps. The default follows the data.
	Steps int
	// NoCache neither reads nor writes the cache under os.UserCacheDir.
	NoCache bool
	// Progress, if set, is called after every step. An extractor from the cache takes none.
	Progress func(step, steps int)
}

// TrainExtractor trains a small CNN to tell the classes of the images apart, with the ArcFace loss. With fewer than
// two classes it learns to tell single images apart. It holds a tenth of the rows back: see Unseen. Equal data and
// options give an equal extractor.
func TrainExtractor(ctx context.Context, images *dataset.Dataset, opts ExtractorOptions) (*Extractor, error) {
	return newExtractor(extractor.Train(ctx, images, extractor.Options(opts)))
}

// ONNXOptions say how to feed an ONNX model, and where its features are. Those that are set replace the preset's.
type ONNXOptions struct {
	// Preset is "arcface", "inception" or empty.
	Preset string
	// Output names the value of the graph that holds the features. The default is the model's first output.
	Output string
	// Size is the side of the model's input, where its file leaves that open.
	Size int
	// Order is "rgb", the default, or "bgr".
	Order string
	// The model sees (pixel − Mean) / Std, for pixels from 0 to 255. Each holds one number, or one for each channel
	// in the model's order. The defaults are 0 and 255.
	Mean, Std []float64
}

// OpenExtractor reads an ONNX image model, or a file that Extractor.Save wrote, which takes no options.
func OpenExtractor(path string, opts ONNXOptions) (*Extractor, error) {
	return newExtractor(extractor.Open(path, extractor.ONNXOptions(opts)))
}

func newExtractor(network *extractor.Extractor, err error) (*Extractor, error) {
	if err != nil {
		return nil, err
	}
	return &Extractor{network}, nil
}

// EmbedOptions are the settings of Extractor.Embed.
type EmbedOptions struct {
	// Raw keeps the length of the features, as FID needs.
	Raw bool
	// Progress, if set, is told how many images are done.
	Progress func(done, total int)
}

// Embed returns a unit vector for each image. The result shares the labels and extras of the images, which may be of
// any size, grey or colour.
func (e *Extractor) Embed(ctx context.Context, images *dataset.Dataset, opts EmbedOptions) (*dataset.Dataset, error) {
	return e.network.Embed(ctx, images, opts.Raw, opts.Progress)
}

// Name says what the extractor is, in words that fit after "features from".
func (e *Extractor) Name() string { return e.network.Name }

// IsFID reports whether the raw features are those of the Fréchet Inception distance.
func (e *Extractor) IsFID() bool { return e.network.FID }

// Side returns the size to load large images at: that of the model's input, or of the images it was trained on.
func (e *Extractor) Side() int { return e.network.Side }

// Unseen returns the rows of the images that the extractor was not trained on, or nil if that is all of them.
// Training draws its rows toward their class, so only these show how wide a class is.
func (e *Extractor) Unseen(images *dataset.Dataset) []int { return e.network.Unseen(images) }

// Save writes a trained extractor to one safetensors file, which appears whole or not at all. It replaces what is there.
func (e *Extractor) Save(path string) error { return e.network.Save(path) }
