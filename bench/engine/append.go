package main

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
)

// appended has times in seconds. Fresh, First and Sibling are the best of three fits, and Sibling is a second update
// of one. Means are over the whole stream, with all its copies and any new layout.
type appended struct {
	Fresh     float64 `json:"fresh"`
	First     float64 `json:"first"`
	Sibling   float64 `json:"sibling"`
	Median    float64 `json:"median"`
	Mean      float64 `json:"mean"`
	WithQuery float64 `json:"with_query"`
	// Distance is the root mean square between the two models' means beside the last rows, in sds.
	Distance float64 `json:"distance"`
}

// appendRows fits all but the last rows of a file, and adds those one at a time, each with a query just beside it.
// With late above zero, the stream's rows come in reversed runs of so many.
func appendRows(path, inputs, kernel string, noise float64, updates, late int) (r appended) {
	obs := read(path, strings.Split(inputs, ","))
	opts, n := gp.Options{Kernel: covariance.MustParse(kernel), NoiseVar: []float64{noise}}, obs.Table.Rows()
	rows := func(lo, hi int) gp.Observations {
		return gp.Observations{Table: obs.Table.Slice(lo, hi), Columns: obs.Columns}
	}
	beside := func(row int) (x []float64) {
		for _, name := range obs.Columns.X {
			x = append(x, must(obs.Table.Column(name)).Floats[row]-1e-3)
		}
		return x
	}
	var fresh *gp.Posterior
	r.Fresh = best(3, func() { fresh = must(gp.Fit(ctx, obs, opts)) })

	order := make([]int, updates)
	for i := range order {
		order[i] = n - updates + i
	}
	for run := range slices.Chunk(order, late+1) {
		slices.Reverse(run)
	}
	fit := func() *gp.Posterior { return must(gp.Fit(ctx, rows(0, n-updates), opts)) }
	r.First, r.Sibling = math.Inf(1), math.Inf(1)
	for range 3 {
		parent := fit()
		update := func() { must(parent.Update(ctx, rows(order[0], order[0]+1), gp.UpdateOptions{})) }
		r.First = min(r.First, best(1, update))
		r.Sibling = min(r.Sibling, best(1, update))
	}
	post, times := fit(), []float64(nil)
	for _, row := range order {
		start := time.Now()
		post = must(post.Update(ctx, rows(row, row+1), gp.UpdateOptions{}))
		times = append(times, time.Since(start).Seconds())
		must(post.At(beside(row)...))
		r.Mean += times[len(times)-1] / float64(updates)
		r.WithQuery += time.Since(start).Seconds() / float64(updates)
	}
	slices.Sort(times)
	r.Median = times[updates/2]
	last := order[max(updates-200, 0):]
	for _, row := range last {
		got, want := must(post.At(beside(row)...)), must(fresh.At(beside(row)...))
		r.Distance = math.Hypot(r.Distance, (got.Mean()[0]-want.Mean()[0])/want.SD()[0]/math.Sqrt(float64(len(last))))
	}
	return r
}
