package main

import (
	"regexp"
	"slices"
)

var negativePattern = regexp.MustCompile(`^-\.?\d`)

// protectNegatives keeps what starts with a negative number from being read as flags. A label such as -1 is joined
// to its flag, and a place south of the equator gets a space before it.
func protectNegatives(args []string) []string {
	var protected []string
	for i, arg := range args {
		switch {
		case i == 0 || !negativePattern.MatchString(arg):
		case args[i-1] == "--class" || args[i-1] == "--toward":
			protected[len(protected)-1] += "=" + arg
			continue
		case slices.Contains(args[:i], "interpolate") && placePattern.MatchString(arg):
			arg = " " + arg
		}
		protected = append(protected, arg)
	}
	return protected
}
