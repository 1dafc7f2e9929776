package study

import (
	"fmt"
	"slices"

	"github.com/hyperspherediff/hsdiff/diffusion"
)

// The names of processes, losses, schedules and samplers that the studies tell apart.
const (
	gaussian, brownian = "gaussian", "brownian"
	mse, calibrated    = "mse", "calibrated"
	flow, ancestral    = "flow", "ancestral"
	// reverseVMF is the paper's Algorithm 2.
	reverseVMF = "vmf"
)

// The samplers' default step counts. They are spelled out so that equal arms have equal names in every study.
const flowSteps, chainSteps, brownianSteps = diffusion.FlowSteps, diffusion.ChainSteps, diffusion.BrownianSteps

// A variant is a way to train.
type variant struct{ Process, Loss, Schedule string }

var (
	// untrained has no network to speak of: it is the class Gaussian.
	untrained = variant{}
	plain     = variant{gaussian, mse, calibrated}
)

func (v variant) String() string {
	name := v.Process
	if v.Loss != mse {
		name += ", " + v.Loss + " loss"
	}
	if v.Schedule != calibrated {
		name += ", " + v.Schedule + " schedule"
	}
	return name
}

// An arm is a variant with a way to sample it, or else one of the rows that every study has.
type arm struct {
	baseline string
	variant
	sampler string
	steps   int
}

var (
	heldOutReal   = arm{baseline: "held-out real"}
	classVMF      = arm{baseline: "per-class vMF"}
	classGaussian = arm{baseline: "class Gaussian"}
)

func (v variant) by(sampler string, steps int) arm { return arm{"", v, sampler, steps} }

func (a arm) String() string {
	if a.baseline != "" {
		return a.baseline
	}
	return fmt.Sprintf("%s × %d", a.curve(), a.steps)
}

// curve names the arms that differ in their step count alone.
func (a arm) curve() string { return fmt.Sprintf("%v / %s", a.variant, a.sampler) }

// A plan lists the arms of a study, and the pairs of them that answer its questions.
type plan struct {
	title, about string
	arms         []arm
	pairs        []pair
	// byStep says that the arms form curves of quality against step count.
	byStep bool
}

type pair struct {
	question string
	a, b     arm
	// ofEase marks the pairs that say whether Gaussian samples are easier.
	ofEase bool
}

func (p *plan) add(arms ...arm) {
	for _, a := range arms {
		if !slices.Contains(p.arms, a) {
			p.arms = append(p.arms, a)
		}
	}
}

func (p *plan) ask(question string, a, b arm) {
	if a != b {
		p.add(b, a)
		p.pairs = append(p.pairs, pair{question: question, a: a, b: b})
	}
}

func newPlan(title, about string) *plan {
	return &plan{title: title, about: about, arms: []arm{heldOutReal, classVMF, classGaussian}}
}

// designs make each study's plan around the variant that it starts from.
var designs = []struct {
	name string
	plan func(base variant) *plan
}{{"noise", noisePlan}, {"losses", lossesPlan}, {"schedule", schedulePlan}, {"samplers", samplersPlan}}

// Names lists the studies.
func Names() (names []string) {
	for _, design := range designs {
		names = append(names, design.name)
	}
	return names
}

func noisePlan(base variant) *plan {
	p := newPlan("Gaussian or spherical noise", "The paper's Tables 1 and 2, and Figure 5. Both kinds of noise are sampled "+
		"by their own stochastic sampler and by the flow, which tells an effect of the noise from one of the solver.")
	ddpm, algorithm2 := plain.by(ancestral, chainSteps), base.by(reverseVMF, chainSteps)
	plainFlow, baseFlow := plain.by(flow, flowSteps), base.by(flow, flowSteps)
	p.add(ddpm, plainFlow, algorithm2, baseFlow)
	p.pairs = []pair{
		{"With the paper's samplers", ddpm, algorithm2, true},
		{"With the flow on both sides", plainFlow, baseFlow, true},
	}
	p.ask("The solver, under Gaussian noise", ddpm, plainFlow)
	p.ask("The solver, under spherical noise", algorithm2, baseFlow)
	for _, process := range []string{"hybrid", "vmf", "angular"} {
		p.ask("The "+process+" process", variant{process, base.Loss, base.Schedule}.by(flow, flowSteps), baseFlow)
	}
	p.ask("Brownian motion", variant{brownian, base.Loss, base.Schedule}.by(ancestral, brownianSteps), algorithm2)
	return p
}

func lossesPlan(base variant) *plan {
	p := newPlan("Losses", "The paper's Tables 3 to 5, which change the loss and the sampler together. "+
		"One more arm changes the sampler alone.")
	with := func(loss, sampler string) arm {
		return variant{base.Process, loss, base.Schedule}.by(sampler, chainSteps)
	}
	p.ask("The angular sampler alone", with(mse, "angular"), with(mse, reverseVMF))
	for _, loss := range []string{"cosine", "geodesic"} {
		p.ask("The "+loss+" loss, as in the paper", with(loss, "angular"), with(mse, reverseVMF))
		p.ask("The "+loss+" loss alone", with(loss, "angular"), with(mse, "angular"))
	}
	return p
}

func schedulePlan(base variant) *plan {
	p := newPlan("Schedules of κ", "The paper's Table 6, which keeps κ constant, and its printed rule κ = cot θ.")
	with := func(schedule string) arm {
		return variant{base.Process, base.Loss, schedule}.by(reverseVMF, chainSteps)
	}
	p.ask("A constant κ", with("constant"), with(calibrated))
	p.ask("The printed rule", with("cot"), with(calibrated))
	return p
}

func samplersPlan(base variant) *plan {
	p := newPlan("Samplers and step counts", "Quality against the number of steps. A step is one call of the network.")
	p.byStep = true
	for _, v := range []variant{base, plain} {
		for _, steps := range []int{4, 8, flowSteps, 32} {
			p.add(v.by(flow, steps))
		}
		reference, chains := v.by(flow, flowSteps), []string{reverseVMF, "angular", "cone"}
		if v == plain {
			chains = []string{ancestral}
		}
		p.ask(fmt.Sprintf("Half the flow's steps, %s", v.Process), v.by(flow, flowSteps/2), reference)
		p.ask(fmt.Sprintf("Twice the flow's steps, %s", v.Process), v.by(flow, 2*flowSteps), reference)
		for _, sampler := range chains {
			p.add(v.by(sampler, 8), v.by(sampler, 32))
			p.ask("The "+sampler+" sampler", v.by(sampler, chainSteps), reference)
		}
	}
	return p
}
