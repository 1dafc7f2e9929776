package metrics

import (
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hyperspherediff/hsdiff/dataset"
)

// shareClasses returns shallow copies of the sets whose labels index one list, matched by text, with the first set's
// classes first. If any set lacks labels, all rows go into one class.
func shareClasses(sets ...*dataset.Dataset) (shared []*dataset.Dataset, labelled bool) {
	labelled = !slices.ContainsFunc(sets, func(set *dataset.Dataset) bool { return set.Labels == nil })
	var classes []string
	index := map[string]int32{}
	for _, set := range sets {
		relabelled := *set
		relabelled.Labels = nil
		shared = append(shared, &relabelled)
		if !labelled {
			continue
		}
		places := make([]int32, len(set.Classes))
		for class, rows := range classCounts(set) {
			label := set.Classes[class]
			if _, seen := index[label]; !seen && rows > 0 {
				index[label] = int32(len(classes))
				classes = append(classes, label)
			}
			places[class] = index[label]
		}
		relabelled.Labels = make([]int32, set.Len())
		for row, class := range set.Labels {
			relabelled.Labels[row] = places[class]
		}
	}
	if !labelled {
		classes = []string{"all"}
	}
	for _, set := range shared {
		set.Classes = classes
	}
	return shared, labelled
}

func classCounts(data *dataset.Dataset) []int {
	counts := make([]int, max(1, len(data.Classes)))
	for row := range data.Len() {
		counts[data.Class(row)]++
	}
	return counts
}

// Split returns, in order, the fifth of the rows that Compare sets aside when it is given no held-out data.
// The split depends only on the labels and their order, and leaves a row in every class where it can.
func Split(data *dataset.Dataset) (heldOut []int) {
	const every = 5
	quotas, seen, given := classCounts(data), 0, 0
	for class, rows := range quotas {
		seen += rows
		quotas[class] = max(0, min(seen/every-given, (rows+every-1)/every, rows-1))
		given += quotas[class]
	}
	all := shuffled(data, realShuffle)
	if heldOut = all.take(quotas, 0).rows; given == 0 {
		heldOut = all.rows[:all.len()/every]
	}
	slices.Sort(heldOut)
	return heldOut
}

// match cuts the larger set to the size of the smaller, and as far as it can to its classes. If their shares of the
// classes differ by more than chance, as when samples are balanced and the data is not, it cuts both, and says so.
func match(a, b view) (_, _ view, byClass bool) {
	const leastRows = 20
	countsA, countsB := classCounts(a.data), classCounts(b.data)
	common, total := make([]int, len(countsA)), 0
	for class := range common {
		common[class] = min(countsA[class], countsB[class])
		total += common[class]
	}
	others := min(a.len(), b.len()) - total
	if byClass = total >= leastRows && sharesDiffer(countsA, countsB, a.len(), b.len()); byClass {
		others = 0
	}
	return a.take(common, others), b.take(common, others), byClass
}

// sharesDiffer is Pearson's test of homogeneity, at the 0.1% level.
func sharesDiffer(a, b []int, rowsA, rowsB int) bool {
	n, m := float64(rowsA), float64(rowsB)
	statistic, freedom := 0.0, -1.0
	for class := range a {
		if x, y := float64(a[class]), float64(b[class]); x+y > 0 {
			statistic += (x*m - y*n) * (x*m - y*n) / (n * m * (x + y))
			freedom++
		}
	}
	return freedom > 0 && distuv.ChiSquared{K: freedom}.Survival(statistic) < 1e-3
}
