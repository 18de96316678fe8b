package gp

import (
	"context"
	"math"

	"github.com/gpfit/gpfit/internal/inference/kriging"
)

// trendComponent names the trend among an output's components.
const trendComponent = "trend"

// componentNames lists the parts of output o, and the summand of each; the trend's is -1.
func (p *Posterior) componentNames(o int) (names []string, summands []int) {
	if len(p.terms) > 0 {
		names, summands = []string{trendComponent}, []int{-1}
	}
	for c, summand := range p.model.Summands() {
		if !p.model.Decoupled() || !p.model.Output(o).Summands()[c].Idle() {
			names, summands = append(names, summand.Name), append(summands, c)
		}
	}
	return names, summands
}

// addComponents adds the trend and each summand, whose means add up to the whole.
func (p *Posterior) addComponents(ctx context.Context, bands *Bands, f kriging.Query) error {
	q, rows := p.data.Q, f.Sites.Len()
	known := map[int]*kriging.Moments{}
	for o := range bands.Outputs {
		names, summands := p.componentNames(o)
		for k, c := range summands {
			if known[c] == nil && rows > 0 {
				var err error
				if known[c], err = p.component(ctx, f, c); err != nil {
					return err
				}
			}
			part := Component{Name: names[k], Mean: make([]float64, rows), SD: make([]float64, rows)}
			for i := range rows {
				part.Mean[i] = known[c].Mean[i*q+o]
				part.SD[i] = p.unit * math.Sqrt(max(known[c].Latent[(i*q+o)*q+o], 0))
			}
			bands.Outputs[o].Components = append(bands.Outputs[o].Components, part)
		}
	}
	return nil
}

func (p *Posterior) component(ctx context.Context, f kriging.Query, summand int) (m *kriging.Moments, err error) {
	if summand < 0 {
		m, err = p.system.TrendMoments(ctx, f)
	} else {
		f = kriging.Query{Sites: f.Sites, Summand: summand}
		m, err = p.system.Moments(ctx, f, true, false)
	}
	if err == nil {
		p.toDataUnits(m.Mean, f)
	}
	return m, err
}
