package sphere_test

import (
	"fmt"
	"math"

	"github.com/hyperspherediff/hsdiff/sphere"
)

func ExampleSlerp() {
	x, y := []float64{2, 0, 0}, []float64{0, 3, 4}
	sphere.Normalize(x)
	sphere.Normalize(y)
	third := sphere.Slerp(nil, x, y, 1.0/3)
	fmt.Printf("%.3f is %.0f° from x\n", third, sphere.Angle(x, third)*180/math.Pi)
	// Output: [0.866 0.300 0.400] is 30° from x
}

func ExampleAngle() {
	x, y := []float64{1, 0}, []float64{1, 1e-9}
	fmt.Println(sphere.Angle(x, y), math.Acos(x[0]*y[0]+x[1]*y[1]))
	// Output: 1e-09 0
}
