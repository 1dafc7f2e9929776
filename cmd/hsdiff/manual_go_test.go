package main

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/hyperspherediff/hsdiff/internal/network"
)

// snippetFrame makes a file of a block of statements. It declares the packages and variables that pages take for granted.
const snippetFrame = `package snippet

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"time"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/cone"
	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/diffusion"
	"github.com/hyperspherediff/hsdiff/metrics"
	"github.com/hyperspherediff/hsdiff/sphere"
	"github.com/hyperspherediff/hsdiff/study"
	"github.com/hyperspherediff/hsdiff/vmf"
)

var (
	ctx           context.Context
	err           error
	data, samples *dataset.Dataset
	model         *hsdiff.Model

	mean, x        []float64
	table, row     []float32
	labels         []int32
	class, classes int
)

func _() error {
//line %s:1
%s
	return nil
}`

func TestManualsGoCompiles(t *testing.T) {
	listing, err := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}}={{.Export}}", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		exports[path] = file
	}
	eachPage(t, func(t *testing.T, page string, blocks []block) {
		positions := token.NewFileSet()
		config := types.Config{
			Importer: importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) }),
			Error: func(err error) {
				if !strings.Contains(err.Error(), "and not used") { // a snippet stops before it uses its results
					t.Error(err)
				}
			},
		}
		for _, b := range blocks {
			if b.language == "go" {
				file := network.Must(parser.ParseFile(positions, "frame.go", fmt.Sprintf(snippetFrame, page, b.code), 0))
				_, _ = config.Check("snippet", positions, []*ast.File{file}, nil) // Error is told of each
			}
		}
	})
}
