"""Sobol indices, queries at uncertain inputs and draws as functions, each against an answer that is known otherwise."""

import json
import math
import statistics
from collections.abc import Iterator
from typing import Any

from harness import Bench, whole
from rows import Row, duration, score

# The parts of the Ishigami function's variance: of a alone, of b alone, and of a with c.
OF_A, OF_B, OF_BOTH = (1 + 0.1 * math.pi**4 / 5) ** 2 / 2, 49 / 8, 8 * 0.01 * math.pi**8 / 225
ISHIGAMI = {"a": (OF_A, OF_A + OF_BOTH), "b": (OF_B, OF_B), "c": (0, OF_BOTH)}

BLURRED = {
    "one input, matern12": (1, "gaussian", ["--kernel", "matern12"]),
    "one input, --log": (1, "log", ["--log"]),
    "two inputs, counts": (2, "poisson", ["--likelihood", "poisson"]),
    "four inputs": (4, "gaussian", []),
}
DRAWN = {
    "dense": (2, 1000, "matern52"),
    "statespace": (1, 20_000, "matern12"),
    "vecchia": (2, 20_000, "matern12"),
}


def data(b: Bench, task: str, *args: object) -> Any:
    return b.once("emulators_data.py", task, json.dumps(args)).json


def names(inputs: int) -> str:
    return ",".join(f"x{d}" for d in range(inputs))


def ishigami(b: Bench) -> Iterator[Row]:
    """Fit random rows, and ask for the indices on the function's own cube. A kernel that is named is kept."""
    seeds, bounds = 1 if b.small else 20, ",".join(f"{x}={-math.pi}..{math.pi}" for x in ISHIGAMI)
    cases = [(300, []), (300, ["--kernel", "matern52"]), (100, [])]
    for k, (rows, flags) in enumerate(cases[: 1 if b.small else None]):
        errors, held, seconds = [], [], []
        for seed in range(seeds):
            model = f"ishigami{k}-{seed}.gpfit"
            b.fit(data(b, "ishigami", rows, seed), "a,b,c", "y", "--model", model, *flags)
            run = b.run("gpfit", "sensitivity", model, "--bounds", bounds, "--json")
            seconds.append(run.wall)
            for x, parts in ISHIGAMI.items():
                for index, part in zip(["first", "total"], parts, strict=True):
                    got, truth = run.json["outputs"]["y"][x], part / (OF_A + OF_B + OF_BOTH)
                    errors.append(abs(got[index] - truth))
                    if truth > 0:
                        held.append(got[f"{index}_lower"] <= truth <= got[f"{index}_upper"])
        work = (
            f"Sobol indices of the Ishigami function from {rows} rows, {' '.join(flags) or 'no flags'}, {seeds} seeds"
        )
        largest = f"{work}: the largest error"
        yield Row(largest, f"{max(errors):.4f}") if k else score(largest, max(errors), high="0.030")
        yield Row(f"{work}: the share of 95% limits that hold", f"{statistics.mean(held):.2f}")
        yield Row(f"{work}: the median time", duration(statistics.median(seconds)))


def uncertain_inputs(b: Bench) -> Iterator[Row]:
    """The inputs' sds run from a thirtieth of the length to three lengths. Monte Carlo is good to about 0.3%."""
    draws = 20_000 if b.small else 200_000
    for k, (work, (inputs, kind, flags)) in enumerate(list(BLURRED.items())[: 1 if b.small else None]):
        model, (at, places) = f"blurred{k}.gpfit", data(b, "blurred", inputs, draws)
        b.fit(data(b, "ripples", 300, inputs, kind), names(inputs), "y", "--model", model, *flags)
        sds = ",".join(f"{x}=s" for x in names(inputs).split(","))
        run = b.run("gpfit", "predict", model, "--at", at, "--x-sd", sds, "--out", f"ours{k}.parquet")
        b.run("gpfit", "predict", model, "--at", places, "--bands", "predictive", "--out", f"each{k}.parquet")
        errors = data(b, "against_places", f"ours{k}.parquet", f"each{k}.parquet")
        for what, error in zip(["mean", "sd"], errors, strict=True):
            yield score(f"Uncertain inputs, {work}: the {what} against Monte Carlo, in sds", error, high="0.020")
        yield Row(f"Uncertain inputs, {work}: the time of four rows", duration(run.wall))


def drawn_functions(b: Bench) -> Iterator[Row]:
    """Far from the data, 400 draws give an sd to about 3%."""
    draws = 50 if b.small else 400
    for solver, (inputs, full, kernel) in DRAWN.items():
        rows, model = 300 if b.small else full, f"drawn-{solver}.gpfit"
        file = data(b, "ripples", rows, inputs, "gaussian")
        flags = "--kernel", f"{kernel}(variance=1,length=3)", "--noise-var", "0.01", "--solver", solver
        b.fit(file, names(inputs), "y", "--model", model, *flags)
        at = "--at", data(b, "near_and_far", file)
        bands, drawn = f"bands-{solver}.parquet", f"drawn-{solver}.parquet"
        b.run("gpfit", "predict", model, *at, "--out", bands)
        run = b.run("gpfit", "sample", model, *at, "--functions", "--draws", draws, "--out", drawn)
        work = f"{draws} draws as functions from {rows:,} rows, {solver}"
        yield score(f"{work}: the largest error of their sd", data(b, "against_bands", drawn, bands), high="0.10")
        yield Row(f"{work}: the time", duration(whole(run).seconds))


JOBS = [ishigami, uncertain_inputs, drawn_functions]
