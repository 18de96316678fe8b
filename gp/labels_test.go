package gp_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/modelfile"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/randvec"
	"github.com/gpfit/gpfit/table"
)

func words(name, cells string) table.Column { return table.Text(name, strings.Fields(cells)) }

func reloaded(t *testing.T, post *gp.Posterior) *gp.Posterior {
	var file bytes.Buffer
	if err := modelfile.Write(&file, post); err != nil {
		t.Fatal(err)
	}
	return ok(modelfile.Read(t.Context(), &file, gp.Resources{}))(t)
}

func warned(warnings []gp.Warning, code string) bool {
	return slices.ContainsFunc(warnings, func(w gp.Warning) bool { return w.Code == code })
}

// wantMeans checks the first output at the query.
func wantMeans(t *testing.T, post *gp.Posterior, at table.Table, want ...float64) {
	t.Helper()
	got := ok(bandsAt(t, post, at).Table().Column("y_mean"))(t).Floats
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }) {
		t.Errorf("means = %v, want %v", got, want)
	}
}

// With these options, a label whose n rows sum to s has the mean s/(n+1).
var perLabel = fixed(gp.Options{Mean: gp.ZeroMean}, "category(variance=1)", 1)

func labelled(k table.Column, y ...float64) gp.Observations {
	return gp.Observations{Table: table.Table{k, col("y", y...)}, Columns: gp.Columns{X: []string{"k"}, Y: []string{"y"}}}
}

func TestTypedNumbersThatOnlyCategoryReadsAreLabels(t *testing.T) {
	ids := table.Numbers("k", []int64{1, 1<<60 + 1, 1<<60 + 2})
	post := fitted(t, labelled(ids, 2, 4, 6), perLabel)
	for _, post := range []*gp.Posterior{post, reloaded(t, post)} {
		wantMeans(t, post, table.Table{ids}, 1, 2, 3)
		wantMeans(t, post, table.Table{words("k", "1.0 1152921504606846978.00 1152921504606846979 a")}, 1, 3, 0, 0)
		if got := ok(post.At(1))(t).Mean()[0]; math.Abs(got-1) > 1e-9 {
			t.Errorf("At(1) = %v, want that of the label 1", got)
		}
	}
}

func TestAnUpdatesLabelsAreMatchedAsAQuerysAre(t *testing.T) {
	post, keep := fitted(t, labelled(words("k", "1 2"), 2, 4), perLabel), gp.UpdateOptions{OnDuplicate: gp.KeepDuplicate}
	joined := ok(post.Update(t.Context(), labelled(words("k", "1.0 7"), 7, 8), keep))(t)
	wantMeans(t, joined, table.Table{words("k", "1 1.0 7.0")}, 3, 3, 4)
	apart := ok(post.Update(t.Context(), labelled(words("k", "1.0 1"), 10, 7), keep))(t)
	wantMeans(t, apart, table.Table{words("k", "1 1.0 1.00")}, 3, 5, 0)
	if !warned(joined.Summary().Warnings, "respelled-label") || warned(apart.Summary().Warnings, "respelled-label") {
		t.Errorf("the warnings are %v and %v", joined.Summary().Warnings, apart.Summary().Warnings)
	}
}

func TestHeldOutLabelsAreNotMatchedAsNumbers(t *testing.T) {
	obs := labelled(words("k", "1 1.0"), 2, 4)
	report := ok(fitted(t, obs, perLabel).Check(t.Context(), gp.CheckOptions{Folds: &obs.Table[0]}))(t)
	if got := ok(report.Table().Column("y_mean"))(t).Floats; !slices.Equal(got, []float64{0, 0}) {
		t.Errorf("means = %v, want the prior's", got)
	}
}

