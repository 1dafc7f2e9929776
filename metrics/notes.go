package metrics

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func (c *comparison) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

func (c *comparison) uncalibrated(figures ...string) {
	for _, figure := range figures {
		if !slices.Contains(c.Uncalibrated, figure) {
			c.Uncalibrated = append(c.Uncalibrated, figure)
		}
	}
}

// annotate says what limits the figures.
func (c *comparison) annotate(split, someLabels bool) {
	if split {
		c.uncalibrated("copies", "frechet", "kid", "precision", "recall", "density", "coverage")
		c.note("No held-out data was given, so some of the real rows stand in for it. If the generator trained on them, " +
			"they cannot calibrate copies, and samples that memorise can beat them in Fréchet distance, KID, precision, recall, density and coverage.")
	}
	if !c.Labelled && someLabels {
		c.note("Not all the data has labels, so every row is treated as one class.")
	}
	if c.byClass {
		c.note("Samples and held-out rows differ in their shares of the classes, so the verdict compares them class by class, " +
			"and Fréchet distance, recall, coverage and repeats take equally many rows of each class from both.")
	}
	const fewRows = 100
	dim := c.reals.data.Dim
	rows := min(c.MatchedRows, c.RealRows)
	if c.FrechetTrusted = rows > dim && rows >= fewRows; !c.FrechetTrusted {
		c.note("%d %s too few to trust a Fréchet distance in %d dimensions: read it only beside the held-out value, or use KID.",
			rows, plural(rows, "row is", "rows are"), dim)
	}
	if rows < fewRows {
		c.note("With so few rows the verdict can catch only gross faults.")
	}
}

// nameClasses gives phrases such as `class 6`, `classes "cat" and "dog"` and `12 classes (1, 2, 3, 4 and 8 more)`.
func nameClasses(labels []string) string {
	const named = 4
	names := make([]string, min(len(labels), named))
	for i := range names {
		names[i] = labels[i]
		if _, err := strconv.Atoi(labels[i]); err != nil {
			names[i] = strconv.Quote(labels[i]) // which also keeps control characters off the terminal
		}
	}
	last := len(names) - 1
	switch {
	case len(labels) == 1:
		return "class " + names[0]
	case len(labels) <= named:
		return "classes " + strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return fmt.Sprintf("%d classes (%s and %d more)", len(labels), strings.Join(names, ", "), len(labels)-named)
}

func percent(share float64) string {
	if share > 0 && share < 0.02 {
		return fmt.Sprintf("%.2g%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func plural(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

func capitalise(s string) string { return strings.ToUpper(s[:1]) + s[1:] }
