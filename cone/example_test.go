package cone_test

import (
	"fmt"
	"log"
	"math"

	"github.com/hyperspherediff/hsdiff/cone"
)

func Example() {
	// One class of 41 vectors, which fan out to 20° on each side of the first axis.
	const degree = math.Pi / 180
	rows := cone.Rows{Dim: 2}
	for angle := -20.0; angle <= 20; angle++ {
		rows.Values = append(rows.Values, float32(math.Cos(angle*degree)), float32(math.Sin(angle*degree)))
	}
	cones, err := cone.Fit(rows, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("half of the class lies within %.0f°\n", cones.Radius(0, 0.5)/degree)
	for _, x := range [][]float32{{10, 1}, {1, 1}} {
		angle := cones.Angle(0, x)
		fmt.Printf("%v: difficulty %.2f, p = %.2f\n", x, cones.Difficulty(0, angle), cones.PValue(0, angle))
	}
	// Output:
	// half of the class lies within 10°
	// [10 1]: difficulty 0.28, p = 0.74
	// [1 1]: difficulty 1.00, p = 0.02
}