func TestCovariatesInteractionsAndNoiseLabelsShareTheRule(t *testing.T) {
	rows := table.Table{col("x", 0, 100, 200, 300), table.Numbers("a", []int{1, 1, 2, 2}), words("b", "5 6 5 6"), col("y", 1, 2, 3, 5)}
	columns := gp.Columns{X: []string{"x"}, Y: []string{"y"}, Covariates: []string{"factor(a):b"}, NoiseBy: "b"}
	post := fitted(t, gp.Observations{Table: rows, Columns: columns}, gp.Options{Kernel: covariance.MustParse("rbf(variance=1, length=1)")})
	wantMeans(t, reloaded(t, post), table.Table{col("x", 50, 50), words("a", "1.0 2e0"), words("b", "6.0 06")}, 2, 5)
}

func TestTheTrendLeavesOutWhatOnlyCategoryReads(t *testing.T) {
	numbers := table.Numbers("site", []int64{1, 2, 3, 1, 2, 3})
	dates := numbers
	dates.Tick = table.Day
	for kernel, want := range map[string]string{
		"rbf(on=[x]) + category(on=[site])":            "constant x",
		"rbf(on=[x]) + constant + category(on=[SITE])": "constant x",
		"rbf(on=[x]) + category":                       "constant x",
		"rbf + category(on=[site])":                    "constant x site",
		"rbf(on=[x])":                                  "constant x site",
	} {
		for _, site := range []table.Column{numbers, dates} {
			rows := table.Table{col("x", 1, 2, 3, 4, 5, 6), site, col("y", 0, 5, 1, 0.1, 5.2, 0.9)}
			obs := gp.Observations{Table: rows, Columns: gp.Columns{X: []string{"x", "site"}, Y: []string{"y"}}}
			var terms []string
			for _, c := range reloaded(t, fitted(t, obs, fixed(gp.Options{Mean: gp.LinearMean}, kernel, 0.1))).Summary().Trend {
				terms = append(terms, c.Term)
			}
			if got := strings.Join(terms, " "); got != want {
				t.Errorf("%s has the terms %s, want %s", kernel, got, want)
			}
		}
	}
}

func TestGroupKeysShareTheRule(t *testing.T) {
	rows := func(k table.Column) gp.Observations {
		ones := tabulate(k.Len(), func(int) float64 { return 1 })
		return gp.Observations{Table: table.Table{k, col("x", ones...), col("y", ones...)}, Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}, By: []string{"k"}}}
	}
	groups := ok(gp.FitGroups(t.Context(), rows(table.Numbers("k", []int{1, 2})), fixed(gp.Options{}, "rbf(variance=1, length=1)", 1)))(t)
	groups = ok(groups.Update(t.Context(), rows(words("k", "1.0 2 2.0 3.50")), gp.UpdateOptions{OnDuplicate: gp.KeepDuplicate}))(t)
	path := t.TempDir() + "/m"
	if err := modelfile.SaveGroups(path, groups); err != nil || !warned(groups.Warnings(), "respelled-label") {
		t.Fatal(err, groups.Warnings())
	}
	loaded := ok(modelfile.LoadGroups(t.Context(), path, gp.Resources{}))(t)
	for key, want := range map[string]int{"1": 2, "1.00": 2, "2": 2, "2.0": 1, "3.5": 1, "2.00": 0} {
		among, err := loaded.Model(key)
		alone, aloneErr := modelfile.LoadGroup(t.Context(), path, gp.Resources{}, key)
		_, queryErr := loaded.Predict(t.Context(), rows(words("k", key)).Table, gp.BandOptions{})
		if want == 0 && (err == nil || aloneErr == nil || queryErr == nil) ||
			want > 0 && (errors.Join(err, aloneErr, queryErr) != nil || among.Summary().Rows != want || alone.Summary().Rows != want) {
			t.Errorf("key %s should find %d rows: %v, %v, %v", key, want, err, aloneErr, queryErr)
		}
	}
}

