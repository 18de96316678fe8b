package kernel

import (
	"slices"
	"testing"
)

func TestSumOverCells(t *testing.T) {
	for q := 1; q <= 3; q++ {
		rng, ws := newRand(), &Workspace{}
		sites := randomPoints(rng, 5, 2)
		m := jiggled(mustBind(t, "rbf + matern12 * linear", settingFor(sites, q, Correlated)), rng)
		whole, rows, cols := covariance(m, sites, sites), AllCells(sites, q), AllCells(sites, q)
		rows.Sites, rows.First = sites.Slice(1, 5), 1
		rows.Site, rows.Output = rows.Site[2*q-1:], rows.Output[2*q-1:] // from the last output of site 1

		stride := 5*q + 1
		want := slices.Repeat([]float64{7}, len(rows.Site)*stride)
		got := slices.Clone(want)
		for i, site := range rows.Site {
			for j, other := range cols.Site {
				want[i*stride+j] = 2 * whole[(int(site*5+other)*q+int(rows.Output[i]))*q+int(cols.Output[j])]
			}
		}
		m.Active().Block(got, stride, rows, cols, ws)
		m.Active().AddBlock(got, stride, rows, cols, ws)
		expectClose(t, "twice the block", got, want, 1e-14)

		variances := make([]float64, 5*q*q)
		m.Active().AddVariances(variances, sites, ws)
		expectClose(t, "the last variance", variances[4*q*q:], whole[24*q*q:], 1e-14)
	}
}
