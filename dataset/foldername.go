package dataset

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// folderNames gives each class a folder name that is valid and distinct on Linux, macOS and Windows alike.
// Awkward characters are percent-encoded, so url.PathUnescape restores the label.
func folderNames(classes []string) ([]string, error) {
	const longestName = 255
	folder := cases.Fold()
	folded := func(class string) string { return norm.NFD.String(folder.String(class)) }
	alike := map[string]int{}
	for _, class := range classes {
		alike[folded(class)]++
	}
	names := make([]string, len(classes))
	for i, class := range classes {
		names[i] = folderName(class, alike[folded(class)] > 1)
		if len(names[i]) > longestName {
			return nil, fmt.Errorf("the label %s is too long for a folder's name; write a .npz or .parquet file", quote(class))
		}
	}
	return names, nil
}

// folderName encodes a class. If a file system could confuse it with another, only lower-case ASCII stays as it is.
func folderName(class string, confusable bool) string {
	var name strings.Builder
	for i, r := range class {
		first, last := i == 0, i == len(class)-1
		awkward := strings.ContainsRune(`%/\:*?"<>|`, r) || !unicode.IsPrint(r) ||
			(first || last) && (r == '.' || r == ' ') ||
			first && (isDeviceName(class) || isHidden(class) || class == extrasFile) ||
			confusable && (r > unicode.MaxASCII || unicode.IsUpper(r))
		if !awkward {
			name.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&name, "%%%02X", b)
		}
	}
	return name.String()
}

// isDeviceName reports whether Windows reserves the name.
func isDeviceName(name string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(name), ".")
	return slices.Contains([]string{"con", "prn", "aux", "nul", "com", "lpt"}, strings.TrimRight(stem, " 0123456789"))
}
