package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/hyperspherediff/hsdiff/internal/network"
)

// block is a fenced block of a page.
type block struct {
	// code is preceded by empty lines, so that its line numbers are the page's.
	language, code string
	// flagsOnly is set by a comment "<!-- flags only: why -->" on the line above.
	flagsOnly bool
}

var fence = regexp.MustCompile("(?ms)^(<!-- flags only: [^\n]+ -->\n)?```(\\w*)\n(.*?)^```$")

// eachPage runs a subtest on the blocks of the README and of each page of the manual.
func eachPage(t *testing.T, test func(t *testing.T, page string, blocks []block)) {
	for _, path := range append(network.Must(filepath.Glob("../../docs/*.md")), "../../README.md") {
		text := strings.ReplaceAll(string(network.Must(os.ReadFile(path))), "\r\n", "\n")
		var blocks []block
		for _, at := range fence.FindAllStringSubmatchIndex(text, -1) {
			padding := strings.Repeat("\n", strings.Count(text[:at[6]], "\n"))
			blocks = append(blocks, block{text[at[4]:at[5]], padding + text[at[6]:at[7]], at[2] >= 0})
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			test(t, filepath.Base(path), blocks)
		})
	}
}

// TestManual runs the shell blocks of each page in order, in one folder. Of their programs only hsdiff runs, on the
// inputs of manualFiles and with tiny budgets.
func TestManual(t *testing.T) {
	files := newManualFiles(t)
	eachPage(t, func(t *testing.T, page string, blocks []block) {
		folder := t.TempDir()
		for _, b := range blocks {
			if b.language != "sh" && b.language != "" {
				continue
			}
			if b.language == "" && !strings.Contains(b.code, "hsdiff ") {
				continue // output or a formula
			}
			err := interpret(t.Context(), page, b.code, folder, files.environment, func(ctx context.Context, args []string, execute interp.ExecHandlerFunc) error {
				if err := checkFlags(args); err != nil || b.flagsOnly {
					return err
				}
				if err := files.provide(interp.HandlerCtx(ctx).Dir, args); err != nil {
					return err
				}
				return execute(ctx, append([]string{"hsdiff"}, cutDown(args)...))
			})
			if err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestHelpEndsInAnExampleThatParses(t *testing.T) {
	example := regexp.MustCompile(`(?m)^    .*hsdiff .*$`)
	root := newParser(&commandLine{}).Model.Node
	for _, command := range append(root.Leaves(true), root) {
		count, code := 0, strings.Join(example.FindAllString(command.Help+command.Detail, -1), "\n")
		err := interpret(t.Context(), command.Name, code, t.TempDir(), nil, func(_ context.Context, args []string, _ interp.ExecHandlerFunc) error {
			count++
			return checkFlags(args)
		})
		if err != nil || count == 0 {
			t.Errorf("%s has %d examples: %v", command.Name, count, err)
		}
	}
}

// interpret runs shell code, with hsdiff in place of each call of that program. It passes over other programs but
// mkdir, and writes no file for a redirection.
func interpret(ctx context.Context, name, code, folder string, environment []string, hsdiff func(context.Context, []string, interp.ExecHandlerFunc) error) error {
	script, err := syntax.NewParser().Parse(strings.NewReader(code), name)
	if err != nil {
		return err
	}
	var messages strings.Builder
	var failure error
	handler := func(execute interp.ExecHandlerFunc) interp.ExecHandlerFunc {
		return func(ctx context.Context, line []string) error {
			if last := line[len(line)-1]; line[0] == "mkdir" && filepath.IsLocal(last) {
				return os.MkdirAll(filepath.Join(folder, last), 0o700)
			}
			at := slices.IndexFunc(line, func(word string) bool { return filepath.Base(word) == "hsdiff" })
			if at < 0 || at > 0 && !slices.Contains([]string{"mpirun", "mpiexec", "srun", "time"}, line[0]) {
				return nil
			}
			messages.Reset()
			if err := hsdiff(ctx, line[at+1:], execute); err != nil {
				failure = fmt.Errorf("%s:%d: %s: %w\n%s", name, interp.HandlerCtx(ctx).Pos.Line(), strings.Join(line, " "), err, &messages)
				return failure
			}
			return nil
		}
	}
	// A builtin could load what a command printed, such as a completion script, which this shell does not know.
	skipLoading := func(_ context.Context, line []string) ([]string, error) {
		if slices.Contains([]string{"eval", "source", "."}, line[0]) {
			return []string{"true"}, nil
		}
		return line, nil
	}
	runner, err := interp.New(interp.Dir(folder), interp.Env(expand.ListEnviron(environment...)), interp.StdIO(nil, io.Discard, &messages),
		interp.ExecHandlers(handler), interp.CallHandler(skipLoading),
		interp.OpenHandler(func(context.Context, string, int, os.FileMode) (io.ReadWriteCloser, error) {
			return os.OpenFile(os.DevNull, os.O_RDWR, 0)
		}))
	if err == nil {
		err = runner.Run(ctx, script)
	}
	return cmp.Or(failure, err)
}

// checkFlags parses a command line as the manual has it.
func checkFlags(args []string) error {
	answered := false // by --help or --version
	_, err := newParser(&commandLine{}, kong.Writers(io.Discard, io.Discard), kong.Exit(func(int) { answered = true })).Parse(protectNegatives(args))
	if answered {
		return nil
	}
	return err
}

// cutDown makes a command line cheap, and fit for any machine.
func cutDown(args []string) []string {
	most := map[string]int{"--steps": 2, "-n": 24, "--per-class": 8, "--samples": 12, "--seeds": 1, "--new-classes": 3, "--batch-size": 8}
	var cheap []string
	for i := 0; i < len(args); i++ {
		flag, value := args[i], args[min(i+1, len(args)-1)]
		number, _ := strconv.Atoi(value)
		switch limit, limited := most[flag]; {
		case limited:
			cheap, i = append(cheap, flag, strconv.Itoa(min(number, limit))), i+1
		case flag == "--time", flag == "--preset", flag == "--device":
			i++
		default:
			cheap = append(cheap, flag)
		}
	}
	budget := map[string][]string{
		"train":   {"--steps=2", "--batch-size=8"},
		"compare": {"--steps=2", "--batch-size=8", "--seeds=1", "--samples=12"},
		"augment": {"--time=1s"},
		"demo":    {"--time=1s"},
	}[args[0]]
	if args[0] == "augment" && slices.Contains(args, "--model") {
		budget = nil
	}
	return append(cheap, budget...)
}
