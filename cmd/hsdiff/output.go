package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"text/tabwriter"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// checkNotInput refuses an output that is one of the inputs, which even --force should not destroy.
func checkNotInput(output string, inputs ...string) error {
	written, _ := os.Stat(output) // a missing file is the same as no other
	for _, input := range inputs {
		if read, err := os.Stat(input); err == nil && os.SameFile(written, read) {
			return badinput.Errorf("%s is also an input of this command: give the output another name", output)
		}
	}
	return nil
}

func (j job) wrote(path string, written hsdiff.Written, rows string) {
	j.say("Wrote %s: %d %s.", path, written.Rows, rows)
	if written.Note != "" {
		j.say("%s", written.Note)
	}
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// listedClasses is how many classes the text lists. The JSON has them all.
const listedClasses = 20

// printLines prints the named values that are not empty, and then the size of each class.
func printLines(lines [][2]string, classes []string, counts []int) error {
	for class, name := range classes[:min(len(classes), listedClasses)] {
		lines = append(lines, [2]string{"class " + strconv.Quote(name), strconv.Itoa(counts[class])})
	}
	if more := len(classes) - listedClasses; more > 0 {
		lines = append(lines, [2]string{"…", fmt.Sprintf("%d more classes, which --json lists", more)})
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, line := range lines {
		if line[1] != "" {
			fmt.Fprintf(table, "%s\t%s\n", line[0], line[1])
		}
	}
	return table.Flush()
}
