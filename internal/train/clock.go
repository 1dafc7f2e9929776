package train

import "time"

// clock spreads what is left of the schedule over what is left of the budget.
type clock struct {
	run Run // as it stood when this call began
	// started is when the budget's time began to count for this call, and began is when its first step did.
	started, began time.Time
	firstStep      int
	stepTime       time.Duration
}

// begin starts a run, or takes up the unfinished one. Given its old budget, that run uses what it had left;
// given another, it spends the new one on the rest of its schedule.
func (l *loop) begin() *clock {
	if l.Run == nil {
		l.Run = &Run{Start: l.Step}
	}
	if l.Run.Budget != l.Budget {
		l.Run.Budget, l.Run.Spent = l.Budget, 0
		l.Run.FromDone, l.Run.FromStep = l.Run.Done, l.Step
	}
	return &clock{run: *l.Run, started: l.Started, began: time.Now(), firstStep: l.Step}
}

func (c *clock) spent() time.Duration { return c.run.Spent + time.Since(c.started) }

// left returns the time left for steps, after the given reserve for the end of the run.
func (c *clock) left(reserve time.Duration) time.Duration {
	return c.run.Budget.Time - c.spent() - reserve
}

func (c *clock) finished(step int, reserve time.Duration) bool {
	budget := c.run.Budget
	if budget.Steps > 0 && (step >= budget.Steps || budget.Time == 0) {
		return step >= budget.Steps
	}
	return c.left(reserve) <= c.stepTime
}

// progress returns the share done of the whole schedule, and of this call's part of it.
func (c *clock) progress(step int, reserve time.Duration) (schedule, call float64) {
	run := c.run
	if steps := run.Budget.Steps; steps > 0 {
		share := float64(step-run.FromStep) / float64(steps-run.FromStep)
		schedule, call = run.FromDone+(1-run.FromDone)*share, float64(step-c.firstStep)/float64(steps-c.firstStep)
	}
	if run.Budget.Time > 0 {
		used := time.Since(c.began)
		share := float64(used) / float64(used+max(c.left(reserve), 1))
		schedule, call = max(schedule, run.Done+(1-run.Done)*share), max(call, share)
	}
	return schedule, call
}
