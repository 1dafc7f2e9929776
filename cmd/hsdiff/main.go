// Command hsdiff trains hyperspherical diffusion models, and draws and judges their samples.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
)

// The exit statuses.
const (
	exitFailure     = 1
	exitBadInput    = 2
	exitInterrupted = 130
)

const description = `Learn labelled embeddings, small images or points on the globe, and make new samples of each class.

Example:

    hsdiff train faces.npz -o model.safetensors
    hsdiff sample model.safetensors -o new.npz --per-class 20`

type commandLine struct {
	globalFlags

	Demo        demoCommand        `cmd:"" help:"Train on built-in images of clothes, and show the samples."`
	Inspect     inspectCommand     `cmd:"" help:"Say how a data set or a model is understood."`
	Train       trainCommand       `cmd:"" help:"Train a model."`
	Sample      sampleCommand      `cmd:"" help:"Draw new samples from a model."`
	Eval        evalCommand        `cmd:"" help:"Score samples against real data, and give a verdict."`
	Embed       embedCommand       `cmd:"" help:"Turn images into unit vectors."`
	Compare     compareCommand     `cmd:"" help:"Rerun the studies of the paper on your data."`
	Augment     augmentCommand     `cmd:"" help:"Add synthetic rows to labelled data, to balance or enlarge its classes."`
	Interpolate interpolateCommand `cmd:"" help:"Make the images or vectors that lie between two real ones."`
	Score       scoreCommand       `cmd:"" help:"Give each row its log density, to find outliers and wrong labels."`
	Merge       mergeCommand       `cmd:"" help:"Join the shards that several machines sampled."`

	Completion completionCommand `cmd:"" help:"Print the script that makes a shell complete commands and flags."`
	Complete   completeCommand   `cmd:"" hidden:""`
}

type globalFlags struct {
	Device  string `enum:"auto,cpu,cuda" default:"auto" help:"Where the networks run: cpu, cuda, or auto for a GPU if one passes a check."`
	Threads int    `placeholder:"N" help:"Use at most this many cores. The default is all."`
	Quiet   bool   `short:"q" help:"Print no progress and no messages, only results and errors."`

	Version kong.VersionFlag `help:"Print the version."`
}

// job is what every command is given.
type job struct {
	ctx     context.Context
	started time.Time
	cluster hsdiff.Cluster
	*console
}

func main() {
	// Data sets are large and hold no pointers: collecting often is cheap, and keeps memory near their size.
	debug.SetGCPercent(25)
	os.Exit(report(run(os.Args[1:])))
}

func run(args []string) error {
	started := time.Now()
	var line commandLine
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == "help" || args[0] == "version":
		args = append(args[1:], "--"+args[0])
	}
	command, err := newParser(&line).Parse(protectNegatives(args))
	if err != nil {
		return badinput.Errorf("%w; see --help", err)
	}
	if line.Threads < 0 {
		return badinput.Errorf("--threads %d is out of range: give 1 or more", line.Threads)
	}
	if line.Threads > 0 {
		runtime.GOMAXPROCS(min(line.Threads, runtime.GOMAXPROCS(0)))
	}
	// The first signal lets the command save its work; a second one ends it at once.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	j := job{ctx: ctx, started: started, console: newConsole(line.Quiet)}
	defer j.endProgress()
	return j.runInPlace(command, line)
}

func newParser(line *commandLine, options ...kong.Option) *kong.Kong {
	return kong.Must(line, append(options, kong.Name("hsdiff"), kong.Description(description),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}), kong.Vars{"version": version()})...)
}

// release is set by make dist. Other builds have the version that Go gives them.
var release string

func version() string {
	name := release
	if build, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = build.Main.Version
	}
	return fmt.Sprintf("hsdiff %s, model format %d", name, hsdiff.FormatVersion)
}

// report prints an error and returns the exit status for it.
func report(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "hsdiff: interrupted")
		return exitInterrupted
	}
	fmt.Fprintln(os.Stderr, "hsdiff:", err)
	if errors.Is(err, hsdiff.ErrInput) {
		return exitBadInput
	}
	return exitFailure
}
