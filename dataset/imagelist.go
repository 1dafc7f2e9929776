package dataset

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// listNames are the usual names of a table that labels the images beside it.
var listNames = []string{"metadata.csv", "metadata.jsonl", "metadata.parquet", "labels.csv"}

// imageLabels returns the labels that the options ask for. Without any, they are those found already or, if
// those tell no images apart, the ones in a list of a usual name.
func (l *loader) imageLabels(t *tree, images []string, found labels) (labels, error) {
	if l.opts.Labels == NoLabels {
		return labels{}, nil
	}
	if l.opts.Labels == "" && len(distinct(found.names)) > 1 {
		return found, nil
	}
	holder, name := findList(t, images[0], listNames...)
	if holder == nil && strings.Contains(t.fullPath(images[0]), "_celeba") {
		holder, name = findAnnotations(t, images[0], "list_attr_celeba.txt", "list_attr_celeba.csv")
	}
	file, column, err := l.labelFile(nil)
	switch {
	case err == nil:
		holder, name = singleFile(file)
	case holder != nil:
		column = l.opts.Labels
	case l.opts.Labels != "":
		return labels{}, err
	default:
		return found, nil
	}
	listed, err := labelsOfImages(holder, name, column, images)
	if err != nil && l.opts.Labels == "" {
		l.leaveOut("labels in %s (%s)", holder.path(name), brief(err))
		return found, nil
	}
	return listed.in(holder.path(name)), inFile(holder.path(name), err)
}

// openListIn opens a table of labels in a tree.
func openListIn(t *tree, name, wanted string) (*table, error) {
	in, format, err := t.open(name)
	if err != nil {
		return nil, err
	}
	return openLabelTable(in, format, wanted, -1)
}

func (t *tree) open(name string) (*input, string, error) {
	data, err := t.read(name)
	if err != nil {
		return nil, "", err
	}
	in, err := memoryInput(name, data)
	if err != nil {
		return nil, "", err
	}
	format, err := in.format()
	return in, format, err
}

// labelsOfImages reads a list that gives each image's name and label.
func labelsOfImages(holder *tree, name, column string, images []string) (labels, error) {
	list, err := openListIn(holder, name, column)
	if err != nil {
		return labels{}, err
	}
	key, mostMatches := -1, 0
	known := map[string]bool{}
	for _, image := range images {
		for _, name := range namesOf(image) {
			known[name] = true
		}
	}
	for _, i := range slices.Concat(list.ofKind(columnText), list.ofKind(columnNumber)) {
		sample := list.columns[i].sample()
		matches := len(filter(distinct(sample), func(key string) bool { return known[memberName(key)] || known[path.Base(memberName(key))] }))
		if matches > mostMatches && len(list.names) > 1 && !repeats(sample) {
			key, mostMatches = i, matches
		}
	}
	if key < 0 {
		return labels{}, fmt.Errorf("none of its columns names the images; give each line a file's name, such as %s, and its label", quote(images[0]))
	}
	found, keys, err := list.labels(column, key)
	if err == nil {
		found.names, err = matchImages(images, keys, found.names)
	}
	return found, err
}

// namesOf returns the names that a list may have for an image, fullest first: its path from each of its
// folders, with and without the ending.
func namesOf(image string) []string {
	var names []string
	for rest, more := image, true; more; _, rest, more = strings.Cut(rest, "/") {
		names = append(names, rest, strings.TrimSuffix(rest, path.Ext(rest)))
	}
	return names
}

// matchImages returns for each image the value whose key names it, or "".
func matchImages(images, keys, values []string) ([]string, error) {
	byKey, err := labelsByKey(mapped(keys, memberName), values)
	if err != nil {
		return nil, err
	}
	// A list may have longer paths than ours, or other endings. What then fits two keys is no answer.
	shortened := map[string]string{}
	for key, value := range byKey {
		for _, name := range namesOf(key) {
			if other, seen := shortened[name]; seen && other != value {
				shortened[name] = ""
			} else {
				shortened[name] = value
			}
		}
	}
	matched := make([]string, len(images))
	for i, image := range images {
		for _, name := range namesOf(image) {
			if matched[i] = byKey[name]; matched[i] != "" {
				break
			}
		}
		if matched[i] == "" {
			matched[i] = shortened[strings.TrimSuffix(image, path.Ext(image))]
		}
	}
	if strings.Join(matched, "") == "" {
		return nil, errors.New("it names none of the images")
	}
	return matched, nil
}
