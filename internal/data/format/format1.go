package format

import "time"

// Format 1 is released, so nothing in this file may change. Durations are in nanoseconds.

type process1 struct {
	Columns   columns1  `json:"Columns"`
	Options   options1  `json:"Options"`
	Kernel    string    `json:"Kernel"` // as the user gave it
	Learned   *learned1 `json:"Learned"`
	Solution  solution1 `json:"Solution"`
	Skipped   skipped1  `json:"Skipped"`
	Source    []int     `json:"Source,omitempty"`
	Operators [][]term1 `json:"Operators,omitempty"`
	Between   []float64 `json:"Between,omitempty"`
}

type groups1 struct {
	Columns  columns1       `json:"Columns"`
	Options  options1       `json:"Options"`
	Kernel   string         `json:"Kernel"`
	Keyless  int            `json:"Keyless"`
	Failures map[int]string `json:"Failures,omitempty"` // templates of notices
}

type columns1 struct {
	X           []string    `json:"X"`
	Y           []string    `json:"Y"`
	SD          []string    `json:"SD"`
	Var         []string    `json:"Var"`
	Corr        []string    `json:"Corr"`
	Cov         []string    `json:"Cov"`
	Covariates  []string    `json:"Covariates"`
	NoiseBy     string      `json:"NoiseBy"`
	NoiseVaries []string    `json:"NoiseVaries"`
	Intervals   []interval1 `json:"Intervals"`
	Derivative  string      `json:"Derivative"`
	By          []string    `json:"By"`
	Keep        []string    `json:"Keep"`
}

type interval1 struct {
	Input string `json:"Input"`
	From  string `json:"From"`
	To    string `json:"To"`
}

type options1 struct {
	Outputs         string    `json:"Outputs"`
	Mean            string    `json:"Mean"`
	Steps           []step1   `json:"Steps"`
	Seasons         []season1 `json:"Seasons"`
	NoiseVar        []float64 `json:"NoiseVar"`
	ErrorScale      []float64 `json:"ErrorScale"`
	LearnErrorScale bool      `json:"LearnErrorScale"`
	Robust          bool      `json:"Robust"`
	Lambda          float64   `json:"Lambda"`
	Log             bool      `json:"Log"`
	TimeUnit        int64     `json:"TimeUnit"`
	LonLat          []string  `json:"LonLat"`
	Solver          string    `json:"Solver"`
	Neighbors       int       `json:"Neighbors"`
	Inducing        int       `json:"Inducing"`
	SkipBadRows     bool      `json:"SkipBadRows"`
	StandardErrors  bool      `json:"StandardErrors"`
	Seed            uint64    `json:"Seed"`
}

type step1 struct {
	Input string    `json:"Input"`
	At    float64   `json:"At"`
	Time  time.Time `json:"Time"`
}

type season1 struct {
	Period    float64 `json:"Period"`
	Duration  int64   `json:"Duration"`
	Harmonics int     `json:"Harmonics"`
}

type learned1 struct {
	Kernel         string       `json:"Kernel"`
	Start          string       `json:"Start"`
	Unit           float64      `json:"Unit"`
	Noise          *noise1      `json:"Noise"`
	NoiseLabels    []string     `json:"NoiseLabels"`
	Meridian       float64      `json:"Meridian,omitempty"`
	Rows           int          `json:"Rows"`
	RelativeJitter float64      `json:"RelativeJitter"`
	LearnedWith    string       `json:"LearnedWith"`
	Evaluations    int          `json:"Evaluations"`
	Parameters     []parameter1 `json:"Parameters"`
	Warnings       []warning1   `json:"Warnings"`
}

type noise1 struct {
	Spec    noiseSpec1 `json:"Spec"`
	White   []float64  `json:"White"`
	Cells   []int      `json:"Cells"`
	Size    []float64  `json:"Size"`
	Scale   []float64  `json:"Scale"`
	Curve   *curve1    `json:"Curve,omitempty"`
	Average []float64  `json:"Average,omitempty"`
	Floor   []float64  `json:"Floor"`
}

type noiseSpec1 struct {
	Outputs         []string  `json:"Outputs"`
	Inputs          []string  `json:"Inputs"`
	Labels          []string  `json:"Labels"`
	Unit            float64   `json:"Unit"`
	Variance        []float64 `json:"Variance"`
	Fixed           []float64 `json:"Fixed"`
	ErrorScale      []float64 `json:"ErrorScale"`
	LearnErrorScale bool      `json:"LearnErrorScale"`
}

type curve1 struct {
	Knots        [][]float64 `json:"Knots"`
	Coefficients [][]float64 `json:"Coefficients"`
}

type parameter1 struct {
	Name  string  `json:"Name"`
	Value float64 `json:"Value"`
	SD    float64 `json:"SD"`
	Unit  string  `json:"Unit"`
	Fixed bool    `json:"Fixed"`
}

type warning1 struct {
	Code     string `json:"Code"`
	Template string `json:"Text"`
}

