package study

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/internal/atomicfile"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
)

// What a folder holds, beside each study's results.
const (
	manifestFile = "study-settings.json"
	modelsFolder = "models"
	scoresFolder = "scores"
)

// A manifest is what all the runs of a folder have in common.
type manifest struct {
	Data  string            `json:"data"`
	Hash  string            `json:"data_hash"`
	Flags map[string]string `json:"flags"`
	// Probe is the first image's features, by which a given extractor is known under any name.
	Probe []float64 `json:"extractor_probe,omitempty"`
}

func (l *lab) manifest() (manifest, error) {
	hash := sha256.New()
	for _, values := range []any{rowset.Sums(l.data), l.data.Labels} {
		_ = binary.Write(hash, binary.LittleEndian, values) // a hash takes any slice of integers
	}
	fmt.Fprintf(hash, "%q", l.data.Classes)
	m := manifest{Data: l.data.Summary(), Hash: fmt.Sprintf("%x", hash.Sum(nil)), Flags: map[string]string{}}

	t := l.Train
	for flag, value := range map[string]any{
		"--time": t.Time, "--steps": t.Steps, "--preset": t.Preset, "--batch-size": t.BatchSize, "--learning-rate": t.LearningRate,
		"--process": t.Process, "--loss": t.Loss, "--schedule": t.Schedule, "--condition": t.Condition,
	} {
		if text := fmt.Sprint(value); text != "" && text != "0" && text != "0s" {
			m.Flags[flag] = text
		}
	}
	m.Flags["--seed"] = fmt.Sprint(t.Seed)
	if l.Extractor != nil {
		features, err := l.Extractor.Embed(l.ctx, l.data.Select([]int{0}), hsdiff.EmbedOptions{Raw: true})
		if err != nil {
			return m, err
		}
		for _, value := range features.Vectors {
			m.Probe = append(m.Probe, float64(value))
		}
	}
	return m, nil
}

// differences says how the manifest of a folder differs from the present one.
func (m manifest) differences(now manifest) (found []string) {
	if m.Data != now.Data {
		found = append(found, fmt.Sprintf("other data (%s, and now %s)", m.Data, now.Data))
	} else if m.Hash != now.Hash {
		found = append(found, "other data (its values, its labels or their order differ)")
	}
	for flag, was := range m.Flags {
		if is, given := now.Flags[flag]; !given {
			found = append(found, flag+" "+was)
		} else if is != was {
			found = append(found, fmt.Sprintf("%s %s, not %s", flag, was, is))
		}
	}
	for flag := range now.Flags {
		if _, given := m.Flags[flag]; !given {
			found = append(found, "no "+flag)
		}
	}
	const rounding = 1e-3 // features differ a little between processors
	if len(m.Probe) != len(now.Probe) || floats.Distance(m.Probe, now.Probe, 2) > rounding*floats.Norm(m.Probe, 2) {
		found = append(found, "another extractor")
	}
	slices.Sort(found)
	return found
}

// checkFolder refuses a place that holds anything but studies.
func checkFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return badinput.Errorf("cannot keep a study in %s: %w; name a new or empty folder", folder, err)
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") })
	if len(entries) > 0 && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == manifestFile }) {
		return badinput.Errorf("%s holds files, such as %s, and no study: name a new or empty folder", folder, entries[0].Name())
	}
	return nil
}

func (l *lab) path(parts ...string) string { return filepath.Join(l.Folder, filepath.Join(parts...)) }

// openFolder keeps other runs out of the folder, and makes sure that what it holds belongs with these settings.
func (l *lab) openFolder() (unlock func(), err error) {
	now, err := l.manifest()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(l.Folder, 0o777); err != nil {
		return nil, badinput.Errorf("cannot make the folder %s: %w", l.Folder, err)
	}
	lock, err := atomicfile.Create(l.path("study"))
	if err != nil {
		return nil, err
	}
	if err := l.adopt(now); err != nil {
		lock.Abort()
		return nil, err
	}
	return lock.Abort, nil
}

func (l *lab) adopt(now manifest) error {
	if l.Force {
		if err := l.clear(); err != nil {
			return err
		}
	}
	var was manifest
	found, err := readJSON(l.path(manifestFile), &was)
	if err != nil {
		return err
	}
	if !found {
		if err := writeJSON(l.path(manifestFile), now); err != nil {
			return err
		}
	} else if differences := was.differences(now); differences != nil {
		return badinput.Errorf("%s was made with %s. Give what it was made with, name another folder, or give --force to discard its studies",
			l.Folder, strings.Join(differences, "; "))
	}
	return errors.Join(os.MkdirAll(l.path(modelsFolder), 0o777), os.MkdirAll(l.path(scoresFolder), 0o777))
}

// clear removes what studies wrote. The manifest goes last, so that nothing is ever left without it.
func (l *lab) clear() error {
	owned := []string{modelsFolder, scoresFolder}
	for _, name := range Names() {
		owned = append(owned, name+".json", name+".html")
	}
	for _, name := range append(owned, manifestFile) {
		if err := os.RemoveAll(l.path(name)); err != nil {
			return err
		}
	}
	return nil
}

func (l *lab) saveResult(result *Result) error {
	return errors.Join(writeJSON(l.path(result.Study+".json"), result), atomicfile.Write(l.path(result.Study+".html"), result.WriteReport))
}

func readJSON(path string, value any) (found bool, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil {
		err = json.Unmarshal(text, value)
	}
	if err != nil {
		return false, badinput.Errorf("cannot read %s: %w; delete it if it is a score, or give --force to start afresh", path, err)
	}
	return true, nil
}

func writeJSON(path string, value any) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}
