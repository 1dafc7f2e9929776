package hsdiff

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff/internal/network"
	"github.com/hyperspherediff/hsdiff/sphere"
)

const (
	// In fewer dimensions an angle pins a row to a thin ring, and learning those would use up the network.
	minToldDim = 8
	// minGain keeps a row that lies on its axis from having no spread at all.
	minGain = 1e-3
)

// toldDifficulty reports whether the network is told how hard a row is.
func (m *Model) toldDifficulty() bool { return m.record.Layout.Dim >= minToldDim }

// condition returns what the network is told of a class. The index classes() withholds the class.
func (m *Model) condition(class int) network.Condition {
	if m.record.Embeddings != nil { // its network knows no classes
		return network.Condition{Centre: convert(m.newRow(), m.gaussian.Mean(m.gaussian.Classes()))}
	}
	c := network.Condition{Centre: m.centre(m.newRow(), class), Class: class}
	if class < m.classes() {
		c.Code = m.gaussian.Code(m.gaussian.Mean(class))
	}
	return c
}

// withDifficulty adds a row's difficulty to the condition of its class. For vectors it moves the Centre in place:
// rows at angle θ to the axis have their mean at cos θ along it, and a spread of sin θ around that.
func (m *Model) withDifficulty(c network.Condition, class int, quantile, angle float64) network.Condition {
	c.Difficulty = &network.Difficulty{Quantile: quantile, Gain: 1}
	if m.record.Layout.IsImages() {
		return c
	}
	e, mean := m.record.Encoding, c.Centre[:m.record.Layout.Dim]
	length := e.Lengths[class] / cmp.Or(e.Unit, e.Lengths[class])
	sin, cos := math.Sincos(angle)
	sphere.Normalize(mean)
	floats.Scale(length*cos, mean)
	c.Difficulty.Gain = max(length*length*sin*sin/(float64(len(mean))*m.gaussian.Variance()), minGain)
	return c
}

// conditions returns that of each class. Neighbours of one class share theirs.
func (m *Model) conditions(classes []int) []network.Condition {
	conditions := make([]network.Condition, len(classes))
	for i, class := range classes {
		if i > 0 && class == classes[i-1] {
			conditions[i] = conditions[i-1]
		} else {
			conditions[i] = m.condition(class)
		}
	}
	return conditions
}

// embeddingCondition returns what the network is told of a unit embedding, with its centre in the given row.
func (m *Model) embeddingCondition(centre []float64, embedding []float32) network.Condition {
	r := &m.record.Embeddings.regression
	c := network.Condition{Centre: centre, Code: r.Code(embedding)}
	r.Predict(centre, c.Code)
	return c
}
