package linear

import "math"

// Scores are means over the classes that have true rows.
type Scores struct {
	BalancedAccuracy float64 `json:"balanced_accuracy"`
	MacroF1          float64 `json:"macro_f1"`
}

// Score compares predictions with the truth.
func Score(truth, predicted []int32) (s Scores) {
	rows, claimed, right := tally(truth), tally(predicted), map[int32]float64{}
	for i, class := range truth {
		if predicted[i] == class {
			right[class]++
		}
	}
	for _, class := range truth { // by row, since a map has no fixed order to add in
		share := 1 / rows[class] / float64(len(rows))
		s.BalancedAccuracy += share * right[class] / rows[class]
		s.MacroF1 += share * 2 * right[class] / (rows[class] + claimed[class])
	}
	return s
}

// ChanceDifference returns the standard deviation of the difference between two balanced accuracies, if each row
// that only one classifier got right could as well have gone to the other (McNemar 1947).
func ChanceDifference(truth, first, second []int32) float64 {
	rows, variance := tally(truth), 0.0
	for i, class := range truth {
		if (first[i] == class) != (second[i] == class) {
			variance += 1 / (rows[class] * rows[class])
		}
	}
	return math.Sqrt(variance) / float64(len(rows))
}

func tally(classes []int32) map[int32]float64 {
	counts := map[int32]float64{}
	for _, class := range classes {
		counts[class]++
	}
	return counts
}
