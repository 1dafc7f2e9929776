// Package atomicfile writes files and folders that appear whole or not at all.
//
// Work in progress lies beside its target under one fixed hidden name, guarded by a lock that dies with its
// process. So two processes cannot write one target, and the next write clears what a killed one left.
package atomicfile

import (
	"bufio"
	"errors"
	"io"
	"os"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// CheckNew refuses a path that exists, unless force is set.
func CheckNew(path string, force bool) error {
	if _, err := os.Lstat(path); err == nil && !force {
		return badinput.Errorf("%s exists already: give another name, or --force to replace it", path)
	}
	return nil
}

// File is a temporary file that takes its target's place on Commit.
type File struct {
	*os.File
	claim *claim
}

// Create starts a file that will replace path. An unwritable place is reported as bad input.
func Create(path string) (*File, error) {
	old, statErr := os.Stat(path)
	if statErr == nil && !old.Mode().IsRegular() {
		return nil, badinput.Errorf("cannot write %s: it is a folder or a device; give a file's name", path)
	}
	c, err := newClaim(path)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(c.partial, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		c.release()
		return nil, unwritable(path, err)
	}
	if statErr == nil {
		_ = file.Chmod(old.Mode().Perm()) // a private file stays private, where the file system has modes
	}
	return &File{File: file, claim: c}, nil
}

// CreateNew is Create for a path that passes CheckNew.
func CreateNew(path string, force bool) (*File, error) {
	if err := CheckNew(path, force); err != nil {
		return nil, err
	}
	return Create(path)
}

// Commit flushes the file to disk and renames it over its target.
func (f *File) Commit() error {
	defer f.claim.release()
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	return f.claim.rename()
}

// Abort discards the file. After Commit it does nothing.
func (f *File) Abort() {
	f.Close()
	f.claim.release()
}

// Write replaces path with what fill writes, or leaves it as it was if anything fails.
func Write(path string, fill func(io.Writer) error) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Abort()
	buffered := bufio.NewWriterSize(f, 1<<16)
	if err := fill(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return f.Commit()
}

// Folder is a temporary folder that takes its target's place on Commit.
type Folder struct{ claim *claim }

// CreateFolder starts a folder that will replace path.
func CreateFolder(path string) (*Folder, error) {
	c, err := newClaim(path)
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(c.partial, 0o777); err != nil {
		c.release()
		return nil, unwritable(path, err)
	}
	return &Folder{c}, nil
}

// Name returns the path of the folder to fill.
func (f *Folder) Name() string { return f.claim.partial }

// Commit renames the folder to its target, and deletes whatever was there.
func (f *Folder) Commit() error {
	c := f.claim
	defer c.release()
	// No system renames over a full folder, so the old one steps aside first.
	old := c.partial + ".old"
	if err := os.RemoveAll(old); err != nil {
		return err
	}
	if err := os.Rename(c.target, old); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := c.rename(); err != nil {
		_ = os.Rename(old, c.target) // fails only if there was no old folder
		return err
	}
	return os.RemoveAll(old)
}

// Abort discards the folder. After Commit it does nothing.
func (f *Folder) Abort() { f.claim.release() }
