package study

import (
	"math"
	"os"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
	"github.com/hyperspherediff/hsdiff/metrics"
)

// Scoring compares all pairs of real rows, so large sets are thinned: to these sizes, or to as many as there are samples.
const mostRealRows, mostHeldOutRows = 5000, 2000

// The uses of a seed's randomness. They lie far from those of training and sampling.
const (
	forThinning = 1000 + iota
	forClassVMF
)

// A judge scores every arm of one seed against the same rows, in the same features.
type judge struct {
	*lab
	seed uint64
	// trained lists the rows that this seed's models train on.
	trained []int
	// length is that of all the rows, or 0 unless they are vectors of one length.
	length    float64
	extractor *hsdiff.Extractor
	// reals and holdout are features. unseen lists the reals that the extractor was not trained on.
	reals, holdout *dataset.Dataset
	unseen         []int
	heldOutPreview *dataset.Dataset
}

// basis is what a run was measured on.
type basis struct {
	Samples    int    `json:"samples"`
	Matched    int    `json:"matched_rows"`
	HeldOut    int    `json:"held_out_rows"`
	Reals      int    `json:"real_rows"`
	Extractor  string `json:"extractor,omitempty"`
	FID        bool   `json:"fid,omitempty"`
	Preset     string `json:"preset,omitempty"`
	Parameters int    `json:"parameters,omitempty"`
}

func (l *lab) newJudge(seed uint64) (*judge, error) {
	model, err := l.model(untrained, seed) // the split depends on the data and the seed alone
	if err != nil {
		return nil, err
	}
	j := &judge{lab: l, seed: seed, extractor: l.Extractor}
	if model.Info().Process == "vmf" { // the default for rows of one length
		j.length = l.data.Lengths().Mean
	}
	var heldOut []int
	if j.trained, heldOut, err = model.Split(l.data); err != nil {
		return nil, err
	}
	if len(heldOut) == 0 {
		return nil, badinput.Errorf("no class has two different rows, so none can be held out to judge samples by")
	}
	var unseen []int
	if l.data.IsImages() {
		if j.extractor == nil {
			if j.extractor, err = j.defaultExtractor(); err != nil {
				return nil, err
			}
		}
		if unseen = j.extractor.Unseen(l.data); unseen != nil {
			heldOut = slices.DeleteFunc(heldOut, func(row int) bool { return !contains(unseen, row) })
		}
		if len(heldOut) == 0 {
			return nil, badinput.Errorf("the extractor was trained on every held-out row: leave out --extractor")
		}
	}
	reals := j.thin(j.trained, max(mostRealRows, l.Samples), unseen)
	for place, row := range reals {
		if contains(unseen, row) {
			j.unseen = append(j.unseen, place)
		}
	}
	holdout := l.data.Select(j.thin(heldOut, max(mostHeldOutRows, l.Samples), nil))
	j.heldOutPreview = preview(holdout)
	if j.holdout, err = j.features(holdout); err != nil {
		return nil, err
	}
	j.reals, err = j.features(l.data.Select(reals))
	return j, err
}

func contains(sorted []int, row int) bool {
	_, found := slices.BinarySearch(sorted, row)
	return found
}

func (j *judge) defaultExtractor() (*hsdiff.Extractor, error) {
	path := j.path(modelsFolder, fileName("extractor-seed", j.seed)+".safetensors")
	if _, err := os.Stat(path); err == nil {
		return hsdiff.OpenExtractor(path, hsdiff.ONNXOptions{})
	}
	extractor, err := hsdiff.TrainExtractor(j.ctx, j.data.Select(j.trained), hsdiff.ExtractorOptions{
		Seed: j.seed, NoCache: true, Progress: j.counter("training the extractor", "steps"),
	})
	if err != nil {
		return nil, err
	}
	return extractor, extractor.Save(path)
}

// thin keeps about limit of the rows, in order, with each class's share and small classes whole. Up to half are taken
// from the preferred ones: a cone's width can be measured only on rows that the extractor did not see.
func (j *judge) thin(rows []int, limit int, preferred []int) (kept []int) {
	const smallClass = 10
	for class, members := range rowset.ByClass(j.data, rows) {
		quota := min(len(members), max(smallClass, (len(members)*limit+len(rows)-1)/len(rows)))
		seeded.Stream(j.seed, forThinning, class, 0).Shuffle(len(members), func(a, b int) { members[a], members[b] = members[b], members[a] })
		var first, others, last []int
		for _, row := range members {
			switch {
			case !contains(preferred, row):
				others = append(others, row)
			case len(first) < quota/2:
				first = append(first, row)
			default:
				last = append(last, row)
			}
		}
		kept = append(kept, slices.Concat(first, others, last)[:quota]...)
	}
	slices.Sort(kept)
	return kept
}

