package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
)

// readTree reads a folder or an archive, or the part of it that inner names: a sub-folder or an official split.
func (l *loader) readTree(t *tree, inner string) error {
	files := t.names
	if inner != "" {
		// An archive's one top folder need not be typed.
		files = filter(t.names, func(name string) bool { return strings.Contains("/"+name, "/"+inner+"/") })
	}
	split := ""
	if len(files) == 0 && isSplit(inner) {
		files, split = t.names, strings.ToLower(inner)
	}
	if len(files) == 0 && inner != "" {
		return errNotFound
	}
	images := filter(files, isImageName)
	if shards := filter(files, func(name string) bool { return ending(name) == ".parquet" }); len(shards) > len(images) || len(images) == 0 {
		return l.readDataFiles(t, files, split)
	}

	known, err := recogniseDistribution(t, images)
	switch {
	case err != nil:
		return err
	case known != nil:
		if unlisted := len(images) - len(known.images); unlisted > 0 {
			l.leaveOut("%s (not in the lists of %s)", count(unlisted, "image"), known.name)
		}
		return l.readDistribution(t, known, split)
	case split != "":
		return errNotFound
	}
	if others := filter(files, func(name string) bool { return !isImageName(name) && name != extrasFile }); len(others) > 0 {
		l.leaveOut("%s (not an image: %s)", count(len(others), "file"), quoteAll(others))
	}
	return l.readImageFolders(t, images)
}

func filter(names []string, test func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !test(name) })
}

// topFolders returns the first folder of each name below prefix, or "" for a file right in it.
func topFolders(names []string, prefix string) []string {
	folders := make([]string, len(names))
	for i, name := range names {
		if folder, _, nested := strings.Cut(name[len(prefix):], "/"); nested {
			folders[i] = folder
		}
	}
	return folders
}

func distinct(names []string) []string { return slices.Sorted(maps.Keys(setOf(names))) }

// readImageFolders reads images whose classes, if they have any, are the folders that they lie in.
func (l *loader) readImageFolders(t *tree, images []string) error {
	if isOwnFolder(t, images) {
		return l.readOwnFolder(t, images)
	}
	prefix, folders := "", topFolders(images, "")
	for {
		names := distinct(folders)
		isNested := slices.ContainsFunc(images, func(name string) bool { return strings.Count(name[len(prefix):], "/") > 1 })
		train := slices.IndexFunc(names, func(name string) bool { return isSplit(name) && strings.HasPrefix(strings.ToLower(name), "train") })
		switch splits := filter(names, isSplit); {
		case len(names) == 1 && names[0] != "" && (isNested || !t.isFolder || prefix != "" && isWrapperName(names[0])):
			prefix += names[0] + "/" // a mere wrapper
		case len(splits) > 1 && train >= 0:
			others := slices.Delete(slices.Clone(splits), slices.Index(splits, names[train]), slices.Index(splits, names[train])+1)
			l.leaveOut("all but %s (for another split, give its path, such as %s)", t.path(prefix+names[train]), t.path(prefix+others[0]))
			prefix += names[train] + "/"
			images = filter(images, func(name string) bool { return strings.HasPrefix(name, prefix) })
		case len(splits) > 1 && len(splits) == len(names):
			return fmt.Errorf("it holds the splits %s; give the path of one, such as %s", quoteAll(splits), t.path(prefix+splits[0]))
		default:
			return l.readImageFiles(t, images, folderLabels(folders))
		}
		folders = topFolders(images, prefix)
	}
}

func isWrapperName(name string) bool {
	return slices.Contains([]string{"images", "imgs", "img", "data"}, strings.ToLower(name))
}

func folderLabels(folders []string) labels {
	if strings.Join(folders, "") == "" {
		return labels{}
	}
	return labels{names: folders, from: "the names of the folders"}
}

func isOwnFolder(t *tree, images []string) bool {
	if slices.Contains(t.names, extrasFile) {
		list, err := t.read(extrasFile)
		return err == nil && isOwnList(list)
	}
	if slices.ContainsFunc(images, func(name string) bool { return !isRowName(name) }) {
		return false
	}
	first, err := t.read(images[0])
	return err == nil && isOwnPNG(first)
}

// readOwnFolder restores the order, the labels and the extra columns that a folderSink wrote.
func (l *loader) readOwnFolder(t *tree, images []string) error {
	number := func(name string) string { // copies of a user's files have none, and come first
		if !isRowName(name) {
			return ""
		}
		return path.Base(name)
	}
	slices.SortStableFunc(images, func(a, b string) int { return strings.Compare(number(a), number(b)) })
	folders := topFolders(images, "")
	for i, folder := range folders {
		if class, err := url.PathUnescape(folder); err == nil {
			folders[i] = class
		}
	}
	if err := l.readImageFiles(t, images, folderLabels(folders)); err != nil || !slices.Contains(t.names, extrasFile) {
		return err
	}
	list, err := openListIn(t, extrasFile, extrasKey)
	if err != nil {
		return err
	}
	for _, column := range list.names.where(func(i int) bool { return isExtra(list.names[i]) }) {
		cells, err := list.texts(0, column)
		if err == nil {
			cells[1], err = matchImages(images, cells[0], cells[1])
		}
		if err != nil {
			return inFile(t.path(extrasFile), err)
		}
		l.addExtra(list.names[column], cells[1])
	}
	return nil
}

