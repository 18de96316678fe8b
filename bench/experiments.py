"""Optimising test functions from Python, beside BoTorch's defaults."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import Bench, environment
from rows import Row, duration

SEEDS, BUDGETS = 20, {"Branin": 30, "Hartmann-6": 60}
PEER = ["python=3.12", "libblas=*=*openblas", "pytorch-cpu", "botorch=0.13"]
# BoTorch runs this many seeds in a process, which keeps each within the harness's limit.
SEEDS_AT_ONCE, SMALL_BUDGET = 4, 16


def loop(b: Bench, side: str, name: str, budget: int, seeds: range, python: Path | None = None) -> Any:
    return b.run("experiments_loops.py", side, json.dumps([name, budget, list(seeds)]), interpreter=python).json


def optimising(b: Bench) -> Iterator[Row]:
    """The median regret after the same budget from the same rows, and the time of all the loops."""
    for name, full in BUDGETS.items():
        seeds, budget = range(b.size(SEEDS)), SMALL_BUDGET if b.small else full
        ours, work = loop(b, "gpfit", name, budget, seeds), f"{name}, {budget} evaluations, {len(seeds)} seeds"
        regret = statistics.median(ours["regrets"])
        if b.small:
            yield Row(f"{work}: median regret", f"{regret:.2g}", "BoTorch takes a minute to install")
            continue
        python = environment("botorch-1", PEER)
        runs = [loop(b, "botorch", name, budget, seeds[k : k + SEEDS_AT_ONCE], python) for k in seeds[::SEEDS_AT_ONCE]]
        peer, theirs = f"BoTorch {runs[0]['version']}", statistics.median(r for run in runs for r in run["regrets"])
        yield Row(f"{work}: median regret", f"{regret:.2g}", f"{peer} {theirs:.2g}", "", "no worse", regret <= theirs)
        seconds = sum(run["seconds"] for run in runs)
        ratio = seconds / ours["seconds"]
        times = duration(ours["seconds"]), f"{peer} {duration(seconds)}"
        yield Row(f"{work}: time", *times, f"{ratio:.1f}×", "≥ 10×", ratio >= 10)


JOBS = [optimising]
