package dataset

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zip"
	"github.com/maruel/natural"
	"golang.org/x/sync/errgroup"
)

// tree is the files of a folder or an archive.
type tree struct {
	// root is the path of the folder or the archive.
	root     string
	isFolder bool
	// names holds the files' paths, with slashes, in natural order. Hidden files are not among them.
	names []string
	// each reads the named files, and visits them from several goroutines. The bytes last for the visit only.
	each func(names []string, visit fileVisitor) error
}

// fileVisitor receives the content of the i-th file, or the error that reading it gave.
type fileVisitor = func(i int, data []byte, err error) error

// isHidden recognises a path that no user means as data: .DS_Store, .git/…, __MACOSX/… and the like.
func isHidden(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if strings.HasPrefix(part, ".") || slices.Contains([]string{"__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini"}, part) {
			return true
		}
	}
	return false
}

func (t *tree) sorted() *tree {
	slices.SortFunc(t.names, func(a, b string) int {
		if order := natural.Compare(a, b); order != 0 {
			return order
		}
		return strings.Compare(a, b)
	})
	t.names = slices.Compact(t.names)
	return t
}

// path returns a file's name as a user would type it.
func (t *tree) path(name string) string { return filepath.Join(t.root, filepath.FromSlash(name)) }

func (t *tree) read(name string) (content []byte, err error) {
	err = t.each([]string{name}, func(_ int, data []byte, err error) error {
		content = bytes.Clone(data)
		return err
	})
	return content, inFile(t.path(name), err)
}

var fileBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// readWhole reads a file into a buffer from fileBuffers, which grows with what is there and not with what is claimed.
func readWhole(r io.Reader) (*bytes.Buffer, error) {
	buffer := fileBuffers.Get().(*bytes.Buffer)
	buffer.Reset()
	_, err := buffer.ReadFrom(io.LimitReader(r, maxFileInTree+1))
	if buffer.Len() > maxFileInTree {
		err = errFileTooLarge
	}
	return buffer, err
}

var errFileTooLarge = fmt.Errorf("it is larger than the limit of %d MB", maxFileInTree>>20)

// eachOpened is tree.each for files that can be opened in any order.
func eachOpened(open func(name string) (io.ReadCloser, error)) func([]string, fileVisitor) error {
	return func(names []string, visit fileVisitor) error {
		return parallel(len(names), func(i int) error {
			file, err := open(names[i])
			if err != nil {
				return visit(i, nil, err)
			}
			buffer, err := readWhole(file)
			file.Close()
			defer fileBuffers.Put(buffer)
			return visit(i, buffer.Bytes(), err)
		})
	}
}

func newFolder(root string, names ...string) *tree {
	t := &tree{root: root, isFolder: true, names: names}
	t.each = eachOpened(func(name string) (io.ReadCloser, error) { return os.Open(t.path(name)) })
	return t
}

// listFolder follows links, as data sets are often put together from them, but not round in circles.
func listFolder(root string) (*tree, error) {
	t := newFolder(root)
	var list func(folder string, above []fs.FileInfo) error
	list = func(folder string, above []fs.FileInfo) error {
		info, err := os.Stat(t.path(folder))
		if err != nil || slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			return err
		}
		entries, err := os.ReadDir(t.path(folder))
		if err != nil {
			return inFile(t.path(folder), err)
		}
		for _, entry := range entries {
			name, kind := path.Join(folder, entry.Name()), entry.Type()
			if kind == fs.ModeSymlink {
				kind = 0 // a broken link is an unreadable file
				if target, err := os.Stat(t.path(name)); err == nil {
					kind = target.Mode().Type()
				}
			}
			switch {
			case isHidden(entry.Name()):
			case kind.IsDir():
				if err := list(name, append(above, info)); err != nil {
					return err
				}
			case kind.IsRegular():
				t.names = append(t.names, name)
			}
		}
		return nil
	}
	err := list("", nil)
	return t.sorted(), err
}

// memberName makes a path in an archive relative, with forward slashes.
func memberName(name string) string { return path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:] }

