package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	barInterval  = 100 * time.Millisecond
	lineInterval = 5 * time.Second
	barUnits     = 1000
	// barMargin is the columns that the percentage and the narrowest bar take.
	barMargin = 13
)

// console writes messages and progress to standard error: a bar on a terminal, and plain lines otherwise.
type console struct {
	out      io.Writer
	terminal bool
	task     *task
}

// task is the work whose progress is being shown.
type task struct {
	name         string
	began, shown time.Time
	firstCount   int
	firstDone    float64
	bar          *progressbar.ProgressBar
}

func newConsole(quiet bool) *console {
	if quiet {
		return &console{out: io.Discard}
	}
	return &console{out: os.Stderr, terminal: term.IsTerminal(int(os.Stderr.Fd()))}
}

// say prints one line.
func (c *console) say(format string, args ...any) {
	c.endProgress()
	fmt.Fprintf(c.out, format+"\n", args...)
}

// progress shows that the named task has reached a count of units, which is the given share of its work.
// The detail may be empty.
func (c *console) progress(name string, count int, units string, done float64, detail string) {
	now := time.Now()
	if c.task == nil || c.task.name != name {
		c.endProgress()
		c.task = &task{name: name, began: now, shown: now, firstCount: count, firstDone: done}
	}
	t, interval := c.task, lineInterval
	if c.terminal {
		interval = barInterval
	} else if t.shown.Equal(t.began) {
		interval = time.Second
	}
	if now.Sub(t.shown) < interval || done <= t.firstDone {
		return
	}
	t.shown = now
	elapsed := now.Sub(t.began).Seconds()
	left := time.Duration(elapsed * (1 - done) / (done - t.firstDone) * float64(time.Second)).Round(time.Second)
	text := fmt.Sprintf("%s: %d %s, %.1f/s, %v left", name, count, units, float64(count-t.firstCount)/elapsed, left)
	if detail != "" {
		text += ", " + detail
	}
	if !c.terminal {
		fmt.Fprintf(c.out, "%3.0f%% %s\n", 100*done, text)
		return
	}
	if t.bar == nil {
		t.bar = progressbar.NewOptions(barUnits, progressbar.OptionSetWriter(c.out), progressbar.OptionSetWidth(12),
			progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	if columns, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && columns > barMargin {
		text = text[:min(len(text), columns-barMargin)] // a line that wraps cannot be redrawn
	}
	t.bar.Describe(text)
	_ = t.bar.Set(min(int(done*barUnits), barUnits-1)) // a failed write to standard error has nowhere to be reported
}

// stageProgress shows the progress of a task with a known total.
func (c *console) stageProgress(name, units string, done, total int) {
	c.progress(name, done, units, float64(done)/float64(total), "")
}

// counter is stageProgress for one task.
func (c *console) counter(name, units string) func(done, total int) {
	return func(done, total int) { c.stageProgress(name, units, done, total) }
}

// percentage is counter for a task that knows only the share done.
func (c *console) percentage(name string) func(done float64) {
	return func(done float64) { c.progress(name, int(100*done), "percent", done, "") }
}

func (c *console) endProgress() {
	if c.task != nil && c.task.bar != nil {
		_ = c.task.bar.Clear()
	}
	c.task = nil
}
