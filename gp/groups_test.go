package gp_test

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/modelfile"
	"github.com/gpfit/gpfit/table"
)

// fleet has interleaved rows of the given sensors, each with its own level.
func fleet(rowsEach int, sensors ...string) gp.Observations {
	x, y := noisySine(9, rowsEach*len(sensors))
	names := slices.Repeat(sensors, rowsEach)
	for i := range y {
		y[i] += 10 * float64(names[i][0]-'a')
	}
	obs := gp.Series(x, y)
	obs.Table, obs.Columns.By = append(obs.Table, table.Text("sensor", names)), []string{"sensor"}
	return obs
}

func TestComponentsCostEachGroupNothingForOthersLabels(t *testing.T) {
	obs := fleet(6, "a", "b", "c")
	obs.Table, obs.Columns.Covariates = append(obs.Table, table.Text("site", slices.Repeat([]string{"p", "q"}, 9))), []string{"site"}
	groups := ok(gp.FitGroups(t.Context(), obs, gp.Options{}))(t)
	allocations := func() float64 {
		return testing.AllocsPerRun(3, func() { ok(groups.Predict(t.Context(), obs.Table, gp.BandOptions{Components: true}))(t) })
	}
	const unused = 1000
	before, site := allocations(), &obs.Table[len(obs.Table)-1]
	for i := range unused {
		site.Labels = append(site.Labels, "site"+strconv.Itoa(i))
	}
	if after := allocations(); after > before+unused {
		t.Errorf("labels that no row has take the allocations from %v to %v", before, after)
	}
}

func rowsLabelled(t table.Table, label string) (rows []int) {
	c, _ := t.Column("sensor")
	for i := range c.Len() {
		if c.Cell(i) == label {
			rows = append(rows, i)
		}
	}
	return rows
}

func alone(obs gp.Observations, label string) gp.Observations {
	obs.Table, obs.Columns.By = obs.Table.Select(rowsLabelled(obs.Table, label)), nil
	return obs
}

func TestAGroupEqualsItsFitAlone(t *testing.T) {
	obs := fleet(30, "c", "a", "b")
	groups := ok(gp.FitGroups(t.Context(), obs, gp.Options{}))(t)
	bands := ok(groups.Predict(t.Context(), obs.Table, gp.BandOptions{Bands: allBands}))(t).Table()
	summaries := groups.Table()
	for k, label := range []string{"a", "b", "c"} {
		want := fitted(t, alone(obs, label), gp.Options{})
		sameModels(t, ok(groups.Model(label))(t), want, 0)
		sameTables(t, bands.Select(rowsLabelled(obs.Table, label)), bandsAt(t, want, alone(obs, label).Table).Table(), 0)
		if summaries[0].Cell(k) != label || ok(summaries.Column("log_evidence"))(t).Floats[k] != want.Summary().LogEvidence {
			t.Errorf("row %d of the groups' table is not that of %s", k, label)
		}
		for _, how := range []gp.CheckOptions{{}, {Last: gp.Span{Length: 2}}} {
			report := ok(groups.Check(t.Context(), how))(t)
			sameTables(t, report.Table().Select(rowsLabelled(report.Rows, label)), ok(want.Check(t.Context(), how))(t).Table(), 0)
		}
	}
}

// A tiny group's members are made in passing, and those of a model on its own are kept.
func TestATinyGroupEqualsItsFitAlone(t *testing.T) {
	obs := fleet(5, "a", "b")
	groups, want := ok(gp.FitGroups(t.Context(), obs, gp.Options{}))(t), fitted(t, alone(obs, "b"), gp.Options{})
	for _, rows := range []int{3, 200} {
		x, _ := noisySine(3, rows)
		at := table.Table{table.Numbers("x", x), table.Text("sensor", slices.Repeat([]string{"b"}, rows))}
		for _, how := range []gp.BandOptions{{}, {Bands: allBands, Exceed: []float64{10}}, {Simultaneous: rows < 10, Components: true}, {Derivative: "x"}} {
			sameTables(t, ok(groups.Predict(t.Context(), at, how))(t).Table(), ok(want.Predict(t.Context(), at, how))(t).Table(), 0)
		}
	}
}

func TestAFailedGroupIsNamedAndTheRestKept(t *testing.T) {
	obs := fleet(10, "a", "b")
	obs.Table[1].Floats[7] = math.Inf(1)
	groups := ok(gp.FitGroups(t.Context(), obs, gp.Options{}))(t)
	_, err := groups.Model("b")
	if cell := (*table.CellError)(nil); !errors.As(err, &cell) || cell.Row != 7 {
		t.Errorf("group b gave %v", err)
	}
	wantMessage(t, err, "sensor=b")
	bands := ok(groups.Predict(t.Context(), obs.Table.Slice(0, 2), gp.BandOptions{}))(t)
	if mean := bands.Outputs[0].Mean; math.IsNaN(mean[0]) || !math.IsNaN(mean[1]) || !hasWarning(bands.Warnings, "failed-group") {
		t.Errorf("means %v, warnings %v", mean, bands.Warnings)
	}
	stranger := fleet(1, "a", "z").Table
	_, err = groups.Predict(t.Context(), stranger, gp.BandOptions{})
	wantMessage(t, err, "sensor=z", "row 2")
	wantMessage(t, gp.CheckQuery(obs, gp.Options{}, stranger, gp.BandOptions{}), "sensor=z")
}

