package vmf

import "math"

// moments holds all that depends on the Bessel function I_ν(κ), ν = d/2 − 1, each in a form free of cancellation.
type moments struct {
	mean     float64 // A(κ), the mean cosine
	gap      float64 // 1 − A(κ)
	variance float64 // A′(κ), the variance of the cosine
}

const (
	// Debye's expansion is used once √(ν² + κ²) reaches debyeFrom, and the power series below that.
	debyeFrom = 30
	// debyeTerms is the number of terms that reach rounding error at debyeFrom.
	debyeTerms = 18
	// negligible is the relative size at which a series is cut off.
	negligible = 1e-17
)

func order(d int) float64 { return float64(d)/2 - 1 }

// hypot is math.Hypot, with a short cut where the squares cannot overflow.
func hypot(nu, kappa float64) float64 {
	if kappa < 1e150 {
		return math.Sqrt(nu*nu + kappa*kappa)
	}
	return kappa
}

// logPeak returns log C_d(κ) + κ, the log density at the mean, for d ≥ 1.
func logPeak(d int, kappa float64) float64 {
	nu := order(d)
	s := hypot(nu, kappa)
	if s < debyeFrom {
		sum, _ := powerSeries(nu, kappa)
		return kappa - math.Log(sum*smallSphereArea[d])
	}
	sum, _, _ := debyeSeries(nu, s)
	return nu*math.Log((nu+s)/(2*math.Pi)) - nu*nu/(s+kappa) + math.Log(math.Sqrt(s/(2*math.Pi))/sum)
}

// cosineMoments returns the moments of μ·x for d ≥ 1.
func cosineMoments(d int, kappa float64) moments {
	nu := order(d)
	s := hypot(nu, kappa)
	if s < debyeFrom {
		sum, next := powerSeries(nu, kappa)
		perKappa := next / (2 * sum)
		mean := kappa * perKappa
		return moments{mean, 1 - mean, (1-mean)*(1+mean) - float64(d-1)*perKappa}
	}
	// These are the first two derivatives in κ of log(I_ν / κ^ν) = s − ν log(ν + s) − ½ log 2πs + log S.
	sum, first, second := debyeSeries(nu, s)
	first, second = first/sum, second/sum
	sin, lead := kappa/s, 1/(nu+s)
	correction := sin * (0.5 + first) / s
	return moments{
		mean:     kappa*lead - correction,
		gap:      (nu+nu*nu/(s+kappa))*lead + correction,
		variance: (nu*lead + (sin*sin*(1+first+second-first*first)-0.5-first)/s) / s,
	}
}

// powerSeries returns Σ t_k and Σ t_k / (ν + 1 + k), where t_k = (κ²/4)^k / (k! (ν + 1)_k). They are I_ν(κ) and
// 2 I_{ν+1}(κ) / κ, times Γ(ν + 1) (2/κ)^ν. All terms are positive.
func powerSeries(nu, kappa float64) (sum, next float64) {
	quarter := kappa * kappa / 4
	for k, term := 1.0, 1.0; term > negligible*sum; k++ {
		inverse := 1 / (k * (nu + k))
		sum += term
		next += term * (k * inverse)
		term *= quarter * inverse
	}
	return sum, next
}

// smallSphereArea holds the area of the sphere in R^d for each d that the power series serves.
var smallSphereArea = func() (area [2*debyeFrom + 2]float64) {
	area[1], area[2] = 2, 2*math.Pi
	for d := 3; d < len(area); d++ {
		area[d] = area[d-2] * 2 * math.Pi / float64(d-2)
	}
	return area
}()

// debyeSeries returns S, −s S′ and s² S″ for the sum S(s) = Σ u_k(ν/s) / ν^k of Debye's uniform expansion, where
// s = √(ν² + κ²). It is a series in 1/s, so it serves a large order, a large argument or both.
func debyeSeries(nu, s float64) (sum, first, second float64) {
	inverse := 1 / s
	q := nu * inverse * nu * inverse
	power := inverse
	for k := 1; k < debyeTerms && power*debye[k][0].second > negligible; k++ {
		var p debyeCoefficient
		for j := k; j >= 0; j-- {
			c := &debye[k][j]
			p = debyeCoefficient{p.value*q + c.value, p.first*q + c.first, p.second*q + c.second}
		}
		sum += p.value * power
		first += p.first * power
		second += p.second * power
		power *= inverse
	}
	return 1 + sum, first, second
}

// debyeCoefficient is the coefficient c of p^n in a Debye polynomial, with n c and n (n + 1) c for the derivatives.
type debyeCoefficient struct{ value, first, second float64 }

// debye[k][j] belongs to p^(k+2j) in u_k(p). The polynomials follow from u_0 = 1 and
// u_{k+1} = ½ p² (1 − p²) u_k′ + ⅛ ∫₀^p (1 − 5t²) u_k dt.
var debye = func() (u [debyeTerms][debyeTerms]debyeCoefficient) {
	u[0][0].value = 1
	for k := range debyeTerms {
		for j := range k + 1 {
			c, n := &u[k][j], float64(k+2*j)
			c.first, c.second = n*c.value, n*(n+1)*c.value
			if k+1 < debyeTerms {
				u[k+1][j].value += c.value * (n/2 + 1/(8*(n+1)))
				u[k+1][j+1].value -= c.value * (n/2 + 5/(8*(n+3)))
			}
		}
	}
	return u
}()
