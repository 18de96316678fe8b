package compat_test

import "slices"

// job is a model, and what is asked of it once it is saved as m.gpfit.
type job struct {
	name, fit string
	asks      []string
	// doubts are asks that the release may refuse. Today's command must then refuse them too.
	doubts []string
}

const allBands = " --bands latent,predictive,propagated"

// process is a Gaussian process, asked for all that any can give at the query, and again after an update with the rows.
//
// Draws at up to 2,048 cells come from a pivoted factor of their correlations, whose diagonal is 1 but for rounding.
// So if only draws and simultaneous bands have moved, look for a change in the last bit of the joint covariance.
func process(name, fit, query, rows string) job {
	return job{name: name, fit: "fit " + fit, asks: []string{
		"inspect m.gpfit",
		"predict m.gpfit " + query + allBands + " --components --exceed 1 --out o.parquet",
		"sample m.gpfit " + query + " --draws 2 --seed 5 --noise --out o.parquet",
		"check m.gpfit --out o.parquet",
		"update m.gpfit " + rows + " --on-duplicate keep --model next.gpfit",
		"predict next.gpfit " + query + allBands,
	}}
}

func small(name, flags string) job {
	return process(name, "small.csv "+flags, "--at at.csv", "new.csv")
}

// vecchia has several times the rows that a query is kriged from.
func vecchia(name, flags string) job {
	return process("vecchia-"+name, "large.csv --solver vecchia "+flags, "--at at.csv", "new.csv")
}

func learner(name, flags, query string) job {
	return job{name: name, fit: "learn " + flags, asks: []string{"inspect m.gpfit", "predict m.gpfit " + query + " --out o.parquet"}}
}

func (j job) and(asks ...string) job {
	j.asks = slices.Concat(j.asks, asks)
	return j
}

// spelled adds queries whose labels are written in other ways.
func (j job) spelled(queries ...string) job {
	for _, query := range queries {
		j.doubts = append(j.doubts, "predict m.gpfit "+query)
	}
	return j
}

const (
	latentDraws  = "sample m.gpfit --at at.csv --draws 3 --seed 8"
	slopeDraws   = latentDraws + " --derivative a"
	simultaneous = "predict m.gpfit --at at.csv --simultaneous --level 0.9 --seed 3"
	slope        = "predict m.gpfit --at at.csv --derivative a" + allBands
	wideMeans    = "predict m.gpfit --at spans.csv --interval a=a0:a1" + allBands

	manyDraws    = "sample m.gpfit --at many_at.csv --draws 1 --seed 2 --out o.parquet"
	manyQueries  = "predict m.gpfit --at many_at.csv --out o.parquet"
	ownGrid      = "predict m.gpfit --out o.parquet"
	coefficients = "inspect m.gpfit --coefficients z.parquet"
	heldOut      = "check m.gpfit --at new.csv --out o.parquet"
	lastStretch  = "check m.gpfit --holdout last:0.1 --out o.parquet"
	folds        = "check m.gpfit --folds g --out o.parquet"

	fixedMap   = " --kernel 'matern32(variance=1, length=[0.3,0.4])' --noise-var 0.04"
	fixedLabel = " --kernel 'category(variance=4)' --noise-var 0.02"
	fixedCurve = " --kernel 'rbf(variance=2, length=1.5)' --noise-var 0.05"
)

var (
	keySpellings  = []string{"--at k_whole.csv", "--at k_point.csv", "--at k_other.csv", "--at k_zero.csv", "--grid x=2,k=1", "--grid x=2,k=1.0"}
	siteSpellings = []string{"--at sites_point.csv", "--at sites_zero.csv", "--at sites_text.csv", "--at sites.arrows", "--grid x=2,site=2.0"}
)

