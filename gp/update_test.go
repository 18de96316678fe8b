package gp_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

func restored(tb testing.TB, post *gp.Posterior) *gp.Posterior {
	tb.Helper()
	rows, description, err := gp.Snapshot(post)
	return ok(gp.Restore(tb.Context(), ok(rows, err)(tb), description, gp.Resources{}))(tb)
}

func sameModels(tb testing.TB, got, want *gp.Posterior, tol float64) {
	tb.Helper()
	at := xs(-1, 4.4, 9.9, 12)
	sameTables(tb, bandsAt(tb, got, at).Table(), bandsAt(tb, want, at).Table(), tol)
	nearly(tb, "evidence", got.Summary().LogEvidence, want.Summary().LogEvidence, tol)
	closeTo(tb, "trend", got.Trend().Mean(), want.Trend().Mean(), tol)
	closeTo(tb, "trend covariance", flat(got.Trend().Cov()), flat(want.Trend().Cov()), tol)
}

func TestRestoredModelGivesTheSameBits(t *testing.T) {
	eachModel(t, func(t *testing.T, obs gp.Observations, opts gp.Options) {
		opts.Neighbors = 5
		post := fitted(t, obs, opts)
		sameModels(t, restored(t, restored(t, post)), post, 0)
	})
	learnedPost := fitted(t, planar(1, 40), gp.Options{Robust: true, LearnErrorScale: true})
	sameModels(t, restored(t, learnedPost), learnedPost, 0)
}

func TestUpdateEqualsAFullFit(t *testing.T) {
	eachModel(t, func(t *testing.T, obs gp.Observations, opts gp.Options) {
		inOrder := make([]int, 24)
		for i := range inOrder {
			inOrder[i] = i
		}
		slices.SortFunc(inOrder, func(a, b int) int { return int(math.Copysign(1, obs.Table[0].Floats[a]-obs.Table[0].Floats[b])) })
		for _, rows := range []table.Table{obs.Table, obs.Table.Select(inOrder)} {
			obs.Table = rows
			post := fitted(t, rowsOf(obs, 0, 18), opts)
			for _, part := range [][2]int{{18, 19}, {19, 20}, {20, 24}} {
				post = ok(post.Update(t.Context(), rowsOf(obs, part[0], part[1]), gp.UpdateOptions{}))(t)
			}
			sameModels(t, post, fitted(t, obs, opts), 1e-9)
		}
	})
}

func TestOldModelsStayValidWhenUpdatesBranch(t *testing.T) {
	eachSolver(t, func(t *testing.T, with gp.Options) {
		opts := fixed(with, "matern32(variance=1, length=2)", 0.01)
		add := func(post *gp.Posterior, x, y float64) *gp.Posterior {
			return ok(post.Update(t.Context(), gp.Series([]float64{x}, []float64{y}), gp.UpdateOptions{}))(t)
		}
		trunk := add(fitted(t, gp.Series([]float64{0, 1, 2, 3, 4}, []float64{1, 0, 2, 1, 3}), opts), 5, 2)
		left, right := add(trunk, 6, 9), add(trunk, 7, -9)
		for post, last := range map[*gp.Posterior][2][]float64{trunk: {}, left: {{6}, {9}}, right: {{7}, {-9}}} {
			want := gp.Series(append([]float64{0, 1, 2, 3, 4, 5}, last[0]...), append([]float64{1, 0, 2, 1, 3, 2}, last[1]...))
			sameModels(t, post, fitted(t, want, opts), 1e-9)
			sameTables(t, post.Observations().Table, want.Table, 0)
		}
	})
}

func TestDuplicatesAndKeep(t *testing.T) {
	opts := fixed(gp.Options{}, "matern32(variance=1, length=2)", 0.01)
	post, more := fitted(t, gp.Series([]float64{1, 2, 3}, []float64{10, 20, 30}), opts), gp.Series([]float64{math.NaN(), 4, 3}, []float64{0, 40, 33})
	_, err := post.Update(t.Context(), more, gp.UpdateOptions{})
	wantMessage(t, err, "row 3", "UpdateOptions.OnDuplicate")
	for _, c := range []struct {
		with gp.UpdateOptions
		y    []float64
	}{
		{gp.UpdateOptions{OnDuplicate: gp.ReplaceDuplicate}, []float64{10, 20, 40, 33}},
		{gp.UpdateOptions{OnDuplicate: gp.SkipDuplicate}, []float64{10, 20, 30, 40}},
		{gp.UpdateOptions{OnDuplicate: gp.KeepDuplicate}, []float64{10, 20, 30, 40, 33}},
		{gp.UpdateOptions{OnDuplicate: gp.SkipDuplicate, Keep: gp.Span{Length: 2}}, []float64{30, 40}},
	} {
		updated := ok(post.Update(t.Context(), more, c.with))(t)
		closeTo(t, "rows kept", updated.Observations().Table[1].Floats, c.y, 0)
		wantWarning(t, updated.Summary().Warnings, "skipped-rows")
	}
}

