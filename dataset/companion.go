package dataset

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// columnsFile returns the path of the file in which Create puts the labels and extra columns of a .npy file.
func columnsFile(npyPath string) string {
	return strings.TrimSuffix(npyPath, filepath.Ext(npyPath)) + ".labels.npz"
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// beside returns the first of the names that is another file in the folder of path, or "".
func beside(path string, names ...string) string {
	for _, name := range names {
		if other := filepath.Join(filepath.Dir(path), name); name != filepath.Base(path) && isFile(other) {
			return other
		}
	}
	return ""
}

// readCompanion reads the labels of a format that by convention keeps them in a second file.
func (l *loader) readCompanion(path, format string) error {
	if format == formatNpy && isFile(columnsFile(path)) {
		return inFile(columnsFile(path), l.readColumnsFile(columnsFile(path)))
	}
	if l.opts.Labels != "" || l.labels.names != nil {
		return nil
	}
	name := filepath.Base(path)
	renamed := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(name) }
	switch {
	case format == formatIDX:
		labelsName := strings.TrimSuffix(renamed("images", "labels", "idx3", "idx1"), ".gz")
		if other := beside(path, labelsName, labelsName+".gz"); other != "" && strings.Contains(name, "images") {
			return l.takeLabelFile(other, "", rowIDs{})
		}
	case ending(name) == ".tsv":
		// The embedding projector's metadata may hold classes, or just a word for each row.
		other := beside(path, renamed("tensors", "metadata", "tensor", "metadata", "vectors", "metadata", "embeddings", "metadata", "vecs", "meta"))
		if other == "" {
			break
		}
		if err := l.takeLabelFile(other, "", rowIDs{}); err != nil || repeats(l.labels.names) {
			return err
		}
		l.labels = labels{}
		l.leaveOut("%s (its values seldom repeat; --labels takes them as classes)", other)
	case format == formatNpy:
		// Names alone are too weak a sign that two files belong together, so this is only a hint.
		other := beside(path, renamed("embeddings", "labels", "features", "labels", "images", "labels", "X", "y", "x_", "y_", "x.", "y."),
			"labels.npy", "labels.txt", "labels.csv", renamed("_embeddings.npy", ".csv"))
		if other != "" {
			l.leaveOut("%s (if it holds the labels, give it to --labels)", other)
		}
	}
	return nil
}

func (l *loader) readColumnsFile(path string) error {
	in, err := openInput(path)
	if err != nil {
		return err
	}
	defer in.close()
	set, err := openNpz(in)
	if err != nil {
		return err
	}
	if l.opts.Labels != "" {
		l.opts.Labels = NoLabels // those that were asked for have been read
	}
	used, err := l.readColumnArrays(set, nil)
	if slices.Contains(used, set.names.find("y")) {
		l.labels.from = path
	}
	return err
}
