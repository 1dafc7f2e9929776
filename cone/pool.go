package cone

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// MinRows is the number of angles that a class needs for a spread of its own; with fewer than 19, none marks its
// 95% cone. A smaller class borrows the shape of its spread from all the classes together, and its width from
// them too as far as its own rows leave that in doubt.
const MinRows = 20

const (
	// borrowedRim is the coverage at which a class of about MinRows rows has its largest angle.
	borrowedRim = 0.95
	// minAngle keeps the ratios finite where rows are identical.
	minAngle = 1e-7
)

// pool is a model of all the classes' angles, for the small ones to borrow from:
//
//	angle = typical angle to an axis made of that many rows × the class's width × (1 + noise)
//
// A class's width is its mean ratio to the typical angle, shrunk toward that of all classes (empirical Bayes).
// The law of the noise is that of the scores, each of which predicts one row from the other rows of its class.
type pool struct {
	classes []member
	scores  []float64
	// width is the mean over classes, and prior the number of rows' worth of evidence that it counts for.
	width, prior float64
}

type member struct {
	angles []float64 // sorted
	// typical is the angle expected of those angles, and typicalNew that of a new vector. They differ when each
	// row was left out of its own axis.
	typical, typicalNew float64
	// ratio is the mean of the angles over typical, and evidence the number of independent rows that it is worth.
	ratio, evidence float64
}

// newPool returns nil if no class needs to borrow, or none can lend.
func newPool(axes []axis, angles [][]float64, inAxes bool) *pool {
	if !slices.ContainsFunc(angles, func(a []float64) bool { return len(a) < MinRows }) {
		return nil
	}
	leftOut := 0
	if inAxes {
		leftOut = 1
	}
	p := &pool{classes: make([]member, len(axes))}
	pairCosine := meanPairCosine(axes)
	for k, a := range axes {
		m := member{angles: angles[k], typicalNew: typicalAngle(pairCosine, a.rows)}
		if len(m.angles) > 0 {
			m.typical = typicalAngle(pairCosine, a.rows-leftOut)
			m.ratio = stat.Mean(m.angles, nil) / m.typical
			m.evidence = float64(len(m.angles) - leftOut)
		}
		p.classes[k] = m
	}
	if !p.fitWidths() {
		return nil
	}
	for k, m := range p.classes {
		for _, angle := range m.angles {
			p.scores = append(p.scores, p.score(k, angle))
		}
	}
	slices.Sort(p.scores)
	return p
}

// meanPairCosine returns the mean over classes of the cosine between two rows of a class, or 0 if none has two.
func meanPairCosine(axes []axis) float64 {
	var sum, count float64
	for _, a := range axes {
		if n := float64(a.rows); n > 1 {
			sum += (a.length*a.length - n) / (n * (n - 1))
			count++
		}
	}
	return min(max(sum/max(count, 1), 0), 1)
}

// typicalAngle returns the angle between a row and the sum of n others, if any two have the given cosine.
// An axis of few rows is itself off centre, which widens the angle. n = 0 stands for the true axis.
func typicalAngle(pairCosine float64, n int) float64 {
	cos := math.Sqrt(pairCosine)
	if n > 0 {
		cos = pairCosine / math.Sqrt(pairCosine+(1-pairCosine)/float64(n))
	}
	return max(math.Acos(min(cos, 1)), minAngle)
}

// fitWidths sets width and prior from the variance of the ratios within and between classes, by the method of
// moments. It reports whether there are any angles.
func (p *pool) fitWidths() bool {
	var ratios []float64
	var squares, freedom, inverseEvidence float64
	for _, m := range p.classes {
		if len(m.angles) == 0 {
			continue
		}
		ratios = append(ratios, m.ratio)
		inverseEvidence += 1 / m.evidence
		freedom += m.evidence - 1
		for _, angle := range m.angles {
			deviation := angle/m.typical - m.ratio
			squares += deviation * deviation
		}
	}
	if len(ratios) == 0 {
		return false
	}
	// The bounds keep either source of evidence from being ignored, which a noisy estimate could bring about.
	const minPrior, maxPrior = 0.1, MinRows
	width, variance := stat.MeanVariance(ratios, nil)
	within := squares / freedom
	p.width, p.prior = width, maxPrior
	if between := variance - within*inverseEvidence/float64(len(ratios)); between > 0 {
		p.prior = min(max(within/between, minPrior), maxPrior)
	}
	return true
}

// lendsTo reports whether the class is small, and other classes have angles.
func (p *pool) lendsTo(class int) bool {
	return p != nil && len(p.classes[class].angles) < min(MinRows, len(p.scores))
}

// predict returns the centre and the scale of a further angle, given a class's mean ratio and the evidence for it.
func (p *pool) predict(typical, ratio, evidence float64) (centre, scale float64) {
	weight := evidence + p.prior
	centre = typical * (evidence*ratio + p.prior*p.width) / weight
	return centre, max(centre, minAngle) * math.Sqrt(1+1/weight)
}

// score returns how far one of a class's angles lies from what the others predict.
func (p *pool) score(class int, angle float64) float64 {
	m := &p.classes[class]
	n := float64(len(m.angles))
	others := (n*m.ratio - angle/m.typical) / max(n-1, 1)
	centre, scale := p.predict(m.typical, others, m.evidence-1)
	return (angle - centre) / scale
}

func (p *pool) spread(class int) spread {
	m := &p.classes[class]
	s := spread{sorted: p.scores}
	s.offset, s.gain = p.predict(m.typicalNew, m.ratio, m.evidence)
	s.largest = s.quantile(borrowedRim)
	if n := len(m.angles); n > 0 {
		s.largest = max(s.largest, m.angles[n-1])
	}
	return s
}