type solution1 struct {
	Solver      string    `json:"Solver"`
	Jitter      []float64 `json:"Jitter"`
	LogEvidence float64   `json:"LogEvidence"`
	Misfit      float64   `json:"Misfit"`
	Gram        []float64 `json:"Gram,omitempty"`
	Layout      *layout1  `json:"Layout,omitempty"`
}

type layout1 struct {
	Neighbors int        `json:"Neighbors"`
	Order     []int32    `json:"Order"` // null: it is a column
	Inducing  []int32    `json:"Inducing"`
	Parts     []*layout1 `json:"Parts"`
}

type skipped1 struct {
	Incomplete int `json:"Incomplete"`
	Unsound    int `json:"Unsound"`
}

type term1 struct {
	Weight     float64   `json:"Weight"`
	X          []float64 `json:"X"`
	To         []float64 `json:"To"`
	Derivative bool      `json:"Derivative"`
	Along      int       `json:"Along"`
}

type learner1 struct {
	Version    int         `json:"Version"` // always 1
	X          []string    `json:"X"`
	Y          []string    `json:"Y"`
	Derivative string      `json:"Derivative,omitempty"`
	Operators  [][]term1   `json:"Operators,omitempty"`
	Inputs     []input1    `json:"Inputs"`
	Summary    summary1    `json:"Summary"`
	Basis      *basis1     `json:"Basis,omitempty"`
	Points     []int64     `json:"Points,omitempty"`
	Weights    []float64   `json:"Weights,omitempty"`
	Intercepts [][]float64 `json:"Intercepts"`
	Slopes     []float64   `json:"Slopes,omitempty"`
}

type input1 struct {
	Name   string    `json:"Name"`
	Labels []string  `json:"Labels,omitempty"`
	Coded  bool      `json:"Coded,omitempty"`
	Unit   int64     `json:"Unit,omitzero"`
	Start  time.Time `json:"Start,omitzero"`
	Offset int64     `json:"Origin,omitzero"`
}

type summary1 struct {
	Rows           int        `json:"Rows"`
	SkippedRows    int        `json:"SkippedRows"`
	MissingCells   int        `json:"MissingCells"`
	Loss           string     `json:"Loss"`
	Activation     string     `json:"Activation"`
	Penalty        string     `json:"Penalty"`
	Lambda         float64    `json:"Lambda"`
	Kernel         string     `json:"Kernel"`
	Features       string     `json:"Features"`
	Layers         []int      `json:"Layers"`
	TimeUnit       int64      `json:"TimeUnit"`
	Standardized   bool       `json:"Standardized"`
	Classes        []string   `json:"Classes"`
	Outputs        []string   `json:"Outputs"`
	Intercept      []float64  `json:"Intercept"`
	Objective      float64    `json:"Objective"`
	LossSum        float64    `json:"LossSum"`
	PenaltyValue   float64    `json:"PenaltyValue"`
	Accuracy       float64    `json:"Accuracy"`
	CrossValidated bool       `json:"CrossValidated"`
	HeldOutLoss    float64    `json:"HeldOutLoss"`
	Subspace       string     `json:"Subspace"`
	Dimension      int        `json:"Dimension"`
	NonZero        int        `json:"NonZero"`
	Solver         string     `json:"Solver"`
	Iterations     int        `json:"Iterations"`
	Residual       float64    `json:"Residual"`
	Consensus      float64    `json:"Consensus"`
	Converged      bool       `json:"Converged"`
	Warnings       []warning1 `json:"Warnings"`
}

type basis1 struct {
	Monomials [][]int   `json:"Monomials"`
	Centre    []float64 `json:"Centre"`
	Scale     []float64 `json:"Scale"`
}

// choices1 has the values that each enumerated field can take.
var choices1 = map[string][]string{
	"Outputs":    {"correlated", "independent", "shared"},
	"Mean":       {"zero", "constant", "linear", "quadratic"},
	"Solver":     {"", "auto", "dense", "statespace", "vecchia"},
	"Version":    {"1"},
	"Loss":       {"squared", "hinge", "logistic", "custom"},
	"Activation": {"", "sigmoid", "tanh"},
	"Penalty":    {"l2", "l1", "l1-squared"},
	"Features":   {"", "linear", "poly", "integers"},
	"Subspace":   {"S_R", "S_proj"},
}

// rule1 is the rule of every layout.
var rule1 = Rule{
	Near: 256, NearManyDimensions: 512, ManyDimensions: 3.75, NearFullScale: 192, FullScaleNeighbors: 11, NearPerNeighbor: 4,
	Coarse: 128, HalveCoarseRows: 250000, HalveCoarseDimension: 2.5, GapRows: 12, GapGrowth: 3, NegligibleCorrelation: 1e-3,
	OutputExponent: 0.6, TileMargin: 1.5,
	WideMargin: 2.5, WideBoxes: 2048, WideNear: 16, QueryCells: 4096,
}