func TestAKernelThatOneGroupRulesOutFailsThatGroupAlone(t *testing.T) {
	obs := fleet(10, "a", "b")
	for _, row := range rowsLabelled(obs.Table, "b") {
		obs.Table[0].Floats[row] *= 1000
	}
	// Left out, min_period is twice the spacing.
	all := ok(gp.FitGroups(t.Context(), obs, gp.Options{Kernel: covariance.MustParse("powerlaw(max_period=20)")}))(t).All()
	if all[0].Err != nil {
		t.Error(all[0].Err)
	}
	wantMessage(t, all[1].Err, "max_period")
	_, err := gp.FitGroups(t.Context(), obs, gp.Options{Kernel: covariance.MustParse("rbf(on=[z])")})
	if _, usage := errors.AsType[*gp.OptionError](err); !usage {
		t.Errorf("a kernel that suits no group gave %v", err)
	}
}

func TestUpdateGrowsOldGroupsAndFitsNewOnes(t *testing.T) {
	opts := fixed(gp.Options{}, "matern32(variance=1, length=2)", 0.01)
	all := fleet(12, "b", "c", "a")
	first := all
	first.Table = all.Table.Select([]int{0, 1, 3, 4, 6, 7})
	old := ok(gp.FitGroups(t.Context(), first, opts))(t)
	groups := ok(old.Update(t.Context(), all, gp.UpdateOptions{OnDuplicate: gp.SkipDuplicate}))(t)
	for k, member := range groups.All() {
		sameModels(t, member.Model, fitted(t, alone(all, string(rune('a'+k))), opts), 1e-9)
	}
	refused := ok(old.Update(t.Context(), all, gp.UpdateOptions{}))(t).All()
	if len(old.All()) != 2 || refused[0].Err != nil || refused[1].Err == nil || refused[1].Model != old.All()[0].Model {
		t.Errorf("a group with duplicates must fail, and keep its model: %v", refused)
	}
}

func TestGroupsAreDrawnIndependently(t *testing.T) {
	obs := gp.Series([]float64{0, 0, 1, 1}, []float64{0, 0, 1, 1})
	obs.Table, obs.Columns.By = append(obs.Table, table.Numbers("id", []int{1, 2, 1, 2})), []string{"id"}
	groups := ok(gp.FitGroups(t.Context(), obs, fixed(gp.Options{Mean: gp.ZeroMean}, "rbf(variance=1, length=1)", 0.1)))(t)
	at := table.Table{col("x", 50, 50, 50), table.Text("id", []string{"1", "2", "1"})}
	var across, within float64
	for _, draw := range ok(groups.Sample(t.Context(), at, gp.SampleOptions{Draws: 2000}))(t).Tables {
		y := draw[0].Floats
		across, within = across+y[0]*y[1]/2000, within+y[0]*y[2]/2000
	}
	closeTo(t, "covariance across and within groups", []float64{across, within}, []float64{0, 1}, 0.08)
}

func TestVectorsOfOneGroupAmongThousandsKeepTheirCorrelation(t *testing.T) {
	if testing.Short() {
		t.Skip()
	}
	obs, path := equalGroups(2000, 3), t.TempDir()+"/m"
	groups := ok(gp.FitGroups(t.Context(), obs, within(gp.Auto, 0)))(t)
	if err := modelfile.SaveGroups(path, groups); err != nil {
		t.Fatal(err)
	}
	alone := fitted(t, gp.Series(obs.Table[1].Floats[:3], obs.Table[2].Floats[:3]), within(gp.Auto, 0))
	want := ok(alone.At(3.1))(t).Sub(ok(alone.At(3))(t))
	for _, g := range []*gp.Groups{groups, ok(modelfile.LoadGroups(t.Context(), path, gp.Resources{}))(t)} {
		before := ok(ok(g.Model("7"))(t).At(3))(t)
		updated := ok(g.Update(t.Context(), gp.Observations{Table: equalGroups(1, 4).Table.Slice(3, 4)}, gp.UpdateOptions{}))(t)
		for _, p := range []*gp.Posterior{ok(g.Model("7"))(t), g.All()[7].Model, ok(updated.Model("7"))(t)} {
			rise := ok(p.At(3.1))(t).Sub(before)
			closeTo(t, "mean of the rise", rise.Mean(), want.Mean(), 1e-12)
			closeTo(t, "sd of the rise", rise.SD(), want.SD(), 1e-12)
		}
	}
}