func TestDuplicatesMatchOnLabelsAndCovariates(t *testing.T) {
	for _, columns := range []gp.Columns{{Covariates: []string{"inst"}}, {NoiseBy: "inst"}} {
		columns.X, columns.Y = []string{"x"}, []string{"y"}
		rows := table.Table{col("x", 1, 1, 2, 2, 3, 3), words("inst", "a b a b a b"), col("y", 1, 2, 3, 4.5, 2, 3)}
		post := fitted(t, gp.Observations{Table: rows, Columns: columns}, gp.Options{})
		for policy, want := range map[gp.OnDuplicate][]float64{gp.ReplaceDuplicate: {1, 2, 4.5, 2, 3, 9, 8}, gp.SkipDuplicate: {1, 2, 3, 4.5, 2, 3, 8}} {
			more := gp.Observations{Table: table.Table{col("x", 2, 2), words("inst", "a c"), col("y", 9, 8)}}
			next := ok(post.Update(t.Context(), more, gp.UpdateOptions{OnDuplicate: policy, Relearn: true}))(t)
			if got := ok(next.Observations().Table.Column("y"))(t).Floats; !slices.Equal(got, want) {
				t.Errorf("%s with %+v leaves y = %v, want %v", policy, columns, got, want)
			}
		}
	}
}

func TestKeepRefusesAStrayRowButNotAnOutage(t *testing.T) {
	series := func(x ...float64) gp.Observations { return gp.Series(x, mapped(x, math.Sin)) }
	opts, keep := fixed(gp.Options{}, "rbf(variance=1, length=1)", 1), gp.UpdateOptions{Keep: gp.Span{Length: 5}, OnDuplicate: gp.SkipDuplicate}
	post := fitted(t, series(1, 2, 3), opts)
	_, err := post.Update(t.Context(), series(math.NaN(), 3, 4, 1000, 5), keep)
	if cell, isCell := errors.AsType[*table.CellError](err); !isCell || cell.Row != 3 || notice.Of(err).Code != "stray-row" {
		t.Errorf("a stray row gives %v", err)
	}
	advised := ok(post.Update(t.Context(), series(1000), gp.UpdateOptions{}))(t)
	if _, err := advised.Update(t.Context(), series(4), keep); err == nil || !strings.Contains(err.Error(), "x = 1000") {
		t.Errorf("a stray row of the model gives %v", err)
	}
	for name, c := range map[string]struct {
		post *gp.Posterior
		x    []float64
		rows int
	}{
		"an outage": {post, []float64{1000, 1001}, 2}, "the advice": {advised, []float64{1001}, 2},
		"a short outage": {post, []float64{30}, 1}, "a sparse series": {fitted(t, series(0, 100, 200), opts), []float64{300}, 1},
	} {
		if s := ok(c.post.Update(t.Context(), series(c.x...), keep))(t).Summary(); s.Rows != c.rows || s.Update.Dropped != 3 {
			t.Errorf("%s leaves %d rows, with %+v", name, s.Rows, s.Update)
		}
	}
}

