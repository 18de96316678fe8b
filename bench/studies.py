"""Simulation studies of whether stated intervals hold."""

import json
from collections.abc import Iterator

from harness import Bench
from rows import Row, score


def calibration(b: Bench) -> Iterator[Row]:
    for line in b.run("calibration", "-sets", 4 if b.small else 1000).output.splitlines():
        case = json.loads(line)
        setting = f"{case['solver']}, {case['rows']:,} rows, {case['sets']:,} sets"
        for band in "pointwise", "predictive", "simultaneous":
            coverage, error = case[band]["coverage"], case[band]["error"]
            work = f"Coverage of 95% {band} bands, {'learned' if case['learned'] else 'true'} parameters, {setting}"
            found = f"{coverage:.4f} ± {error:.4f}"
            if case["learned"]:
                yield Row(work, found)
            else:
                yield Row(work, found, target="0.95 within 3 errors", met=abs(coverage - 0.95) <= 3 * error)


def velocity(b: Bench) -> Iterator[Row]:
    runs = 2 if b.small else 500
    # The program fails where the coverage misses its target, which here is one more row.
    for line in b.run("velocity", "-runs", runs, may_fail=True).output.splitlines()[1:]:
        name, truth, mean, sd, _, coverage = line.rsplit(maxsplit=5)
        work = f"Simulated station, {runs} runs: {name}"
        yield Row(work, f"{mean} (sd {sd}), covered in {coverage}", f"truth {truth}")
        if name == "velocity":
            yield score(f"{work}, coverage of its 95% interval", float(coverage), low="0.900", high="0.980")


JOBS = [calibration, velocity]