func listZip(in *input) (*tree, error) {
	archive, err := in.zip()
	if err != nil {
		return nil, err
	}
	t, members := &tree{root: in.path}, map[string]*zip.File{}
	for _, member := range archive.File {
		if name := memberName(member.Name); member.Mode().IsRegular() && !isHidden(name) {
			t.names, members[name] = append(t.names, name), member
		}
	}
	t.each = eachOpened(func(name string) (io.ReadCloser, error) {
		if members[name].UncompressedSize64 > maxFileInTree {
			return nil, errFileTooLarge
		}
		return members[name].Open()
	})
	return t.sorted(), nil
}

// walkTar visits the files of a tar archive in the order in which they are stored.
func walkTar(in *input, visit func(name string, header *tar.Header, content io.Reader) error) error {
	stream, err := in.open()
	if err != nil {
		return err
	}
	defer stream.Close()
	archive, unpacked := tar.NewReader(stream), 0
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, stream) // gzip verifies its checksum at the end
			return err
		}
		if err != nil {
			return err
		}
		if unpacked += int(min(header.Size, maxUnpacked)); unpacked > in.mostBytes() {
			return errTruncated
		}
		isFile := header.Typeflag == tar.TypeReg || header.Typeflag == tar.TypeLink || header.Typeflag == tar.TypeSymlink
		if name := memberName(header.Name); isFile && !isHidden(name) {
			if err := visit(name, header, archive); err != nil {
				return err
			}
		}
	}
}

func listTar(in *input) (*tree, error) {
	t := &tree{root: in.path}
	// Lists of labels are kept from this pass, since each further one unzips the whole archive again.
	const keptBytes = 1 << 27
	kept, room := map[string][]byte{}, int64(keptBytes)
	links := map[string]string{}
	err := walkTar(in, func(name string, header *tar.Header, content io.Reader) (err error) {
		t.names = append(t.names, name)
		switch {
		case header.Typeflag == tar.TypeLink:
			links[name] = memberName(header.Linkname)
		case header.Typeflag == tar.TypeSymlink:
			links[name] = memberName(path.Join(path.Dir(name), header.Linkname))
		case !isImageName(name) && header.Size <= min(room, keptBytes/8):
			room -= header.Size
			kept[name], err = io.ReadAll(content)
		}
		return err
	})
	t.each = func(names []string, visit fileVisitor) error {
		if data, ok := kept[names[0]]; ok && len(names) == 1 {
			return visit(0, data, nil)
		}
		wanted := map[string][]int{}
		for i, name := range names {
			name = cmp.Or(links[name], name)
			wanted[name] = append(wanted[name], i)
		}
		return eachInTar(in, wanted, visit)
	}
	return t.sorted(), err
}

// eachInTar unpacks the wanted files on one core and visits them, under each of their indexes, on the others.
func eachInTar(in *input, wanted map[string][]int, visit fileVisitor) error {
	visits, failed := errgroup.WithContext(context.Background())
	visits.SetLimit(runtime.GOMAXPROCS(0))
	visitAll := func(indexes []int, data []byte, readErr error) error {
		for _, i := range indexes {
			if err := visit(i, data, readErr); err != nil {
				return err
			}
		}
		return nil
	}
	err := walkTar(in, func(name string, _ *tar.Header, content io.Reader) error {
		if indexes := wanted[name]; indexes != nil {
			delete(wanted, name)
			buffer, err := readWhole(content)
			visits.Go(func() error {
				defer fileBuffers.Put(buffer)
				return visitAll(indexes, buffer.Bytes(), err)
			})
		}
		return failed.Err()
	})
	if err := cmp.Or(visits.Wait(), err); err != nil {
		return err
	}
	for _, indexes := range wanted {
		if err := visitAll(indexes, nil, errors.New("it is a link out of the archive")); err != nil {
			return err
		}
	}
	return nil
}

// singleFile returns a tree of one file, and the file's name in it.
func singleFile(path string) (*tree, string) {
	return newFolder(filepath.Dir(path), filepath.Base(path)), filepath.Base(path)
}