func TestRelearnReachesTheFullFit(t *testing.T) {
	obs := gp.Series(noisySine(4, 120))
	old, want := restored(t, fitted(t, rowsOf(obs, 0, 60), gp.Options{})), fitted(t, obs, gp.Options{})
	sameModels(t, ok(old.Update(t.Context(), rowsOf(obs, 60, 120), gp.UpdateOptions{Relearn: true}))(t), want, 2e-3)
	if kept := ok(old.Update(t.Context(), rowsOf(obs, 60, 120), gp.UpdateOptions{}))(t); kept.Summary().Kernel != old.Summary().Kernel {
		t.Errorf("without Relearn the kernel became %v", kept.Summary().Kernel)
	}
}

func TestRobustRelearnKeepsTheLastRows(t *testing.T) {
	x, y := noisySine(4, 60)
	for i := range x {
		x[i] = float64(i)
	}
	obs := gp.Series(x, y)
	old := fitted(t, rowsOf(obs, 0, 50), gp.Options{Robust: true})
	updated := ok(old.Update(t.Context(), rowsOf(obs, 50, 60), gp.UpdateOptions{Relearn: true, Keep: gp.Span{Length: 30}}))(t)
	if kept := updated.Observations().Table[0].Floats; !slices.Equal(kept, x[30:]) {
		t.Errorf("the rows at %v were kept", kept)
	}
}

func TestUpdateWithNewLabels(t *testing.T) {
	x, y := noisySine(4, 30)
	labels := slices.Concat(slices.Repeat([]string{"b", "c"}, 12), slices.Repeat([]string{"a"}, 6))
	obs := gp.Series(x, y)
	obs.Table, obs.Columns.Covariates = append(obs.Table, table.Text("lab", labels)), []string{"lab"}
	opts := fixed(gp.Options{}, "matern32(variance=1, length=2)", 0.01)
	updated := ok(fitted(t, rowsOf(obs, 0, 24), opts).Update(t.Context(), rowsOf(obs, 24, 30), gp.UpdateOptions{}))(t)
	closeTo(t, "trend", updated.Trend().Mean(), fitted(t, obs, opts).Trend().Mean(), 1e-9)

	obs.Columns.Covariates, obs.Columns.NoiseBy = nil, "lab"
	post := fitted(t, rowsOf(obs, 0, 24), gp.Options{})
	_, err := post.Update(t.Context(), rowsOf(obs, 24, 30), gp.UpdateOptions{})
	wantMessage(t, err, `"a"`, "UpdateOptions.Relearn")
	if s := ok(post.Update(t.Context(), rowsOf(obs, 24, 30), gp.UpdateOptions{Relearn: true}))(t).Summary(); s.Rows != 30 {
		t.Errorf("%d rows after relearning", s.Rows)
	}
}

func TestRobustUpdateDiscountsAnOutlier(t *testing.T) {
	post := fitted(t, gp.Series(noisySine(4, 80)), gp.Options{Robust: true})
	updated := ok(post.Update(t.Context(), gp.Series([]float64{5}, []float64{20}), gp.UpdateOptions{}))(t)
	nearly(t, "f(5)", ok(updated.At(5))(t).Mean()[0], math.Sin(5), 0.05)
	if d := updated.Summary().Discounted; len(d) == 0 || d[len(d)-1].Row != 80 {
		t.Errorf("discounted %v", d)
	}
}

func TestANewLabelDoesNotShieldAnotherRowsOutlier(t *testing.T) {
	obs := gp.Series(noisySine(4, 60))
	obs.Table, obs.Columns.Covariates = append(obs.Table, table.Text("lab", slices.Repeat([]string{"a", "b"}, 30))), []string{"lab"}
	more := gp.Observations{Table: table.Table{col("x", 4, 5), col("y", 7, 20), table.Text("lab", []string{"c", "a"})}}
	updated := ok(fitted(t, obs, gp.Options{Robust: true}).Update(t.Context(), more, gp.UpdateOptions{}))(t)
	nearly(t, "f(5)", bandsAt(t, updated, more.Table).Outputs[0].Mean[1], math.Sin(5), 0.1)
}

func TestUpdateWithTheFirstSlopes(t *testing.T) {
	obs := gp.Series(noisySine(4, 30))
	along := slices.Concat(make([]string, 28), []string{"x", "x"})
	obs.Table, obs.Columns.Derivative = append(obs.Table, table.Text("d", along)), "d"
	eachSolver(t, func(t *testing.T, with gp.Options) {
		opts := fixed(with, "matern52(variance=1, length=2)", 0.01)
		updated := ok(fitted(t, rowsOf(obs, 0, 28), opts).Update(t.Context(), rowsOf(obs, 28, 30), gp.UpdateOptions{}))(t)
		sameModels(t, restored(t, updated), fitted(t, obs, opts), 1e-9)
	})
	_, err := fitted(t, rowsOf(obs, 0, 28), gp.Options{}).Update(t.Context(), rowsOf(obs, 28, 30), gp.UpdateOptions{})
	wantMessage(t, err, "d/dx", "UpdateOptions.Relearn")
}
