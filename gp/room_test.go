package gp_test

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/data/inside"
	"github.com/gpfit/gpfit/internal/testenv"
	"github.com/gpfit/gpfit/table"
)

func TestTheFirstUpdateCopiesNoColumn(t *testing.T) {
	testenv.CountsAllocations(t)
	if testing.Short() {
		t.Skip("it takes large fits")
	}
	const n = 160000 // half a column is then more than the lanes of one neighbourhood, which take 450 kB
	along := func(x table.Column) gp.Observations {
		obs := slowSine(n)
		obs.Table[0] = x
		return obs
	}
	counts, hours := make([]int, n), make([]time.Time, n)
	for i := range n {
		counts[i], hours[i] = i, time.Unix(3600*int64(i), 0)
	}
	gap, own := slowSine(n), twoChannels(n, n)
	gap.Table[1].Floats[7], own.Columns.Y, own.Columns.SD = math.NaN(), []string{"a"}, []string{"sa"}
	for name, obs := range map[string]gp.Observations{
		"series": slowSine(n), "integers": along(table.Numbers("x", counts)), "times": along(table.Times("x", hours)),
		"a skipped row": gap, "own errors": own, "map": surface(n, 0, 0.2, nil),
	} {
		post := fitted(t, rowsOf(obs, 0, n-1), fixed(gp.Options{}, "matern32(variance=1, length=0.1)", 0.04))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		streamed(t, post, obs, n-1, n, 1)
		runtime.ReadMemStats(&after)
		if bytes := after.TotalAlloc - before.TotalAlloc; bytes > 4*n {
			t.Errorf("%s: the first update allocates %d bytes, over half a column", name, bytes)
		}
	}
}

// A fit's room goes to one update. The others, a failed one and the parent's queries must not see what that writes.
func TestUpdatesOfAFitShareNothingThatChanges(t *testing.T) {
	const first, lines = 4100, 3
	places := surface(first+lines, 0, 0.3, nil)
	places.Columns.SD = []string{"sd"}
	for kernel, obs := range map[string]gp.Observations{"matern32(variance=1, length=10)": slowSine(first + lines), "matern32(variance=1, length=0.1)": places} {
		if testing.Short() && len(obs.Columns.X) > 1 {
			continue
		}
		opts, at := fixed(gp.Options{Mean: gp.LinearMean}, kernel, 0.09), obs.Table.Slice(first-1, first+lines)
		parent := fitted(t, rowsOf(obs, 0, first), opts)
		before := bandsAt(t, parent, at).Table()
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		var children [lines]*gp.Posterior
		var during *gp.Bands
		var group sync.WaitGroup
		group.Go(func() { during, _ = parent.Predict(t.Context(), at, gp.BandOptions{Bands: allBands}) })
		for k := range children {
			group.Go(func() {
				row := rowsOf(obs, first+k, first+k+1)
				children[k], _ = parent.Update(t.Context(), row, gp.UpdateOptions{})
				if children[k] != nil {
					_, _ = children[k].Update(cancelled, rowsOf(obs, first+(k+1)%lines, first+(k+1)%lines+1), gp.UpdateOptions{})
				}
			})
		}
		group.Wait()
		if during == nil || slices.Contains(children[:], nil) {
			t.Fatalf("%s: a query or an update failed", kernel)
		}
		sameTables(t, during.Table(), ok(parent.Predict(t.Context(), at, gp.BandOptions{Bands: allBands}))(t).Table(), 0)
		sameTables(t, bandsAt(t, parent, at).Table(), before, 0)
		loaded := restored(t, parent)
		for k, child := range children {
			other := first + (k+2)%lines
			want := streamed(t, loaded, obs, first+k, first+k+1, 1)
			for _, pair := range [][2]*gp.Posterior{{child, want}, {streamed(t, child, obs, other, other+1, 1), streamed(t, want, obs, other, other+1, 1)}} {
				sameTables(t, pair[0].Observations().Table, pair[1].Observations().Table, 0)
				sameTables(t, bandsAt(t, pair[0], at).Table(), bandsAt(t, pair[1], at).Table(), 1e-9)
			}
		}
	}
}

func TestUpdatesLeaveTheCallersMemoryAlone(t *testing.T) {
	opts := fixed(gp.Options{}, "matern32(variance=1, length=10)", 0.01)
	for _, n := range []int{300, 4100} {
		for _, ctx := range []context.Context{t.Context(), inside.Once(t.Context())} {
			obs, want := slowSine(n+2), slowSine(n+2)
			x, y := obs.Table[0].Floats, obs.Table[1].Floats
			start := obs
			start.Table = table.Table{{Name: "x", Floats: x[:n]}, {Name: "y", Floats: y[:n]}}
			post := ok(gp.Fit(ctx, start, opts))(t)
			buffer := gp.Series([]float64{0}, []float64{0})
			for i := n; i < n+2; i++ {
				x[i], y[i] = -1, -1 // as the caller's own append would
				buffer.Table[0].Floats[0], buffer.Table[1].Floats[0] = want.Table[0].Floats[i], want.Table[1].Floats[i]
				z, _, err := post.Coefficients(t.Context())
				post = ok(post.Update(t.Context(), buffer, gp.UpdateOptions{}))(t)
				_ = append(ok(z, err)(t)[0].Floats, -1)
				if x[i] != -1 || y[i] != -1 {
					t.Errorf("an update of %d rows wrote behind the caller's columns", i)
				}
			}
			buffer.Table[0].Floats[0] = -1
			sameTables(t, post.Observations().Table, want.Table, 0)
			at := want.Table.Slice(n-1, n+2)
			sameTables(t, bandsAt(t, post, at).Table(), bandsAt(t, fitted(t, want, opts), at).Table(), 1e-9)
		}
	}
}

func TestAnOperatorsBufferMayBeUsedAgain(t *testing.T) {
	place := []float64{0}
	row := func(x float64) gp.Observations {
		place[0] = x
		return gp.Observations{
			Table: table.Table{col("y", math.Sin(x))}, Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}},
			Operators: []covariance.Operator{{{Weight: 1, X: place}}},
		}
	}
	opts, x := fixed(gp.Options{Mean: gp.ZeroMean}, "rbf(variance=1, length=2)", 0.01), []float64{1, 2, 3, 4, 5, 6}
	post := fitted(t, row(x[0]), opts)
	for _, next := range x[1:] {
		post = ok(post.Update(t.Context(), row(next), gp.UpdateOptions{}))(t)
	}
	want := fitted(t, gp.Series(x, mapped(x, math.Sin)), opts)
	closeTo(t, "mean", ok(post.At(2.5))(t).Mean(), ok(want.At(2.5))(t).Mean(), 1e-9)
}
