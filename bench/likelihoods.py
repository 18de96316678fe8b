"""Counts, yes or no and detection limits: real tables beside mgcv, coverage, and speed."""

import json
import secrets
from collections.abc import Iterator
from typing import Any, NamedTuple

from harness import Bench, inner, whole
from rows import Row, against, in_units, score

KINDS = {
    "poisson": ["--likelihood", "poisson"],
    "negbin": ["--likelihood", "negbin"],
    "yes or no": ["--likelihood", "binomial"],
    "binomial": ["--likelihood", "binomial", "--trials", "trials"],
    "gamma": ["--likelihood", "gamma"],
    "tweedie": ["--likelihood", "tweedie"],
    "censored": ["--censored", "side"],
}


def data(b: Bench, task: str, *args: object) -> Any:
    return b.once("likelihoods_data.py", task, json.dumps(args)).json


def by_folds(b: Bench, table: str, x: str, y: str, *flags: str) -> tuple[str, list[list[str]]]:
    """Predict each fold from a fit to the others. It returns the command, and each fold's bands and likelihood."""
    outs, seconds = [], 0.0
    for train, test in data(b, "folds", b.shared(f"{table}.csv"))[: 1 if b.small else None]:
        out = f"bands{len(b.done)}.parquet"
        run = b.fit(train, x, y, "--at", test, "--out", out, *flags)
        outs.append([out, run.json["likelihood"][0]])
        seconds += run.wall
    return f"{table}, `{' '.join(['--x', x, '--y', y, *flags])}`, in {seconds:.1f} s", outs


class Model(NamedTuple):
    x: str
    flags: list[str]


def scored(b: Bench, models: dict[str, Model]) -> Iterator[Row]:
    """Score a model of each table that has one. The peer was measured on the same folds."""

    def folds(table: str, y: str) -> tuple[str, list[list[str]]]:
        return by_folds(b, table, models[table].x, y, *models[table].flags)

    for table, y, exposure, theirs in [
        ("coal", "disasters", [], "1.528"),
        ("sids", "deaths", ["births"], "2.235"),
        ("gambia", "malaria", [], "0.618"),
    ]:
        if table in models:
            work, outs = folds(table, y)
            yield score(f"NLL of {work}", data(b, "log_loss", outs, y, *exposure), f"mgcv {theirs}", high=theirs)
    work, outs = folds("fulmar", "density")
    rmse, _ = data(b, "errors", outs, "density_mean", "density", False)
    yield score(f"RMSE of {work}", rmse, "mgcv 2.619", high="2.619")
    work, outs = folds("meuse", "zinc_reported")
    rmse, bias = data(b, "errors", outs, "zinc_reported_median", "zinc", True)
    yield score(f"RMSE of logs of {work}", rmse, "mgcv 0.422", high="0.422")
    yield Row("Its bias", f"{bias:.3f}", "mgcv -0.050")


def outcomes(b: Bench) -> Iterator[Row]:
    """Name the likelihood, and then let --auto choose it with all else."""
    for auto in [False] if b.small else [False, True]:
        poisson, binomial, tweedie = (["--auto"] if auto else KINDS[k] for k in ("poisson", "yes or no", "tweedie"))
        models = {
            "coal": Model("year", poisson),
            "sids": Model("x,y", [*poisson, "--exposure", "births"]),
            "gambia": Model("x,y", [*binomial, "--covariates", "age,net,green"]),
            "fulmar": Model("x,y,depth,coast", tweedie),
            "meuse": Model("x,y", ["--log", "--covariates", "sqrt_dist", *(["--auto"] if auto else [])]),
        }
        yield from scored(b, models)


