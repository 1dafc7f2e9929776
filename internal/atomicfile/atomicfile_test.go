package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

func write(path, text string, failure error) error {
	return Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, failure)
	})
}

// wantOnly checks that path holds the text, and that nothing else is in its folder.
func wantOnly(t *testing.T, path, text string) {
	t.Helper()
	got, _ := os.ReadFile(path)
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
	if string(got) != text || !slices.Equal(files, []string{path}) {
		t.Errorf("the file holds %q, want %q; its folder holds %q", got, text, files)
	}
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	path, full := filepath.Join(t.TempDir(), "model"), errors.New("disk full")
	if err := write(path, "old", nil); err != nil {
		t.Fatal(err)
	}
	if err := write(path, "new", full); !errors.Is(err, full) {
		t.Errorf("got %v, want %v", err, full)
	}
	wantOnly(t, path, "old")
}

func TestLeftoversOfAKilledRunAreCleared(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{".model.partial", ".model.partial.lock"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte("half of a long file"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(folder, "model")
	if err := write(path, "new", nil); err != nil {
		t.Fatal(err)
	}
	wantOnly(t, path, "new")
}

func TestOneWriterAtATime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	first, err := Create(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := write(path, "second", nil); !errors.Is(err, badinput.Err) {
		t.Errorf("a second writer got %v", err)
	}
	if _, err := first.WriteString("first"); errors.Join(err, first.Commit()) != nil {
		t.Fatal("the first writer was disturbed")
	}
	wantOnly(t, path, "first")

	next, err := Create(path)
	if err != nil {
		t.Fatal(err)
	}
	first.Abort()
	if err := next.Commit(); err != nil {
		t.Errorf("a late Abort disturbed the next writer: %v", err)
	}
}

func TestUnwritablePlacesAreBadInput(t *testing.T) {
	folder := t.TempDir()
	for _, path := range []string{folder, filepath.Join(folder, "missing", "model")} {
		if _, err := Create(path); !errors.Is(err, badinput.Err) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
