package main

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/internal/testenv"
)

// The yearly growth is compared with differences of the published, deseasonalized series.
func TestGrowthOfCO2FromMonthlyMeans(t *testing.T) {
	t.Parallel()
	w, path := newWorkspace(t), testenv.Shared(t, "data", "co2_monthly.csv")
	published := w.columns(path)
	month := func(i int) string {
		return time.Date(1958, time.Month(3+i), 1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	const first = 382 // January 1990
	rows, years := []string{"from,to,co2"}, []string{"from,to"}
	var want []float64
	for i := first; i < len(published["average"]); i++ {
		rows = append(rows, fmt.Sprintf("%s,%s,%v", month(i), month(i+1), published["average"][i]))
		if smooth := published["deseasonalized"]; (i-first)%12 == 0 && i > first && i+13 < len(smooth) {
			years = append(years, month(i)+","+month(i+12))
			want = append(want, (smooth[i+11]+smooth[i+12]-smooth[i-1]-smooth[i])/2)
		}
	}
	w.write("means.csv", strings.Join(rows, "\n"))
	w.write("years.csv", strings.Join(years, "\n"))
	w.run(`fit means.csv --x t --interval t=from:to --y co2 --time-unit year --mean quadratic --season 1y:3 --kernel matern32
		--at years.csv --derivative t --out growth.csv --plot growth.png`)
	growth := w.columns("growth.csv")
	w.allNear("growth", growth["co2_mean"], want, 0.5)
	w.near("correlation with the published growth", stat.Correlation(growth["co2_mean"], want, nil), 1, 0.1)
	w.near("typical sd", stat.Mean(growth["co2_sd"], nil), 0.2, 0.15)
}

func TestCO2SplitsIntoTrendAndSeason(t *testing.T) {
	t.Parallel()
	w, path := newWorkspace(t), testenv.Shared(t, "data", "co2_monthly.csv")
	w.run(`fit --x month --y average --mean linear --kernel matern52(length~10y)+periodic(period=1y)+matern12
		--components --out parts.csv --plot parts.png --at`, path, path)
	parts := w.columns("parts.csv")
	sum, season := make([]float64, len(parts["average"])), []float64(nil)
	for name, values := range parts {
		if strings.HasSuffix(name, "_mean") && name != "average_mean" {
			floats.Add(sum, values)
		}
		if strings.HasSuffix(name, "periodic_mean") {
			season = values
		}
	}
	w.allNear("sum of the components", sum, parts["average_mean"], 1e-6)
	published := floats.SubTo(sum, parts["average"], parts["deseasonalized"])
	w.near("correlation with the published season", stat.Correlation(season, published, nil), 1, 0.01)
	w.near("size of the season", stat.StdDev(season, nil), stat.StdDev(published, nil), 0.1)
}

// The chances are judged at the 100 test sites, against giving every site the training sites' rate.
func TestChanceThatCadmiumExceedsItsLimit(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	sets := map[string]string{}
	header, rows, _ := strings.Cut(w.read(testenv.Shared(t, "data", "jura.csv")), "\n")
	for line := range strings.Lines(rows) {
		sets[strings.TrimSpace(line[strings.LastIndex(line, ",")+1:])] += line
	}
	w.write("train.csv", header+"\n"+sets["train"])
	w.write("test.csv", header+"\n"+sets["test"])
	w.run("fit train.csv --x Xloc,Yloc --y Cd --log --kernel matern12 --exceed 0.8 --model m --out map.csv --plot map.png")
	chances := w.columns("map.csv")["Cd_p_exceed"]
	if lo, hi := floats.Min(chances), floats.Max(chances); lo < 0 || lo > 0.1 || hi < 0.9 || hi > 1 {
		t.Errorf("the map's chances run from %v to %v", lo, hi)
	}
	w.run("predict m --at test.csv --exceed 0.8 --out sites.csv")
	above := func(name string) []float64 {
		return each(w.columns(name)["Cd"], func(cd float64) float64 { return max(math.Copysign(1, cd-0.8), 0) })
	}
	truth, rate := above("test.csv"), stat.Mean(above("train.csv"), nil)
	model := floats.Distance(truth, w.columns("sites.csv")["Cd_pred_p_exceed"], 2)
	if flat := floats.Distance(truth, each(truth, func(float64) float64 { return rate }), 2); !(model < flat) {
		t.Errorf("the chances are off by %v, and one rate for all by %v", model, flat)
	}
}

func TestStationFromParquetToBands(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.run(`fit --x date --y east,north,up --y-sd sig_e,sig_n,sig_u --y-corr corr_en,corr_eu,corr_nu --mean linear
		--kernel matern12 --model m --out bands.csv --plot station.png`, testenv.Shared(t, "data", "gnss_mxtm.parquet"))
	if string(w.run("predict m")) != w.read("bands.csv") {
		t.Error("the saved model gives other bands")
	}
	check := w.run("check m --json")
	for _, output := range []string{"east", "north", "up"} {
		w.near("coverage of "+output, check.number("outputs/"+output+"/coverage"), 0.945, 0.045)
	}
}