var jobs = []job{
	small("dense", "--x a,b --y u --solver dense --std-errors --keep-columns g").and(simultaneous, slope, wideMeans, latentDraws, slopeDraws,
		manyDraws, ownGrid, heldOut, lastStretch, folds, coefficients+" --coefficient-covariance cz.csv",
		"update m.gpfit new.csv --keep 0.7 --model next.gpfit", "predict next.gpfit --at at.csv",
		"update m.gpfit small.csv --on-duplicate replace --model next.gpfit", "predict next.gpfit --at at.csv"),
	small("statespace", "--x a --y u --solver statespace --kernel 'matern52 + matern32' --keep-columns g").and(simultaneous, slope, wideMeans,
		latentDraws, slopeDraws, manyDraws, ownGrid, heldOut, lastStretch, folds, coefficients),
	small("statespace-seasonal", "--x a --y u --solver statespace --kernel 'periodic(period=0.7, length=1) * matern32(length=2) + sho(period=0.3, q=2)'"),
	small("statespace-powerlaw", "--x a --y u --solver statespace --mean linear --kernel 'powerlaw(index=-1)'"),
	small("statespace-outputs", "--x a --y u,w --solver statespace --kernel matern32"),
	small("kernels-radial", "--x a,b --y u --kernel 'rq(alpha=2) + matern(nu=0.8, length=1) + linear + constant'"),
	small("kernels-rotated", "--x a,b --y u --mean quadratic --kernel 'rbf(rotate=true)'"),
	small("kernels-products", "--x a,b,g --y u --kernel 'matern32(on=[a,b]) * (constant + category) + cosine(on=[a], period=0.7)'"),
	small("outputs-correlated", "--x a,b --y u,v --y-sd su,sv --y-corr corr").and(coefficients),
	small("outputs-shared", "--x a,b --y u,v --y-cov vu,cuv,vv --outputs shared"),
	small("outputs-independent", "--x a,b --y u,w --outputs independent").and(simultaneous, coefficients),
	small("outputs-split", "--x a --y u,v --kernel 'u: rbf; v: matern12'").and(wideMeans),
	small("own-errors", "--x a,b --y u --y-var vu --noise-var 0").and("predict m.gpfit --grid a=0..1/0.25,b=0.2"),
	small("error-scale", "--x a --y u --y-sd su --error-scale 1.5"),
	small("error-scale-learned", "--x a,b --y u --y-sd su --error-scale learn --noise-var 0"),
	small("noise-by", "--x a --y u --noise-by g").and("predict m.gpfit --grid a=0..1/0.25"),
	small("noise-varies", "--x a --y w --noise-varies a").and(ownGrid),
	small("noise-varies-map", "--x a,b --y w --noise-varies a,b"),
	small("robust", "--x a,b --y wild --robust").and(heldOut),
	small("robust-series", "--x a --y wild --y-sd su --robust --solver statespace --kernel matern32"),
	small("log", "--x a,b --y level --log").and(simultaneous, heldOut, latentDraws),
	small("log-errors", "--x a --y level --y-sd su --log"),
	small("lambda", "--x a,b --y u --mean zero --lambda 0.3").and(coefficients + " --coefficient-covariance cz.csv"),
	small("lambda-series", "--x a --y u --lambda 0.3 --solver statespace --kernel matern32"),
	small("covariates", "--x a --y u --covariates g,c --mean linear"),
	small("lonlat", "--x lon,lat --y u --lonlat lon,lat").and("predict m.gpfit --grid 'lon=179|-179,lat=50|90'"),
	small("times", "--x time --y u --time-unit year --mean linear --step time=2021-03-01 --season 1y:2 --kernel 'matern32(length~90d)'").and(
		"predict m.gpfit --grid time=end..end+1y/1mo --derivative time", "check m.gpfit --holdout last:90d"),
	small("intervals-map", "--x a,b --interval a=t0:t1 --y u --kernel 'rbf(length=0.3)'"),
	small("groups", "--x a --y u --by g").and(ownGrid, heldOut, "inspect m.gpfit --groups groups.parquet"),
	process("jitter", "three.csv --x x --y y --kernel 'rbf(variance=1, length=1e6)' --noise-var 0", "--grid x=0..4/1", "three.csv"),
	process("intervals", "testdata/means.csv --x t --interval t=from:to --y flow", "--at testdata/means.csv", "means_new.csv").and(ownGrid),
	process("derivatives", "testdata/slopes.csv --x x --y height --derivative-column along", "--at slopes_at.csv", "slopes_new.csv"),
	process("derivatives-series", "testdata/slopes.csv --x x --y height --derivative-column along --solver statespace", "--at slopes_at.csv", "slopes_new.csv"),
	process("dates", "testdata/station.csv --x date --y east --y-sd sd --kernel matern12 --mean linear --step date=2018-06-01 --season 1y",
		"--grid date=2018-05-01..end+1y/2mo", "testdata/station_new.csv").and("check m.gpfit --folds year"),

	vecchia("plain", "--x a,b --y u --inducing 0 --keep-columns g"+fixedMap).and(simultaneous, slope, wideMeans, slopeDraws, manyQueries,
		manyDraws, heldOut, lastStretch, coefficients, "predict m.gpfit --at boxes.csv --interval a=a0:a1 --interval b=b0:b1"),
	vecchia("inducing", "--x a,b --y u --inducing 40 --neighbors 20"+fixedMap).and(wideMeans, manyQueries, coefficients),
	vecchia("few-neighbours", "--x a,b --y u --inducing 60 --neighbors 8"+fixedMap).and(wideMeans),
	vecchia("many-neighbours", "--x a,b --y u --inducing 0 --neighbors 70"+fixedMap),
	vecchia("sum", "--x a,b --y u --mean linear --noise-var 0.04 --kernel 'rbf(variance=1, length=1) + matern12(variance=0.2, length=0.1)'").and(wideMeans),
	vecchia("line", "--x a --y u --neighbors 10 --inducing 0 --noise-var 0.2 --kernel 'matern32(variance=1, length=0.3)'").and(wideMeans),
	vecchia("three-inputs", "--x a,b,c --y u --inducing 0 --noise-var 0.04 --kernel 'matern32(variance=1, length=0.5)'"),
	vecchia("five-inputs", "--x a,b,c,d,e --y u --noise-var 0.04 --kernel 'matern32(variance=1, length=0.8)'"),
	vecchia("outputs", "--x a,b --y u,w --noise-var 0.04,0.1 --kernel 'matern32(cov=[[1,0.6],[0.6,1]], length=0.3)'"),
	vecchia("split", "--x a,b --y u,v --y-sd su,sv --outputs independent"+fixedMap),
	vecchia("labels", "--x a,b,g --y u --noise-var 0.04 --kernel 'matern32(variance=1, length=0.3) + matern32(variance=0.1, length=0.5) * category'"),
	vecchia("derivatives", "--x a,b --y u --derivative-column along --neighbors 12 --inducing 0"+fixedMap),
	vecchia("lonlat", "--x lon,lat --lonlat lon,lat --y level --log --noise-var 0.04 --kernel 'matern32(variance=1, length=1500)'"),
	process("vecchia-lattice", "lattice.csv --x a,b --y u --solver vecchia"+fixedMap, "--grid a=0.25..0.75/0.25,b=0.25..0.75/0.125", "new.csv"),
	// Past 250,000 rows a query takes fewer.
	{name: "vecchia-huge", fit: "fit huge.csv --x a,b --y u --neighbors 7 --inducing 0" + fixedMap, asks: []string{"predict m.gpfit --at at.csv"}},

	// In format 1, labels that are equal as numbers are one label, keys are text, and a numeric column has a slope.
	process("labels-decimal", "decimals.csv --x x --y y"+fixedLabel, "--at decimals_at.csv", "decimals_new.csv").spelled("--grid x=1.10", "--at decimals.csv"),
	process("labels-long", "ids.csv --x x --y y"+fixedLabel, "--at ids_at.csv", "ids_new.csv").spelled("--at ids.csv"),
	process("labels-learned", "decimals.csv --x x --y y --kernel category", "--at decimals_at.csv", "decimals_new.csv"),
	process("labels-numbers", "keys.csv --x k --y y"+fixedLabel, "--at keys_at.csv", "keys_new.csv").spelled(keySpellings[:4]...),
	process("labels-text", "mixed.csv --x k --y y"+fixedLabel, "--at mixed_at.csv", "mixed_new.csv").spelled(keySpellings[:4]...),
	process("labels-of-noise", "keys.csv --x x --y y --noise-by k", "--at keys_at.csv", "keys_new.csv").spelled(keySpellings...),
	process("labels-of-covariates", "mixed.csv --x x --y y --covariates k"+fixedCurve, "--at mixed_at.csv", "mixed_new.csv").spelled(keySpellings...),
	process("keys", "keys.csv --x x --y y --by k"+fixedCurve, "--at keys_at.csv", "keys_new.csv").spelled(keySpellings...),
	process("keys-whole", "sites.csv --x x --y y --by site"+fixedCurve, "--at sites.csv", "sites_new.csv").spelled(siteSpellings...),
	process("site-covariate", "sites.csv --x x --y y --covariates site", "--at sites_at.csv", "sites_new.csv").spelled(siteSpellings...),
	process("site-dictionary", "sites.arrows --x x --y y --covariates site", "--at sites_at.csv", "sites_new.csv").spelled(siteSpellings...),
	process("site-slope", "sites.csv --x x,site --y y --mean linear --kernel 'rbf(on=[x]) + category(on=[site])'",
		"--at sites_at.csv", "sites_new.csv").spelled(siteSpellings...),

	learner("ridge", "small.csv --x a,b,g --y u,w", "--at at.csv").and(coefficients, "predict m.gpfit --at at.csv --derivative a"),
	learner("ridge-times", "small.csv --x time --y u --kernel matern32", "--at at.csv"),
	learner("ridge-derivatives", "testdata/slopes.csv --x x --y height --derivative-column along", "--at slopes_at.csv"),
	learner("ridge-labels", "keys.csv --x k --y y --kernel category --lambda 0.1", "--at keys_at.csv").spelled(keySpellings[:4]...),
	learner("ridge-indicators", "mixed.csv --x x,k --y y --features linear --lambda 0.1", "--at mixed_at.csv").spelled(keySpellings...),
	learner("activation", "small.csv --x a,b --y c --activation sigmoid --lambda 0.1", "--at at.csv"),
	learner("svm", "testdata/rings.csv --x x,y --y class --loss hinge", "--at testdata/spirals.csv").and(coefficients),
	learner("logistic", "small.csv --x a,b,u --y g --lambda 0.1", "--at at.csv"),
	learner("lasso", "testdata/sparse.csv --x a,b,c,d,e,f,g,h --y y --penalty l1", "--at testdata/sparse.csv").and(coefficients),
	learner("polynomial", "small.csv --x a,b --y u --features poly:3 --penalty l1-squared --lambda 0.1", "--at at.csv"),
	learner("integers", "whole.csv --x i --y y --features integers --penalty l1 --lambda 0.5", "--grid i=0..10/1"),
	learner("network", "small.csv --x a,b --y u --kernel rbf --layers 2", "--at at.csv"),
}

// searches are slow to learn and save no new kind of model, so they run only where fresh fits are compared.
var searches = []job{
	small("auto-series", "--x a --y u --kernel auto"),
	small("auto-map", "--x a,b --y u --kernel auto"),
	process("auto-period", "testdata/instruments.csv --x day --y velocity --y-sd error --covariates instrument --kernel auto",
		"--at testdata/instruments.csv", "testdata/instruments.csv"),
	small("relearned", "--x a,b --y u").and("update m.gpfit new.csv --relearn --model next.gpfit", "predict next.gpfit --at at.csv"),
	process("large-dense", "large.csv --x a,b --y u", "--at at.csv", "new.csv"),
	process("large-series", "large.csv --x a --y u,v --kernel matern32 --noise-by g", "--at at.csv", "new.csv"),
	vecchia("learned", "--x a,b --y u"),
	vecchia("learned-sum", "--x a,b --y u --kernel 'matern52 + matern12' --neighbors 15"),
	vecchia("learned-robust", "--x a,b --y wild --robust --neighbors 15"),
	learner("network-classes", "testdata/spirals.csv --x x,y --y class --kernel rbf --layers 3,3", "--at testdata/rings.csv"),
}
