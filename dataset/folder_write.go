package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hyperspherediff/hsdiff/internal/atomicfile"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// extrasFile holds the extra columns of a folder. It is a CSV file whose first column is extrasKey.
const extrasFile, extrasKey = "extras.csv", "hsdiff_file"

// folderSink writes each image as CLASS/ROW.png.
type folderSink struct {
	output
	folder *atomicfile.Folder
	// subfolders holds each class's folder name, and made says which exist.
	subfolders []string
	made       []bool
	next       int
	extras     outputFile
	// prefix starts the name of each image.
	prefix string
}

func createFolder(out output) (sink, error) {
	s := &folderSink{output: out, subfolders: []string{""}}
	var err error
	if len(out.Classes) > 0 {
		if s.subfolders, err = folderNames(out.Classes); err != nil {
			return nil, badinput.Errorf("cannot write %s: %w", out.path, err)
		}
	}
	s.made = make([]bool, len(s.subfolders))
	if err := s.checkReplaceable(); err != nil {
		return nil, err
	}
	s.folder, err = atomicfile.CreateFolder(out.path)
	return s, err
}

// checkReplaceable passes if there is nothing at the path to lose or, with force, only our own earlier output.
func (s *folderSink) checkReplaceable() error {
	target, err := os.Stat(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if current, err := os.Stat("."); err == nil && os.SameFile(target, current) {
		return badinput.Errorf("cannot write the current folder; give a new one, such as -o samples")
	}
	entries, err := os.ReadDir(s.path)
	if err != nil {
		return badinput.Errorf("cannot write the folder %s: %w; give another name", s.path, explain(err))
	}
	if len(entries) == 0 {
		return nil
	}
	folder, copies := os.DirFS(s.path), listedCopies(s.path)
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() && (!entry.Type().IsRegular() || !copies[name] && !isOwnFile(folder, name)) {
			return badinput.Errorf("%s holds %s, which hsdiff did not write, so not even --force replaces it; give a new folder", s.path, quote(name))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return atomicfile.CheckNew(s.path, s.force)
}

// isOwnFile recognises what a folderSink wrote, and what file browsers leave behind on looking at it.
func isOwnFile(folder fs.FS, name string) bool {
	if slices.Contains([]string{".DS_Store", "Thumbs.db", "desktop.ini"}, path.Base(name)) {
		return true
	}
	file, err := folder.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, int64(pngHeaderLength+len(ownMark))))
	if name == extrasFile {
		return isOwnList(head)
	}
	return isOwnPNG(head) && isRowName(name)
}

func isOwnList(head []byte) bool { return bytes.HasPrefix(head, []byte(extrasKey+",")) }

// isRowName recognises CLASS/ROW.png, CLASS/synthetic-ROW.png and ROW.png.
func isRowName(name string) bool {
	digits, isPNG := strings.CutSuffix(strings.TrimPrefix(path.Base(name), syntheticPrefix), ".png")
	return isPNG && strings.Trim(digits, "0123456789") == "" && strings.Count(name, "/") <= 1
}

func (s *folderSink) fileName(batch *Dataset, row int) string {
	digits := max(5, len(strconv.Itoa(s.rows-1)))
	return path.Join(s.subfolders[batch.Class(row)], fmt.Sprintf("%s%0*d.png", s.prefix, digits, s.next+row))
}

func (s *folderSink) write(batch *Dataset) error {
	for row := range batch.Len() {
		if class := batch.Class(row); !s.made[class] {
			s.made[class] = true
			if err := os.MkdirAll(filepath.Join(s.folder.Name(), s.subfolders[class]), 0o777); err != nil {
				return err
			}
		}
	}
	err := parallel(batch.Len(), func(row int) error {
		encoded, err := encodePNG(batch, row)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(s.folder.Name(), s.fileName(batch, row)), encoded, 0o666)
	})
	if err == nil && len(batch.Extras) > 0 {
		err = s.writeExtras(batch, func(row int) string { return s.fileName(batch, row) })
	}
	s.next += batch.Len()
	return err
}

func (s *folderSink) writeExtras(batch *Dataset, fileName func(row int) string) (err error) {
	var line []byte
	if s.extras.file == nil {
		if s.extras, err = createOutputFile(filepath.Join(s.folder.Name(), extrasFile), false); err != nil {
			return err
		}
		line = []byte(extrasKey)
		for _, e := range batch.Extras {
			line = append(line, ","+CSVCell(e.Name)...)
		}
		line = append(line, '\n')
	}
	for row := range batch.Len() {
		line = append(line, CSVCell(fileName(row))...)
		for _, e := range batch.Extras {
			line = e.appendText(append(line, ','), row)
		}
		line = append(line, '\n')
	}
	_, err = s.extras.Write(line)
	return err
}

func (s *folderSink) commit() error {
	if s.extras.file != nil {
		if err := s.extras.commit(); err != nil {
			return err
		}
	}
	// Someone may have put files there while we worked.
	if err := s.checkReplaceable(); err != nil {
		return err
	}
	return s.folder.Commit()
}

func (s *folderSink) abort() {
	if s.extras.file != nil {
		s.extras.abort()
	}
	s.folder.Abort()
}