// ontoSphere gives samples the one length of the real rows, if those have one. Whoever drew such rows from a Gaussian
// model would do so, and without it that model would lose on length alone.
func (j *judge) ontoSphere(samples *dataset.Dataset) {
	if j.length == 0 {
		return
	}
	for row := range samples.Len() {
		vector := blas32.Vector{N: samples.Dim, Inc: 1, Data: samples.Vector(row)}
		blas32.Scal(float32(j.length)/blas32.Nrm2(vector), vector)
	}
}

func (j *judge) features(rows *dataset.Dataset) (*dataset.Dataset, error) {
	if j.extractor == nil {
		return rows, nil
	}
	return j.extractor.Embed(j.ctx, rows, hsdiff.EmbedOptions{Raw: j.extractor.IsFID(), Progress: j.counter("embedding", "images")})
}

func (j *judge) compare(samples *dataset.Dataset) (*metrics.Result, basis, error) {
	features, err := j.features(samples)
	if err != nil {
		return nil, basis{}, err
	}
	result, err := metrics.Compare(j.ctx, j.reals, features, metrics.Options{Holdout: j.holdout, Unseen: j.unseen})
	if err != nil {
		return nil, basis{}, err
	}
	b := basis{Samples: samples.Len(), Matched: result.MatchedRows, HeldOut: j.holdout.Len(), Reals: result.RealRows}
	if j.extractor != nil {
		b.Extractor, b.FID = j.extractor.Name(), j.extractor.IsFID()
	}
	return result, b, nil
}

func (j *judge) score(samples *dataset.Dataset) (run, error) {
	result, basis, err := j.compare(samples)
	if err != nil {
		return run{}, err
	}
	return run{
		Figures: figures(result.Generated, result.AllRows.Frechet), Basis: basis,
		Cosines: cosines(result.GeneratedRows), Preview: preview(samples),
	}, nil
}

// scoreHeldOut scores the held-out rows beside some samples, which set the sizes that every arm is matched to.
func (j *judge) scoreHeldOut() (run, error) {
	result, basis, err := j.compare(sampleClassVMF(j.data, j.trained, j.perClass(), j.seed))
	if err != nil {
		return run{}, err
	}
	return run{
		Figures: figures(result.Holdout, metrics.Figure(math.NaN())), Basis: basis,
		Cosines: cosines(result.HoldoutRows), Preview: j.heldOutPreview,
	}, nil
}

func figures(s metrics.Scores, frechetAll metrics.Figure) map[string]float64 {
	known := map[string]float64{}
	for key, figure := range map[string]metrics.Figure{
		"frechet": s.Frechet, "frechet_all": frechetAll, "kid": s.KID, "precision": s.Precision, "recall": s.Recall,
		"hcr": s.HCR, "hcr95": s.HCR95, "hds": s.HDS, "accuracy": s.Accuracy,
		"mean_cosine": s.MeanCosine, "cosine_spread": s.CosineSpread, "copies": s.Copies,
	} {
		if figure.Known() {
			known[key] = float64(figure)
		}
	}
	return known
}

func cosines(rows []metrics.Row) (values []float32) {
	for _, row := range rows {
		if !math.IsNaN(row.Cosine) {
			values = append(values, float32(row.Cosine))
		}
	}
	return values
}

// preview takes the first rows of the first classes, one class after another on each line of the report's grid.
func preview(data *dataset.Dataset) *dataset.Dataset {
	const columns, lines = 10, 3
	classes := slices.DeleteFunc(rowset.ByClass(data, rowset.All(data.Len())), func(rows []int) bool { return len(rows) == 0 })
	classes = classes[:min(len(classes), columns)]
	var rows []int
	for turn := 0; turn < columns*lines && len(rows) < columns*lines; turn++ {
		for _, members := range classes {
			if turn < len(members) && len(rows) < columns*lines {
				rows = append(rows, members[turn])
			}
		}
	}
	picked := data.Select(rows)
	picked.Classes, picked.Labels, picked.Extras, picked.Source = nil, nil, nil, dataset.Source{}
	return picked
}