// readImageFiles decodes the images. They have the given labels, unless the options or a list say otherwise.
func (l *loader) readImageFiles(t *tree, images []string, found labels) (err error) {
	l.expect(len(images))
	l.Source.origin = origin{files: []string{t.root}, format: formatImage, images: images}
	l.place = func(row int) string { return quote(images[row]) }
	if l.labels, err = l.imageLabels(t, images, found); err != nil {
		return err
	}
	// Labels are checked first, because decoding can take minutes.
	l.checkLabels()
	if err := l.firstFault(); err != nil {
		return err
	}
	return l.decodeImages(func(decode fileVisitor) error { return t.each(images, decode) })
}

// readDataFiles reads a folder without images: CIFAR batches, IDX files or Parquet shards.
func (l *loader) readDataFiles(t *tree, files []string, split string) error {
	ofSplit := func(test func(name string) bool) []string {
		found := filter(files, test)
		chosen := filter(found, func(name string) bool { return splitOf(name) == cmp.Or(split, "train") })
		if len(chosen) == 0 && split == "" && len(distinct(mapped(found, splitOf))) <= 1 {
			return found
		}
		if len(chosen) > 0 && len(chosen) < len(found) {
			l.leaveOut("%s (another split)", quoteAll(filter(found, func(name string) bool { return !slices.Contains(chosen, name) })))
		}
		return chosen
	}
	if batches := ofSplit(isCIFARName); len(batches) > 0 {
		return l.readCIFAR(t, batches)
	}
	if t.isFolder {
		isIDXImages := func(name string) bool { return strings.Contains(name, "images") && strings.Contains(name, "idx3") }
		if found := ofSplit(isIDXImages); len(distinct(mapped(found, func(name string) string { return strings.TrimSuffix(name, ".gz") }))) == 1 {
			return l.readFile(t.path(found[0]), "")
		}
		if shards := ofSplit(func(name string) bool { return ending(name) == ".parquet" }); areShards(shards) {
			return l.readShards(mapped(shards, t.path))
		}
	}
	switch {
	case split != "":
		return errNotFound
	case len(files) == 0:
		return errors.New("it is empty")
	case t.isFolder:
		return fmt.Errorf("it holds no images; give the path of the data file in it (it has %s)", quoteAll(files))
	}
	return fmt.Errorf("it holds no images; unpack it, and give the path of the data file in it (it has %s)", quoteAll(files))
}

func mapped(names []string, change func(string) string) []string {
	changed := make([]string, len(names))
	for i, name := range names {
		changed[i] = change(name)
	}
	return changed
}

// splitOf tells the split from a file's path, or returns "".
func splitOf(name string) string {
	name = strings.NewReplacer("data_batch", "train", "t10k", "test").Replace(strings.ToLower(name))
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r < 'a' || r > 'z' }) {
		if isSplit(word) {
			return word
		}
	}
	return ""
}

// areShards reports whether files are numbered parts of one table, as Hugging Face, Spark and Dask name them.
func areShards(names []string) bool {
	isShard := func(name string) bool {
		base := strings.TrimSuffix(path.Base(name), ".parquet")
		return strings.Contains(base, "-of-") || strings.HasPrefix(base, "part") || strings.Trim(base, "0123456789") == ""
	}
	return len(names) == 1 || len(filter(names, isShard)) == len(names) && len(distinct(mapped(names, path.Dir))) == 1
}

type inputs []*input

// openInputs returns those that it opened, whatever the error.
func openInputs(paths []string) (opened inputs, err error) {
	for _, path := range paths {
		in, err := openInput(path)
		if err != nil {
			return opened, inFile(path, err)
		}
		opened = append(opened, in)
	}
	return opened, nil
}

func (opened inputs) close() {
	for _, in := range opened {
		in.close()
	}
}

func (l *loader) readShards(paths []string) error {
	shards, err := openInputs(paths)
	defer shards.close()
	if err != nil {
		return err
	}
	l.Source.Format = fmt.Sprintf("%s (%s)", formatParquet, count(len(shards), "file"))
	t, err := openParquet(shards...)
	if err != nil {
		return err
	}
	l.Source.origin.files, l.Source.origin.format = paths, formatParquet
	return l.readTable(t)
}
