package format

import (
	"strconv"
	"strings"
)

// Format 2 is frozen, so what these structs store may not change. Each embeds the part of format 1
// that it extends, and its own field hides one of the same name, as in Solution. Where what a format 1
// model does is not a field's zero value, upgrade sets it.

// Process is all of a Gaussian process that is not a column.
type Process struct {
	process1
	Origin   `json:"-"`
	Columns  Columns  `json:"Columns"`
	Options  Options  `json:"Options"`
	Learned  *Learned `json:"Learned"`
	Solution Solution `json:"Solution"`
	labelRules
	// Standins says that the last columns are the value and the variance of each output's Gaussian stand-ins.
	Standins bool `json:"Standins,omitempty"`
}

// Groups is what groups have in common. Each member is a Process of its own.
type Groups struct {
	groups1
	Origin  `json:"-"`
	Columns Columns `json:"Columns"`
	Options Options `json:"Options"`
	labelRules
}

// Learner is all of a model of package representer that is not a column.
type Learner struct {
	learner1
	Origin `json:"-"`
	labelRules
	Expressions []Expression `json:"Expressions,omitempty"`
	TimeZone    string       `json:"TimeZone,omitempty"`
}

type labelRules struct {
	// LabelRules2 is false for the rules of format 1, under which a query's label must have the model's very
	// text, and the polynomial trend has a slope along every input of numbers.
	LabelRules2 bool `json:"LabelRules2,omitempty"`
}

// Columns names columns by their part in the model.
type Columns struct {
	columns1
	Exposure    string       `json:"Exposure,omitempty"`
	Trials      string       `json:"Trials,omitempty"`
	Censored    string       `json:"Censored,omitempty"`
	Expressions []Expression `json:"Expressions,omitempty"`
	TimeZone    string       `json:"TimeZone,omitempty"`
}

// Expression makes a column from others.
type Expression struct {
	Name string `json:"Name"`
	Text string `json:"Text"`
	Zone string `json:"Zone,omitempty"`
}

// Options are those of a fit, with defaults filled in.
type Options struct {
	options1
	Increasing []string `json:"Increasing,omitempty"`
	Decreasing []string `json:"Decreasing,omitempty"`
	Likelihood []string `json:"Likelihood,omitempty"`
}

// Learned is what a fit found out.
type Learned struct {
	learned1
	Likelihoods []string    `json:"Likelihoods,omitempty"`
	Classes     [][]string  `json:"Classes,omitempty"`
	Uncertainty Uncertainty `json:"Uncertainty,omitzero"`
}

// Uncertainty has the other values of the parameters that bands are averaged over.
type Uncertainty struct {
	Members []Member `json:"Members"`
	Mixed   bool     `json:"Mixed"`
	Scaled  bool     `json:"Scaled"`
}

// Member is one of those.
type Member struct {
	Kernel    string      `json:"Kernel"`
	Noise     NoiseLevels `json:"Noise"`
	LogWeight float64     `json:"LogWeight"`
}

// NoiseLevels are the parts of the noise that differ between members.
type NoiseLevels struct {
	White        []float64   `json:"White"`
	Scale        []float64   `json:"Scale"`
	Floor        []float64   `json:"Floor"`
	Coefficients [][]float64 `json:"Coefficients,omitempty"`
	Average      []float64   `json:"Average,omitempty"`
}

// Solution is what conditioning settled.
type Solution struct {
	solution1
	Layout   *Layout  `json:"Layout,omitempty"`
	Accuracy Accuracy `json:"Accuracy,omitzero"`
}

// Accuracy is an approximate solver's measure of its own error. It is only reported.
type Accuracy struct {
	Mean float64 `json:"Mean"`
	SD   float64 `json:"SD"`
}

// Layout has the choices behind an approximation, or those of each of its parts.
type Layout struct {
	layout1
	Parts      []*Layout `json:"Parts"`
	Rule       Rule      `json:"Rule,omitzero"`
	Appended   int       `json:"Appended,omitempty"`
	Correction []float64 `json:"Correction,omitempty"`
}

// Rule has the constants that choose a query's rows. solver.Rule explains them.
type Rule struct {
	Near                  int     `json:"Near"`
	NearManyDimensions    int     `json:"NearManyDimensions"`
	ManyDimensions        float64 `json:"ManyDimensions"`
	NearFullScale         int     `json:"NearFullScale"`
	FullScaleNeighbors    int     `json:"FullScaleNeighbors"`
	NearPerNeighbor       int     `json:"NearPerNeighbor"`
	Coarse                int     `json:"Coarse"`
	HalveCoarseRows       int     `json:"HalveCoarseRows"`
	HalveCoarseDimension  float64 `json:"HalveCoarseDimension"`
	GapRows               float64 `json:"GapRows"`
	GapGrowth             float64 `json:"GapGrowth"`
	NegligibleCorrelation float64 `json:"NegligibleCorrelation"`
	OutputExponent        float64 `json:"OutputExponent"`
	TileMargin            float64 `json:"TileMargin"`
	WideMargin            float64 `json:"WideMargin"`
	WideBoxes             int     `json:"WideBoxes"`
	WideNear              int     `json:"WideNear"`
	QueryCells            int     `json:"QueryCells"`
	BlockRows             int     `json:"BlockRows,omitempty"`
	RoundMetric           bool    `json:"RoundMetric,omitempty"`
	SummandShare          float64 `json:"SummandShare,omitempty"`
	Carried               int     `json:"Carried,omitempty"`
	PoolInertia           float64 `json:"PoolInertia,omitempty"`
}

// choices2 has the values that enumerated fields can take besides those of format 1.
var choices2 = map[string][]string{"Solver": {"basis", "basis-vecchia", "grouped", "grouped-coarse"}}

func (*Process) inFormat1() any { return new(process1) }
func (*Groups) inFormat1() any  { return new(groups1) }
func (*Learner) inFormat1() any { return new(learner1) }

func (p *Process) upgrade() { p.Solution.Layout.upgrade() }
func (*Groups) upgrade()    {}
func (*Learner) upgrade()   {}

func (l *Layout) upgrade() {
	if l == nil {
		return
	}
	if len(l.Parts) == 0 {
		l.Rule = rule1
	}
	for _, part := range l.Parts {
		part.upgrade()
	}
}

func (p *Process) terms() ([]*string, []choice) {
	kernels, choices := []*string{&p.Kernel}, append(p.Options.choices(), choice{"Solver", p.Solution.Solver})
	if l := p.Learned; l != nil {
		for k := range l.Uncertainty.Members {
			kernels = append(kernels, &l.Uncertainty.Members[k].Kernel)
		}
		return append(kernels, &l.Kernel, &l.Start), append(choices, choice{"Solver", l.LearnedWith})
	}
	return kernels, choices
}

func (g *Groups) terms() ([]*string, []choice) { return []*string{&g.Kernel}, g.Options.choices() }

func (o Options) choices() []choice {
	return []choice{{"Outputs", o.Outputs}, {"Mean", o.Mean}, {"Solver", o.Solver}}
}

func (l *Learner) terms() ([]*string, []choice) {
	s := &l.Summary
	features, _, _ := strings.Cut(s.Features, ":")
	return []*string{&s.Kernel}, []choice{
		{"Version", strconv.Itoa(l.Version)}, {"Loss", s.Loss}, {"Activation", s.Activation},
		{"Penalty", s.Penalty}, {"Features", features}, {"Subspace", s.Subspace},
	}
}
