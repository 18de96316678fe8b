package gp_test

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/testenv"
	"github.com/gpfit/gpfit/table"
)

// twoChannels is a series of two outputs with their own errors. From row gaps on, every third lacks the second.
func twoChannels(n, gaps int) gp.Observations {
	x := tabulate(n, func(i int) float64 { return float64(i) / 3 })
	b := mapped(x, math.Cos)
	for i := gaps; i < n; i += 3 {
		b[i] = math.NaN()
	}
	sd := mapped(x, func(x float64) float64 { return 0.2 + math.Sin(7*x)/10 })
	return gp.Observations{
		Table:   table.Table{col("x", x...), col("a", mapped(x, math.Sin)...), col("b", b...), col("sa", sd...), col("sb", sd...)},
		Columns: gp.Columns{X: []string{"x"}, Y: []string{"a", "b"}, SD: []string{"sa", "sb"}},
	}
}

func TestUpdatesOfSeparateOutputsBranch(t *testing.T) {
	obs := twoChannels(40, 14)
	for _, solver := range []gp.Solver{gp.Dense, gp.StateSpace} {
		opts := fixed(gp.Options{Solver: solver, Outputs: gp.Independent}, "matern32(variance=1, length=2)", 0.01)
		chain := []*gp.Posterior{fitted(t, rowsOf(obs, 0, 10), opts)}
		for i := 10; i < 30; i++ {
			chain = append(chain, ok(chain[len(chain)-1].Update(t.Context(), rowsOf(obs, i, i+1), gp.UpdateOptions{}))(t))
		}
		var branches []*gp.Posterior
		for _, post := range chain {
			branches = append(branches, ok(post.Update(t.Context(), rowsOf(obs, 36, 38), gp.UpdateOptions{}))(t))
		}
		for k, post := range chain {
			want := rowsOf(obs, 0, 10+k)
			sameModels(t, post, fitted(t, want, opts), 1e-9)
			want.Table = ok(want.Table.Concat(obs.Table.Slice(36, 38)))(t)
			sameModels(t, branches[k], fitted(t, want, opts), 1e-9)
		}
	}
}

func TestOneMoreRowOfASeriesCopiesNoOldOnes(t *testing.T) {
	testenv.CountsAllocations(t)
	const rows, updates = 100000, 21
	obs := twoChannels(rows+updates, 0)
	for outputs, kernel := range map[gp.Coupling]string{
		gp.Independent: "matern32(variance=1, length=2)",
		gp.Correlated:  "matern32(cov=[[1,0.5],[0.5,1]], length=2)",
	} {
		post := fitted(t, rowsOf(obs, 0, rows), fixed(gp.Options{Outputs: outputs}, kernel, 0.01))
		var bytes []uint64
		for i := rows; i < rows+updates; i++ {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			post = ok(post.Update(t.Context(), rowsOf(obs, i, i+1), gp.UpdateOptions{}))(t)
			runtime.ReadMemStats(&after)
			bytes = append(bytes, after.TotalAlloc-before.TotalAlloc)
		}
		slices.Sort(bytes)
		if median := bytes[updates/2]; median > 4*rows {
			t.Errorf("%s outputs: an update allocates %d bytes, over half a column", outputs, median)
		}
	}
}
