package dataset

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// syntheticPrefix starts the names of the images that an Extension adds to a folder.
const syntheticPrefix = "synthetic-"

// folderCopy has copied the files of the real images, under their own names, into the folders of their classes.
type folderCopy struct {
	*folderSink
	// original has the other columns of the images' list among its extras.
	original *Dataset
}

func (e *Extension) extendImages() (extender, error) {
	from := e.original.Source.origin
	if isWithin(e.path, from.files[0]) && e.isFolder() || isWithin(from.files[0], e.path) {
		return nil, badinput.Errorf("%s and %s lie one inside the other, so the new images would mix with the real ones; give a folder beside it", e.path, from.files[0])
	}
	if !e.isFolder() {
		return e.convert(nil)
	}
	original, err := e.withColumns(nil)
	if err != nil {
		return nil, err
	}
	files := newFolder(from.files[0])
	if isFile(from.files[0]) {
		in, err := openInput(from.files[0])
		if err != nil {
			return nil, err
		}
		defer in.close()
		list := listZip
		if format, _ := in.format(); format == formatTar {
			list = listTar
		}
		if files, err = list(in); err != nil {
			return nil, err
		}
	}
	folder, err := createFolder(e.output)
	if err != nil {
		return nil, err
	}
	c := &folderCopy{folder.(*folderSink), Join(original, &Dataset{Layout: e.Layout})}
	kept, _ := e.inputRows()
	if err := c.copyFiles(files, gather(from.images, 1, kept)); err != nil {
		c.abort()
		return nil, err
	}
	e.noteImageSizes()
	return c, nil
}

func (e *Extension) noteImageSizes() {
	if e.original.Source.Resize != "" {
		e.note("the real images are copied as they are, and the new ones are %v (--size); bring all to that size before "+
			"training on them, or write a .npz file, which does", e.imageShape())
	}
}

// isWithin reports whether a path, which need not exist, is the folder or lies in it.
func isWithin(name, folder string) bool {
	outer, err := os.Stat(folder)
	name, _ = filepath.Abs(name)
	for previous := ""; err == nil && name != previous; previous, name = name, filepath.Dir(name) {
		if info, err := os.Stat(name); err == nil && os.SameFile(info, outer) {
			return true
		}
	}
	return false
}

func (c *folderCopy) copyFiles(files *tree, images []string) error {
	// A file keeps as much of its path as the others of its class do not share.
	shared := map[int]string{}
	for row, image := range images {
		folder := cmp.Or(shared[c.original.Class(row)], path.Dir(image))
		for folder != "." && !strings.HasPrefix(image, folder+"/") {
			folder = path.Dir(folder)
		}
		shared[c.original.Class(row)] = folder
	}
	names := make([]string, len(images))
	for row, image := range images {
		class := c.original.Class(row)
		names[row] = path.Join(c.subfolders[class], strings.TrimPrefix(image, shared[class]+"/"))
	}
	if slices.ContainsFunc(names, func(name string) bool { return isRowName(name) && strings.HasPrefix(path.Base(name), syntheticPrefix) }) {
		return badinput.Errorf("%s holds synthetic images already; give the images that it was made from", files.root)
	}
	err := files.each(images, func(row int, data []byte, err error) error {
		name := filepath.Join(c.folder.Name(), filepath.FromSlash(names[row]))
		if err = cmp.Or(err, os.MkdirAll(filepath.Dir(name), 0o777)); err != nil {
			return inFile(images[row], err)
		}
		return os.WriteFile(name, data, 0o666)
	})
	if err != nil {
		return err
	}
	return c.writeExtras(c.original, func(row int) string { return names[row] })
}

func (c *folderCopy) finish(added *Dataset) error {
	marked := Join(c.original.Select(nil), added)
	c.prefix, c.rows = syntheticPrefix, added.Len()
	if err := c.write(marked); err != nil {
		return err
	}
	return c.commit()
}

// listedCopies returns the files that the list in an earlier output names, among which are the copies of real images.
func listedCopies(folder string) map[string]bool {
	list, err := openListIn(newFolder(folder), extrasFile, extrasKey)
	if err != nil || list.names[0] != extrasKey {
		return nil
	}
	cells, err := list.texts(0)
	if err != nil {
		return nil
	}
	return setOf(cells[0])
}
