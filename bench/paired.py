"""Time today's tree beside another commit's, in turn on the same files, with no peers."""

import functools
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import vecchia
from harness import HERE, Bench, Run, agree
from rows import duration
from speed import CUBE_INPUTS, LARGE, NOISE

HEADER = (
    "| Work | Runs | Then, best | Now, best | Now ÷ then, best | Median | Peak MB, then and now |\n" + "|---" * 7 + "|"
)
# Quick work is the noisiest, so it is repeated until this many seconds or rounds are spent.
ENOUGH_SECONDS, MOST_ROUNDS = 8, 15
# For each solver: its kind of generated data, the inputs, and a kernel with nothing to learn.
FIXED = {
    "dense": ("cube", CUBE_INPUTS, "matern52(variance=1, length=1)"),
    "statespace": ("series", "t", "matern32(variance=1, length=30)"),
    "vecchia": ("plane", "u,v", "matern52(variance=1, length=0.1)"),
}


@dataclass(frozen=True)
class Work:
    name: str
    command: list[object]
    # A gpfit command that each side runs first, untimed.
    setup: list[object] | None = None
    rounds: int = 3
    # A fit takes its parameters as known, unless the cost of averaging over them is the point.
    averaged: bool = False


def file(b: Bench, task: str, *args: object) -> str:
    """The full path of a generated file, which both sides read."""
    return str(b.folder / b.data(task, *args))


def fixed_fit(b: Bench, solver: str, rows: int, path: str = "") -> list[object]:
    kind, x, kernel = FIXED[solver]
    flags = ["--x", x, "--y", "y", "--kernel", kernel, "--noise-var", NOISE, "--solver", solver]
    return ["gpfit", "fit", path or file(b, kind, b.size(rows)), *flags]


def learned_fit(path: str, x: str, *flags: object) -> list[object]:
    return ["gpfit", "fit", path, "--x", x, "--y", "y", "--at", path, "--out", "bands.parquet", *flags]


def learned_bands(b: Bench, solver: str, rows: int, rounds: int = 3) -> Work:
    kind, x, kernel = LARGE[solver]
    command = learned_fit(file(b, kind, b.size(rows)), x, "--kernel", kernel, *["--solver", solver] * b.small)
    return Work(f"File to learned bands, {b.size(rows):,} rows, {solver}", command, rounds=rounds)


def cholesky(b: Bench) -> Iterator[Work]:
    yield Work(f"Cholesky, n = {b.size(4000):,}", ["engine", "cholesky", b.size(4000)])


def evidence(b: Bench) -> Iterator[Work]:
    yield Work(f"Evidence and gradient, n = {b.size(4000):,}", ["engine", "gradient", file(b, "cube", b.size(4000))])


def predict(b: Bench) -> Iterator[Work]:
    n, points = b.size(4000), max(b.size(2000), 200)
    files = file(b, "cube", n), file(b, "cube", points)
    yield Work(f"Mean and sd at {points:,} points, n = {n:,}", ["engine", "predict", *files])


def fit(b: Bench) -> Iterator[Work]:
    yield Work(f"Fixed parameters, n = {b.size(8000):,}", [*fixed_fit(b, "dense", 8000), "--model", "m.gpfit"])
    yield Work(
        f"File to learned bands, {b.size(1000):,} rows, dense", learned_fit(file(b, "cube", b.size(1000)), CUBE_INPUTS)
    )


def kalman(b: Bench) -> Iterator[Work]:
    yield Work(f"Evidence, {b.size(10**6):,} times", ["engine", "evidence", file(b, "series", b.size(10**6))])


def series(b: Bench) -> Iterator[Work]:
    yield learned_bands(b, "statespace", 10**5)
    yield learned_bands(b, "statespace", 10**7)


def plane(b: Bench) -> Iterator[Work]:
    yield learned_bands(b, "vecchia", 10**6, rounds=2)


def read(b: Bench) -> Iterator[Work]:
    rows = 10**7
    parquet = file(b, "series", b.size(rows))
    for kind, path in ("Parquet", parquet), ("CSV", file(b, "as_csv", parquet)):
        yield Work(f"Read {b.size(rows):,} rows of {kind}, fixed parameters", fixed_fit(b, "statespace", rows, path))


def draws(b: Bench) -> Iterator[Work]:
    for solver, rows, points in ("dense", 2000, 20_000), ("statespace", 10**5, 10**5), ("vecchia", 10**5, 15_000):
        at = file(b, FIXED[solver][0], b.size(points))
        yield Work(
            f"20 draws at {b.size(points):,} new rows, {solver} model of {b.size(rows):,} rows",
            ["gpfit", "sample", "m.gpfit", "--at", at, "--draws", 20, "--out", "draws.parquet"],
            [*fixed_fit(b, solver, rows), "--model", "m.gpfit"],
        )


def load(b: Bench) -> Iterator[Work]:
    for solver, rows in ("dense", 4000), ("statespace", 10**6), ("vecchia", 10**6):
        yield Work(
            f"Load and answer one query, {solver} model of {b.size(rows):,} rows",
            ["gpfit", "predict", "m.gpfit", "--at", file(b, FIXED[solver][0], 1)],
            [*fixed_fit(b, solver, rows), "--model", "m.gpfit"],
        )


