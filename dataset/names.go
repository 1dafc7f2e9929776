package dataset

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// The names that people give to columns and keys, as plain returns them. Earlier groups are preferred.
var (
	vectorNames = [][]string{
		{"x", "embedding", "embeddings", "vector", "vectors", "image", "images"},
		{"emb", "embs", "features", "feats", "data", "img", "imgs", "xtrain", "trainx", "trainimages", "arr0"},
	}
	labelNames = [][]string{
		{"label", "labels"},
		{"y", "class", "classes", "target", "targets"},
		{
			"classname", "classlabel", "labelname", "category", "categories", "identity", "species",
			"finelabel", "ytrain", "trainy", "trainlabels", "arr1",
		},
		{"classid", "labelid", "categoryid"},
	}
	latitudeNames  = [][]string{{"lat", "latitude"}, {"lats", "latdeg", "latitudedeg", "decimallatitude"}}
	longitudeNames = [][]string{{"lon", "long", "lng", "longitude"}, {"lons", "londeg", "longitudedeg", "decimallongitude"}}
	idNames        = []string{"", "id", "ids", "index", "idx", "row", "rownumber", "no", "key", "uid", "uuid", "rowid", "level0"}
	splitNames     = []string{"train", "training", "test", "testing", "val", "valid", "validation", "dev", "eval"}
)

// plain reduces a name to its lower-case letters and digits, without a unit in brackets or the outer fields
// of a nested column: "Latitude (°)" and "place.latitude" both become "latitude".
func plain(name string) string {
	if unit := strings.IndexAny(name, "(["); unit > 0 {
		name = name[:unit]
	}
	name = strings.TrimRight(name, ". ")
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name[strings.LastIndexByte(name, '.')+1:])
}

func isID(name string) bool {
	p := plain(name)
	return slices.Contains(idNames, p) || strings.HasPrefix(p, "unnamed") || strings.HasPrefix(p, "indexlevel") ||
		strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "ID") ||
		strings.HasSuffix(name, "_id") || strings.HasSuffix(name, " id")
}

func isExtra(name string) bool { return name == Difficulty || name == Synthetic }

func isSplit(name string) bool { return slices.Contains(splitNames, strings.ToLower(name)) }

// nameList holds the names of a file's columns or keys. Its methods take and return indexes into it.
type nameList []string

// find returns the index of a name that the user typed, in any letter case, or -1.
func (names nameList) find(name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, strings.TrimSpace(name)) })
}

// where returns the indexes that pass the test.
func (names nameList) where(test func(i int) bool) []int {
	var found []int
	for i := range names {
		if test(i) {
			found = append(found, i)
		}
	}
	return found
}

// usual returns the candidates whose names are in the first of the groups that has any.
func (names nameList) usual(candidates []int, groups [][]string) []int {
	for _, group := range groups {
		found := slices.DeleteFunc(slices.Clone(candidates), func(i int) bool { return !slices.Contains(group, plain(names[i])) })
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// one returns the only candidate, or -1 if there is none. Several are an error that the flag settles.
func (names nameList) one(candidates []int, what, flag string) (int, error) {
	switch len(candidates) {
	case 0:
		return -1, nil
	case 1:
		return candidates[0], nil
	}
	return -1, fmt.Errorf("the %s could be any of %s; choose with %s", what, names.quote(candidates), flag)
}

// rowsAmong picks the one of several arrays or list columns that holds the rows.
func (names nameList) rowsAmong(candidates []int) (int, error) {
	if usual := names.usual(candidates, vectorNames); len(usual) > 0 {
		candidates = usual
	}
	return names.one(candidates, "rows", "--vectors NAME")
}

// labelsAmong picks the label column by its name or, failing that, as the one text column whose values repeat.
func (names nameList) labelsAmong(candidates []int, looksLikeLabels func(i int) bool) (int, error) {
	found := names.usual(candidates, labelNames)
	if len(found) == 0 {
		found = slices.DeleteFunc(slices.Clone(candidates), func(i int) bool {
			return names[i] != "" && isID(names[i]) || isExtra(names[i]) || plain(names[i]) == "split" || !looksLikeLabels(i)
		})
	}
	return names.one(found, "labels", "--labels NAME, or --labels none")
}

// globeAmong returns the latitude and the longitude, or nil unless there is exactly one of each.
func (names nameList) globeAmong(candidates []int) []int {
	latitude, longitude := names.usual(candidates, latitudeNames), names.usual(candidates, longitudeNames)
	if len(latitude) != 1 || len(longitude) != 1 {
		return nil
	}
	return []int{latitude[0], longitude[0]}
}

func (names nameList) quote(indexes []int) string { return quoteAll(gather(names, 1, indexes)) }
