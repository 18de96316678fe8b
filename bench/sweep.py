"""The plain command over all sizes, to find cliffs, and beside its peers for a picture.

GPFIT_SWEEP_LINES names some of the lines, with commas, and GPFIT_SWEEP_ROWS caps the rows. With GPFIT_SWEEP_CLOCK=cpu,
time is that of the processors divided by their number, which serves on a busy machine.
"""

import json
import os
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from harness import HERE, Bench, Skipped, TimedOut, Timing, environment
from rows import Row, duration
from sizes import bands, data


class Line(NamedTuple):
    inputs: int
    outputs: int = 1
    kernel: str = "matern52"
    kind: str = "map"


LINES = {
    **{f"inputs{d}": Line(d) for d in (1, 2, 3, 8, 30)},
    "series_outputs": Line(1, 3),
    "map_outputs": Line(2, 3),
    "series_rbf": Line(1, kernel="rbf"),
    "series_season": Line(1, kernel="matern32 + periodic(period=24)", kind="season"),
    "map_smooth": Line(2, kind="smooth"),
    "map_rbf": Line(2, kernel="rbf", kind="smooth"),
    "map_rough": Line(2, kernel="matern12", kind="rough"),
    "map_sum": Line(2, kernel="matern52 + matern12"),
}
# A line ends after its first run over LAST_UNITS. Differences under NOISE_UNITS or NOISE_MB are the machine's own.
LAST_UNITS, CLIFF, NOISE_UNITS, NOISE_MB = 30, 1.5, 0.15, 100
# Every job could be done in time and memory that grow as the rows, but for their sort.
EXCESS_GROWTH = 1.5
# A line of the picture ends before a run that is foreseen to take more seconds than this.
LONGEST_DRAWN = 25
PEERS = ["python=3.12", "libblas=*=*openblas", "pytorch-cpu", "gpytorch", "r-mgcv", "pyarrow", "matplotlib-base"]
PICTURE = HERE.parent / "docs" / "images" / "time-against-rows.svg"


def ladder(b: Bench, steps: int) -> list[int]:
    """From 100 to 10⁷ rows, at so many steps a decade."""
    most = 500 if b.small else float(os.environ.get("GPFIT_SWEEP_ROWS", "1e7"))
    return [rows for step in range(2 * steps, 7 * steps + 1) if (rows := round(10 ** (step / steps))) <= most]


def plain(b: Bench, line: Line) -> dict[int, Timing]:
    times, by_cpu = {}, os.environ.get("GPFIT_SWEEP_CLOCK") == "cpu"
    for rows in ladder(b, 3):
        files = data(b, "field", line.kind, rows, line.inputs, line.outputs)
        try:
            run = bands(b, files, line.inputs, line.outputs, "--kernel", line.kernel)
        except TimedOut as late:
            run = late.run
        times[rows] = Timing(run.cpu / (os.cpu_count() or 1) if by_cpu else run.wall, run.megabytes)
        if times[rows].seconds > LAST_UNITS * b.unit and not b.small:
            break
    return times


def cliffs(costs: dict[int, float], noise: float, what: str) -> Iterator[str]:
    for rows, cost in costs.items():
        least, at = min((other, more) for more, other in costs.items() if more >= rows)
        if cost > max(CLIFF * least, least + noise):
            yield f"{rows:,} rows take {cost / least:.1f}× the {what} of {at:,}"
    for (fewer, before), (rows, cost) in pairwise(costs.items()):
        if cost > EXCESS_GROWTH * before * rows / fewer + noise:
            yield f"{what} grows {cost / before:.1f}× from {fewer:,} to {rows:,} rows"


def sweep(b: Bench) -> Iterator[Row]:
    chosen = os.environ.get("GPFIT_SWEEP_LINES", "inputs1,inputs3" if b.small else ",".join(LINES))
    for name in chosen.split(","):
        times = plain(b, LINES[name])
        units = {rows: t.seconds / b.unit for rows, t in times.items()}
        megabytes = {rows: t.megabytes for rows, t in times.items()}
        found = [*cliffs(units, NOISE_UNITS, "time"), *cliffs(megabytes, NOISE_MB, "memory")]
        figures = "; ".join(f"{rows:,}: {cost:.2g}" for rows, cost in units.items())
        memory = f"{max(megabytes.values()):,.0f} MB"
        yield Row(f"Sweep of {name}, in units by rows", figures, "", "; ".join(found), "no cliff", not found, memory)


class Point(NamedTuple):
    rows: int
    seconds: float  # of the work alone
    wall: float


def foreseen(line: list[Point], rows: int) -> float:
    """The seconds of a line's next run, if it grows as it last did, and its work at least as the rows."""
    if len(line) < 2:
        return 0
    before, last = line[-2:]
    return max(last.wall**2 / before.wall, last.seconds * max(last.seconds / before.seconds, rows / last.rows))


def panel(b: Bench, inputs: int, python: Path) -> dict[str, list[Point]]:
    """Run all sides on each size in turn. Only a peer's time leaves out starting and files."""
    peers = {
        "scikit-learn": ("scikit.py", "bands", None),
        "GPyTorch": ("curves.py", "gpytorch_bands", python),
        "mgcv's bam": ("curves.py", "bam_bands", python),
    } | ({"celerite2": ("peers.py", "bands", None)} if inputs == 1 else {})
    lines: dict[str, list[Point]] = {name: [] for name in ("gpfit", *peers)}
    going = list(lines)
    for rows in ladder(b, 2):
        if not (going := [name for name in going if foreseen(lines[name], rows) <= LONGEST_DRAWN]):
            break
        files = data(b, "field", "map", rows, inputs, 1)
        for name in going:
            if name in peers:
                program, task, interpreter = peers[name]
                run = b.run(program, task, json.dumps(files), interpreter=interpreter)
            else:
                run = bands(b, files, inputs, 1, "--kernel", "matern32")
            lines[name].append(Point(rows, run.json["seconds"] if name in peers else run.wall, run.wall))
    return lines


def curves(b: Bench) -> Iterator[Row]:
    """Draw time against rows, for a series and a map. Each side learns its parameters and gives bands."""
    if b.small:
        raise Skipped("its peers take some minutes to install")
    python, panels = environment("curves-1", PEERS), {}
    for title, inputs in ("A series", 1), ("A map", 2):
        panels[title] = {name: [point[:2] for point in line] for name, line in panel(b, inputs, python).items()}
        for name, line in panels[title].items():
            yield Row(f"{title}, {name}", "; ".join(f"{rows:,}: {duration(seconds)}" for rows, seconds in line))
    b.run("curves.py", "draw", json.dumps([panels, str(PICTURE)]), interpreter=python)


# These run only when they are named, or at the small scale.
JOBS = [sweep, curves]
