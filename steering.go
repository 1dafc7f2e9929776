package hsdiff

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/seeded"
	"github.com/hyperspherediff/hsdiff/sphere"
)

const (
	// towardWeight is the other class's part in a boundary sample. At a half, every other sample would cross over.
	towardWeight = 0.45
	// A boundary sample is near enough if its angles to the two axes differ by this share of the angle between those.
	boundaryWidth = 0.15
	// A sample that misses is drawn at most this often if the network was told what to aim at, and otherwise so
	// often that it misses e^−blindTries of the time.
	aimedTries, blindTries, maxTries = 24, 16, 2000
	// A flaw makes an image look hard, so a model gives too many from beyond this difficulty. An image is drawn
	// again, a few times, until it is on the same side as its aim.
	rim, rimTries = 0.95, 6
	// A miss above this fails what the user asked for. A smaller one only ranks the tries.
	failure = math.Pi
)

// Band is a range of difficulty. A row's difficulty is the share of its class's real rows that lie nearer the
// class's axis, so {0.8, 1} is the hardest fifth.
type Band struct{ Lo, Hi float64 }

// UnmarshalText reads "LO:HI".
func (b *Band) UnmarshalText(text []byte) error {
	lo, hi, _ := strings.Cut(string(text), ":")
	var loErr, hiErr error
	b.Lo, loErr = strconv.ParseFloat(lo, 64)
	b.Hi, hiErr = strconv.ParseFloat(hi, 64)
	if loErr != nil || hiErr != nil || !b.valid() {
		return fmt.Errorf("%s, not %q", bandAdvice, text)
	}
	return nil
}

const bandAdvice = "give LO:HI with 0 ≤ LO < HI ≤ 1, such as 0.8:1 for the hardest fifth"

func (b Band) valid() bool { return b.Lo >= 0 && b.Lo < b.Hi && b.Hi <= 1 }

// validate passes the zero value, which asks for the default.
func (b Band) validate() error {
	if b == (Band{}) || b.valid() {
		return nil
	}
	return badinput.Errorf("--difficulty %v:%v is out of range: %s", b.Lo, b.Hi, bandAdvice)
}

// miss returns how far outside the band a difficulty lies.
func (b Band) miss(difficulty float64) float64 { return max(b.Lo-difficulty, difficulty-b.Hi, 0) }

// steering says where in their classes samples should fall.
type steering struct {
	band Band
	// aimed says that the network is told a difficulty from the band.
	aimed bool
	// rimmed says that samples keep to their aim's side of the rim.
	rimmed bool
	// toward is the class whose boundary to approach, or −1.
	toward int
	tries  int
}

func (m *Model) steering(opts SampleOptions, s sampler) (steering, error) {
	if err := opts.Difficulty.validate(); err != nil {
		return steering{}, err
	}
	banded, asked := opts.Difficulty != Band{}, 0
	for _, is := range []bool{banded, opts.Toward != "", opts.Plain || s.usesCone} {
		if is {
			asked++
		}
	}
	// Guidance and a κ scale are asked for to change how hard samples are.
	rimmed := m.record.Layout.IsImages() && opts.Guidance == 0 && opts.KappaScale == 0
	switch {
	case asked > 1:
		return steering{}, badinput.Errorf("--difficulty, --toward, and --plain or --sampler cone each say where samples fall: give one of them")
	case banded && m.toldDifficulty():
		return steering{band: opts.Difficulty, aimed: true, rimmed: rimmed, toward: -1, tries: aimedTries}, nil
	case banded:
		return steering{band: opts.Difficulty, toward: -1, tries: int(min(blindTries/(opts.Difficulty.Hi-opts.Difficulty.Lo), maxTries))}, nil
	case asked == 0 && rimmed:
		return steering{band: Band{0, 1}, aimed: true, rimmed: true, toward: -1, tries: rimTries}, nil
	case opts.Toward == "":
		return steering{band: Band{0, 1}, aimed: asked == 0 && m.toldDifficulty(), toward: -1, tries: 1}, nil
	case m.classes() == 1:
		return steering{}, badinput.Errorf("--toward needs a model of two or more classes: leave it out")
	}
	toward, err := m.findClasses([]string{opts.Toward})
	if err != nil {
		return steering{}, err
	}
	return steering{band: Band{0, 1}, toward: toward[0], tries: aimedTries}, nil
}

// aim returns the difficulty that a sample is meant to have. Those of a class cover the band evenly, however few.
func (s steering) aim(seed uint64, id sampleID) float64 {
	_, place := math.Modf(seeded.Stream(seed, forAiming, id.class, 0).Float64() + float64(id.number)*(math.Phi-1))
	return s.band.Lo + place*(s.band.Hi-s.band.Lo)
}

// judge returns the difficulty of a sample with these unit features, and how far it is from what was asked.
func (s steering) judge(cones classCones, class int, features []float64, aim float64) (difficulty, miss float64) {
	angle := sphere.Angle(features, cones.axis(class))
	difficulty = cones.difficulty(class, angle)
	switch {
	case s.band.miss(difficulty) > 0:
		return difficulty, failure + s.band.miss(difficulty)
	case s.rimmed && (difficulty > rim) != (aim > rim):
		return difficulty, math.Abs(angle - cones.radius(class, rim))
	case s.toward < 0:
		return difficulty, 0
	}
	other := cones.axis(s.toward)
	margin := sphere.Angle(features, other) - angle
	if margin < 0 {
		return difficulty, failure - margin
	}
	return difficulty, max(margin-boundaryWidth*sphere.Angle(cones.axis(class), other), 0)
}