def scattered(b: Bench) -> Iterator[Work]:
    at = b.folder / vecchia.data(b, "noisy_map", b.size(10**5), 1)
    for rows in b.size(10**5), b.size(10**6):
        train = b.folder / vecchia.data(b, "noisy_map", rows)
        yield Work(
            f"Bands at {b.size(10**5):,} scattered places, saved vecchia model of {rows:,} rows",
            ["gpfit", "predict", "m.gpfit", "--at", at, "--out", "bands.parquet"],
            ["gpfit", "fit", train, "--x", "u,v", "--y", "y", "--solver", "vecchia", "--model", "m.gpfit"],
        )


def fleet(b: Bench) -> Iterator[Work]:
    path = file(b, "fleet", b.size(1000), 200)
    yield Work(f"{b.size(1000):,} series of 200 rows, learned and predicted", learned_fit(path, "t", "--by", "id"))


def learners(b: Bench) -> Iterator[Work]:
    for job, size in ("ridge", 5000), ("svm", 10_000), ("lasso", 10_000):
        yield Work(f"Learner {job}, size {b.size(size):,}", ["learners", "-size", b.size(size), job])


def averaging(b: Bench) -> Iterator[Work]:
    """The plain command, beside a commit that takes learned parameters as known."""
    for kind, x, sizes in (
        ("series", "t", (20, 200, 900, 1000, 10**5)),
        ("plane", "u,v", (20, 200, 900, 1000, 3000, 10**5)),
        ("cube", CUBE_INPUTS, (50, 500, 1000)),
    ):
        for rows in map(b.size, sizes):
            yield Work(f"Averaged bands, {kind} of {rows:,} rows", learned_fit(file(b, kind, rows), x), averaged=True)
    few, many = file(b, "plane", 30), file(b, "plane", b.size(10**6))
    query: list[object] = ["gpfit", "fit", few, "--x", "u,v", "--y", "y", "--at", many, "--out", "bands.parquet"]
    yield Work(f"Averaged bands at {b.size(10**6):,} places, plane of 30 rows", query, averaged=True)
    for count, rows in (b.size(300), 200), (b.size(3000), 10):
        command = learned_fit(file(b, "fleet", count, rows), "t", "--by", "id")
        yield Work(f"Averaged bands, {count:,} series of {rows} rows", command, averaged=True)


JOBS: dict[str, Callable[[Bench], Iterator[Work]]] = {
    job.__name__: job
    for job in [
        cholesky,
        evidence,
        predict,
        fit,
        kalman,
        series,
        plane,
        read,
        draws,
        load,
        scattered,
        fleet,
        learners,
        averaging,
    ]
}


def row(name: str, then: list[Run], now: list[Run], seconds: Callable[[Run], float]) -> str:
    old, new = [seconds(run) for run in then], [seconds(run) for run in now]
    ratios = [f"{pick(new) / pick(old):.3f}" for pick in (min, statistics.median)]
    memory = ", ".join(f"{max(run.megabytes for run in runs):,.0f}" for runs in (then, now))
    return "| " + " | ".join([name, str(len(old)), duration(min(old)), duration(min(new)), *ratios, memory]) + " |"


@functools.cache
def has_parameters_flag(side: Bench) -> bool:
    return "--parameters" in side.run("gpfit", "fit", "--help").output


def measure(work: Work, sides: tuple[Bench, Bench], rounds: int | None) -> Iterator[str]:
    def run(side: Bench, command: list[object]) -> Run:
        known = command[1] == "fit" and not (work.averaged and side is sides[1]) and has_parameters_flag(side)
        return side.run(str(command[0]), *command[1:], *["--parameters", "best"] * known)

    if work.setup:
        for side in sides:
            run(side, work.setup)
    then, now = runs = list[Run](), list[Run]()
    end = time.perf_counter() + (0 if rounds else ENOUGH_SECONDS)
    while len(now) < (rounds or work.rounds) or len(now) < MOST_ROUNDS and time.perf_counter() < end:
        # The sides take turns to go first, so that a drift in the machine's speed favours neither.
        for i in (1, 0) if len(now) % 2 else (0, 1):
            runs[i].append(run(sides[i], work.command))
    if work.command[0] == "gpfit":
        yield row(work.name, then, now, lambda run: run.wall)
        return
    ours, theirs = (run.json.get("answer") or [run.json["objective"]] for run in (now[0], then[0]))
    agree(ours, theirs, 1e-6)
    yield row(work.name, then, now, lambda run: run.json["seconds"])
    if "single" in now[0].json:
        yield row("The same, one query", then, now, lambda run: run.json["single"])


def build(commit: str, folder: Path, small: bool) -> Bench:
    source = folder / "source"
    source.mkdir(parents=True)
    subprocess.run(["git", "archive", "--output", folder / "source.tar", commit], cwd=HERE.parent, check=True)
    shutil.unpack_archive(folder / "source.tar", source, filter="data")
    return Bench(folder, small, source)


def compare(now: Bench, commit: str, jobs: list[str], rounds: int | None) -> None:
    then = build(commit, now.folder / "then", now.small)
    print(f"- Then is {commit}, and now is the working tree. A ratio above 1 is a loss.\n\n{HEADER}", flush=True)
    for name in jobs or JOBS:
        for work in JOBS[name](now):
            for line in measure(work, (then, now), rounds):
                print(line, flush=True)
