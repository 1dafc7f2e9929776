package metrics

import (
	"encoding/json"
	"math"
)

// A Figure is a measurement. It is NaN, and null in JSON, where the data cannot give it.
type Figure float64

// Known reports whether the figure is a finite number.
func (f Figure) Known() bool { return !math.IsNaN(float64(f)) && !math.IsInf(float64(f), 0) }

// MarshalJSON writes a number or null.
func (f Figure) MarshalJSON() ([]byte, error) {
	if !f.Known() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f))
}

// Sized holds the figures that depend on how many rows a set has.
type Sized struct {
	// Frechet is the Fréchet distance between Gaussians fitted to the set and to the real rows.
	Frechet Figure `json:"frechet"`
	// Recall is the share of real rows inside a ball of the set. A row's ball reaches its fifth nearest neighbour.
	Recall Figure `json:"recall"`
	// Coverage is the share of real balls that hold a row of the set.
	Coverage Figure `json:"coverage"`
	// Repeats is the share of the set's rows that are near-copies of another of its rows.
	Repeats Figure `json:"repeats"`
}

// Scores holds every figure for one set, or one class of it, against the real rows.
type Scores struct {
	Rows int `json:"rows"`
	// Sized is measured on equally many generated and held-out rows. The other figures use all rows.
	Sized
	// KID is the kernel distance that the function KID returns, and KIDSpread its standard error.
	KID       Figure `json:"kid"`
	KIDSpread Figure `json:"kid_spread"`
	// Precision is the share of the set inside a real ball. Density is the mean number of such balls, over five.
	Precision Figure `json:"precision"`
	Density   Figure `json:"density"`
	// HCR is the share beyond the widest real angle to the class's axis, and HCR95 the share beyond the cone that
	// holds 95% of the class. HDS is 0.5 for real data, more for easier samples and less for harder.
	// All three are means over classes.
	HCR   Figure `json:"hcr"`
	HCR95 Figure `json:"hcr95"`
	HDS   Figure `json:"hds"`
	// Accuracy is the share of rows nearer in angle to their own class's axis than to any other.
	Accuracy Figure `json:"accuracy"`
	// MeanCosine and CosineSpread are the mean and standard deviation of the cosine to the class's axis.
	MeanCosine   Figure `json:"mean_cosine"`
	CosineSpread Figure `json:"cosine_spread"`
	// MeanLength and LengthSpread are the mean and standard deviation of the vectors' length.
	MeanLength   Figure `json:"mean_length"`
	LengthSpread Figure `json:"length_spread"`
	// Copies is the share of rows that are near-copies of a real row: see Result.CopyThreshold.
	Copies Figure `json:"copies"`
}

// SubCones is the number of nested cones around a class's axis; each adds an equal share of the real class.
const SubCones = 5

// A Class holds the figures of one label.
type Class struct {
	Label     string `json:"label"`
	RealRows  int    `json:"real_rows"`
	Generated Scores `json:"generated"`
	Holdout   Scores `json:"holdout"`
	// Axis is the direction of the real rows' mean. It is nil if the class has none.
	Axis []float64 `json:"-"`
	// Edges holds the angle at which each sub-cone ends, and Edge95 the angle that holds 95% of the class.
	Edges  [SubCones]float64 `json:"-"`
	Edge95 float64           `json:"-"`
}

// A Row says where one generated or held-out row stands.
type Row struct {
	// Class indexes Result.Classes.
	Class int
	// Cosine is to the class's axis, or NaN if the class has no real rows.
	Cosine float64
	// SubCone counts from 0 at the axis. It is SubCones outside them all.
	SubCone int
	// Nearest is the nearest real row, and Gap the distance to it over the radius of that row's ball.
	Nearest int
	Gap     float64
	// Copy says that Gap is at most Result.CopyThreshold.
	Copy bool

	length, correct, repeat float64 // correct and repeat are 0, 1 or NaN
	beyond95                bool
	balls                   int
}

// A Result compares generated rows, and held-out real rows, with the real rows that a generator was trained on.
type Result struct {
	// Generated should come out like Holdout: neither better nor worse.
	Generated Scores `json:"generated"`
	Holdout   Scores `json:"holdout"`
	// AllRows is measured on every generated row, as papers do. It has no held-out value to stand beside.
	AllRows Sized `json:"all_rows"`
	// Invented is nil unless none of the samples' labels is a real class.
	Invented *Invented `json:"invented,omitempty"`

	// Findings are the faults that exceed sampling noise, gravest first. The samples pass if there are none.
	Findings []Finding `json:"findings"`
	// Notes say what limits the figures.
	Notes []string `json:"notes"`
	// Uncalibrated names the figures whose held-out value is no fair target, for want of true held-out rows.
	Uncalibrated []string `json:"uncalibrated"`

	// RealRows is the number of real rows that both sets were measured against.
	RealRows int `json:"real_rows"`
	// MatchedRows is the number of rows of each set behind its Sized figures.
	MatchedRows int `json:"matched_rows"`
	// FrechetTrusted is false when those are too few to estimate a covariance.
	FrechetTrusted bool `json:"frechet_trusted"`
	// CopyThreshold is the Gap under which one in a hundred held-out rows comes, kept between 0.01 and 0.5.
	CopyThreshold float64 `json:"copy_threshold"`

	// Labelled is false if all rows were treated as one class.
	Labelled bool `json:"labelled"`
	// MissingClasses have real rows but no samples; UnknownClasses have samples but no real rows.
	// None is missing among invented classes.
	MissingClasses []string `json:"missing_classes"`
	UnknownClasses []string `json:"unknown_classes"`
	Classes        []Class  `json:"classes"`

	// GeneratedRows and HoldoutRows describe each row of the two sets, in order.
	GeneratedRows []Row `json:"-"`
	HoldoutRows   []Row `json:"-"`
}