def outcome_terms(b: Bench) -> Iterator[Row]:
    """Give each term of the peer's formula a summand. Its s(x, y) has one length, which starts at 30 km or 500 m."""
    gambia = "matern32(on=[x,y], length~30) + matern32(on=[age]) + category(on=[village])"
    fulmar = "matern32(on=[x,y], length~30) + matern32(on=[depth]) + matern32(on=[coast])"
    models = {
        "sids": Model("x,y", [*KINDS["poisson"], "--exposure", "births", "--kernel", "matern32(length~30)"]),
        "gambia": Model("x,y,age,village", [*KINDS["yes or no"], "--covariates", "net,green", "--kernel", gambia]),
        "fulmar": Model("x,y,depth,coast", [*KINDS["tweedie"], "--kernel", fulmar]),
        "meuse": Model("x,y", ["--log", "--covariates", "sqrt_dist", "--kernel", "matern32(length~500)"]),
    }
    return scored(b, models)


def outcome_coverage(b: Bench) -> Iterator[Row]:
    """Learn the parameters of each of many fresh functions, whose seed each row names so that it can be repeated."""
    count, seed = 2 if b.small else 300, secrets.randbelow(1 << 20)
    for kind, flags in KINDS.items():
        for rows, inputs in [(40, 1)] if b.small else [(40, 1), (150, 2)]:
            file, at = data(b, "studies", kind, count, rows, inputs, seed)
            x, out = ",".join(f"x{d}" for d in range(inputs)), f"bands-{file}"
            asked = "--by", "study", "--at", at, "--bands", "latent", "--out", out
            b.run("gpfit", "fit", file, "--x", x, "--y", "y", "--kernel", "matern32", *asked, *flags, may_fail=True)
            inside, refused = data(b, "coverage", out)
            work = f"Coverage of μ, {count} functions of seed {seed}, {refused} refused: {kind}, {rows} × {inputs}"
            yield score(work, inside, low="0.930", high="0.970")
            if refused:
                yield Row("The same, with each refusal as a miss", f"{inside * (1 - refused / count):.3f}")


def count_map(b: Bench) -> Iterator[Row]:
    rows = b.size(100_000)
    file, at = data(b, "count_map", rows)
    run = b.fit(file, "u,v", "y", *KINDS["poisson"], "--kernel", "matern32", "--at", at, "--out", "rates.parquet")
    yield in_units(f"A map of {rows:,} Poisson counts, to bands at 2,000 places", whole(run), b.unit, 15, 1000)
    rmse, inside = data(b, "recovery", "rates.parquet")
    yield score("Its RMSE of f", rmse, "Laplace, given the parameters, 0.170", high="0.178")
    yield score("Its coverage of f", inside, low="0.930", high="0.970")


def count_series(b: Bench) -> Iterator[Row]:
    rows = b.size(1_000_000)
    file = data(b, "count_series", rows)
    run = b.fit(file, "t", "y", *KINDS["poisson"], "--kernel", "matern32", "--at", file, "--out", "series.parquet")
    yield in_units(f"A series of {rows:,} Poisson counts, to bands at every row", whole(run), b.unit, 5, 600)
    yield score("Its coverage of f", data(b, "recovery", "series.parquet")[1], low="0.930", high="0.970")


def classifier(b: Bench) -> Iterator[Row]:
    rows = b.size(2000)
    train, test = data(b, "two_classes", rows, 0), data(b, "two_classes", 2 * rows, 1)
    x = ",".join(f"x{i}" for i in range(8))
    run = b.fit(train, x, "y", *KINDS["yes or no"], "--at", test, "--out", "chances.parquet")
    peer = b.scikit("classify", train, test)
    yield against(
        f"Learn and predict yes or no, {rows:,} rows of 8 inputs", whole(run), "scikit-learn", inner(peer), 15
    )
    ours, theirs = data(b, "log_loss", [["chances.parquet", "binomial"]], "y"), f"{peer.json['log_loss']:.4f}"
    yield score("Its log loss", ours, f"scikit-learn {theirs}", high=theirs)


JOBS = [outcomes, outcome_terms, outcome_coverage, count_map, count_series, classifier]
