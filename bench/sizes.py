"""The plain command at the sizes that lie between the other jobs."""

import json
from collections.abc import Iterator
from typing import Any

from accuracy import regression_set
from harness import Bench, Run, whole
from rows import Row, in_seconds, in_units, score

# Up to this many rows the exact solver learns too. Beyond, that takes minutes, so it is given the learned values.
MOST_LEARNED_EXACTLY, MOST_EXACT = 8000, 24_000


def data(b: Bench, task: str, *args: object) -> Any:
    return b.run("sizes_data.py", task, json.dumps(args)).json


def names(letter: str, count: int) -> str:
    return ",".join(f"{letter}{i}" for i in range(count))


def bands(b: Bench, files: list[str], inputs: int, outputs: int, *flags: object, out: str = "bands.parquet") -> Run:
    columns = "--x", names("x", inputs), "--y", names("y", outputs)
    return b.run("gpfit", "fit", files[0], *columns, "--at", files[1], "--out", out, "--json", *flags)


def map_sizes(b: Bench) -> Iterator[Row]:
    for kind in "map", "smooth", "rough":
        for rows in [1300] if b.small else [1000, 4000, 7900, 24_000, 100_000]:
            files = data(b, "field", kind, rows, 2, 1)
            run, work = bands(b, files, 2, 1), f"The {kind} surface, {rows:,} rows"
            yield in_units(f"{work}, by {run.json['solver']}", whole(run), b.unit, 4, 500)
            if rows > MOST_EXACT:
                continue
            learned = ["--kernel", run.json["kernel"], "--noise-var", run.json["noise_var"][0]]
            bands(b, files, 2, 1, "--solver", "dense", *learned * (rows > MOST_LEARNED_EXACTLY), out="exact.parquet")
            errors = data(b, "departure", "bands.parquet", "exact.parquet")
            yield score(f"{work}: means from dense's, in sds", errors["mean"], high="0.100")
            yield score(f"{work}: sds from dense's", errors["sd"], high="0.030")


def tiny_groups(b: Bench) -> Iterator[Row]:
    count = b.size(100_000)
    file = data(b, "groups", count, 5)
    command = "fit", file, "--x", "x", "--y", "y", "--by", "k", "--at", file, "--out", "bands.parquet"
    yield in_units(f"{count:,} groups of 5 rows", whole(b.run("gpfit", *command)), b.unit, 10, 500)
    fixed = b.run("gpfit", *command, "--kernel", "matern52(variance=1, length=2)", "--noise-var", 0.01)
    yield in_units("The same with fixed parameters", whole(fixed), b.unit, 10, 500)


def many_columns(b: Bench) -> Iterator[Row]:
    outputs, inputs = (5, 45) if b.small else (50, 300)
    command = "fit", data(b, "many_outputs", outputs), "--x", "x", "--y", names("y", outputs)
    for coupling in "correlated", "independent":
        run = b.run("gpfit", *command, "--outputs", coupling)
        yield in_seconds(f"{outputs} {coupling} outputs of 100 rows", whole(run), 10)
    run = b.run("gpfit", "fit", data(b, "many_inputs", inputs), "--x", names("x", inputs), "--y", "y")
    yield in_seconds(f"{inputs} inputs of 500 rows", whole(run), 10)


def kin8nm_whole(b: Bench) -> Iterator[Row]:
    run, scores, _, _ = regression_set(b, "kin8nm", "--kernel", "matern52 + matern52")
    yield in_seconds("kin8nm, all rows, two summands: learn and predict", whole(run), 20)
    yield Row("The same: log evidence; test RMSE", f"{run.json['log_evidence']:.1f}; {scores['rmse']:.4f}")


JOBS = [map_sizes, tiny_groups, many_columns, kin8nm_whole]
