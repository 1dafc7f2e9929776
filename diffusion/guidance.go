package diffusion

import "gonum.org/v1/gonum/floats"

// Guided is classifier-free guidance (Ho and Salimans 2022): the estimate (1 + Weight) m_class − Weight m_any.
type Guided struct {
	// Class is told each row's class, and Any is not.
	Class, Any Denoiser
	Weight     float64
}

// Denoise moves each row's estimate away from the one that ignores its class.
func (g Guided) Denoise(dst [][]float64, noisy []Observation) error {
	unconditional := zerosLike(dst)
	if err := g.Any.Denoise(unconditional, noisy); err != nil {
		return err
	}
	if err := g.Class.Denoise(dst, noisy); err != nil {
		return err
	}
	for i, row := range dst {
		floats.Scale(1+g.Weight, row)
		floats.AddScaled(row, -g.Weight, unconditional[i])
	}
	return nil
}