// A plain list of rows predicts every count, so that rows in = rows kept + rows counted.
func TestEveryRowOfAnUpdateIsKeptOrCounted(t *testing.T) {
	type row struct {
		key, inst string
		x, y      float64
	}
	observe := func(rows []row) gp.Observations {
		var keys, insts []string
		var x, y []float64
		for _, r := range rows {
			keys, insts, x, y = append(keys, r.key), append(insts, r.inst), append(x, r.x), append(y, r.y)
		}
		return gp.Observations{
			Table:   table.Table{table.Text("k", keys), table.Text("inst", insts), col("x", x...), col("y", y...)},
			Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}, Covariates: []string{"inst"}, By: []string{"k"}},
		}
	}
	var seen gp.UpdateCounts
	for seed := range uint64(20) {
		rng := seeded(seed)
		held := map[string][]row{"0": {{"0", "a", 0, 1}}}
		groups := ok(gp.FitGroups(t.Context(), observe(held["0"]), fixed(gp.Options{}, "rbf(variance=1, length=1)", 1)))(t)
		for step := range 5 {
			opts := gp.UpdateOptions{
				OnDuplicate: []gp.OnDuplicate{gp.RefuseDuplicate, gp.ReplaceDuplicate, gp.SkipDuplicate, gp.KeepDuplicate}[rng.IntN(4)],
				Keep:        gp.Span{Length: float64(4 * rng.IntN(2))}, Relearn: rng.IntN(3) == 0,
			}
			rows := []row{{"new" + strconv.Itoa(step), "a", 0, 1}} // so that some group succeeds
			for range 12 {
				rows = append(rows, row{[]string{"", "0", "0", "1"}[rng.IntN(4)], []string{"a", "b"}[rng.IntN(2)], float64(rng.IntN(8)), []float64{1, 2, 3, math.NaN()}[rng.IntN(4)]})
			}
			before := ok(groups.Rows())(t).Rows()
			groups = ok(groups.Update(t.Context(), observe(rows), opts))(t)
			for _, g := range groups.All() {
				old, given := held[g.Key[0]], slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.key != g.Key[0] })
				without := func(rows, others []row) []row {
					return slices.DeleteFunc(slices.Clone(rows), func(r row) bool {
						return slices.ContainsFunc(others, func(o row) bool { return o.x == r.x && o.inst == r.inst })
					})
				}
				usable := slices.DeleteFunc(slices.Clone(given), func(r row) bool { return math.IsNaN(r.y) })
				want := gp.UpdateCounts{Before: len(old), Given: len(given), Skipped: len(given) - len(usable)}
				after, fresh := slices.Concat(old, usable), without(usable, old)
				switch {
				case len(after) == 0, opts.OnDuplicate == gp.RefuseDuplicate && len(fresh) < len(usable):
					after, want.Skipped, want.Failed = old, 0, len(given)
				case opts.OnDuplicate == gp.ReplaceDuplicate:
					after = slices.Concat(without(old, usable), usable)
					want.Replaced = len(old) + len(usable) - len(after)
				case opts.OnDuplicate == gp.SkipDuplicate:
					after, want.Duplicates = slices.Concat(old, fresh), len(usable)-len(fresh)
				}
				if all := len(after); opts.Keep.Length > 0 && len(old) > 0 && len(given) > want.Failed {
					end := slices.MaxFunc(after, func(a, b row) int { return int(a.x - b.x) }).x
					after = slices.DeleteFunc(after, func(r row) bool { return r.x <= end-opts.Keep.Length })
					want.Dropped = all - len(after)
				}
				if held[g.Key[0]] = after; g.Update != want || g.Model != nil && g.Model.Summary().Rows != len(after) {
					t.Fatalf("seed %d, step %d, group %s: %+v, want %+v and %d rows (%v)", seed, step, g.Key, g.Update, want, len(after), g.Err)
				}
			}
			c := groups.Updated()
			if kept := ok(groups.Rows())(t).Rows(); c.Before != before || c.Given != len(rows) ||
				before+len(rows) != kept+c.Skipped+c.Duplicates+c.Replaced+c.Dropped+c.Keyless+c.Failed {
				t.Fatalf("seed %d, step %d: %d + %d rows became %d, with %+v", seed, step, before, len(rows), kept, c)
			}
			seen.Duplicates, seen.Replaced, seen.Dropped, seen.Failed = seen.Duplicates+c.Duplicates, seen.Replaced+c.Replaced, seen.Dropped+c.Dropped, seen.Failed+c.Failed
		}
	}
	if min(seen.Duplicates, seen.Replaced, seen.Dropped, seen.Failed) == 0 {
		t.Errorf("some way to lose a row was never tried: %+v", seen)
	}
}

func TestAnUpdateWarnsOfSourcesThatWereNotSaved(t *testing.T) {
	shared := randvec.Normal(0, 1)
	vectors := func(a, b float64) gp.Observations {
		return gp.Observations{Table: xs(a, b), Columns: gp.Columns{X: []string{"x"}},
			Vectors: []randvec.Vector{shared.Add(randvec.Normal(a, 0.1)), shared.Add(randvec.Normal(b, 0.1))}}
	}
	post := fitted(t, vectors(0, 1), fixed(gp.Options{}, "matern32(variance=1, length=10)", 0))
	for want, post := range map[bool]*gp.Posterior{false: post, true: reloaded(t, post)} {
		if s := ok(post.Update(t.Context(), vectors(2, 3), gp.UpdateOptions{}))(t).Summary(); warned(s.Warnings, "lost-sources") != want {
			t.Errorf("reloaded %v: the warnings are %v", want, s.Warnings)
		}
	}
}
