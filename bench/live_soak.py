"""Make mixed calls from four threads, check each answer, and print the memory of both processes.

Usage: live_soak.py CALLS BINARY
"""

import json
import os
import pickle
import random
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python" / "src"))
import gpfit
from gpfit import _process

THREADS = 4
# The resident process gives unused memory back after a second's pause.
REST_SECONDS = 1.5
FIXED: dict[str, Any] = {"kernel": "matern32(variance=1, length=2)", "noise_var": 0.01}
GRID = np.linspace(0, 10, 200)


def expect(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"a wrong answer: {what}")


class Shared:
    """The models that all threads ask, and their right answers."""

    def __init__(self) -> None:
        rng = np.random.default_rng(0)
        a, b = rng.uniform(0, 10, (2, 100))
        self.rows = {"a": a, "b": b, "y": np.sin(a) + b / 5 + rng.normal(0, 0.1, len(a))}
        self.surface, self.series = gpfit.fit(self.rows, ["a", "b"], "y"), gpfit.fit(self.rows, "a", "y", **FIXED)
        self.bands = {id(model): model.predict({"a": GRID, "b": GRID}) for model in (self.surface, self.series)}


class Caller:
    def __init__(self, shared: Shared, seed: int) -> None:
        self.shared, self.rng, self.growing = shared, random.Random(seed), shared.series

    def run(self, calls: int) -> None:
        kinds: dict[Callable[[], None], float] = {
            self.one_row: 70,
            self.many_rows: 4,
            self.draw: 5,
            self.update: 10,
            self.fit: 3,
            self.pickled: 2,
            self.refused: 4,
            self.scored: 1,
            self.abandoned: 0.1,
        }
        for kind in self.rng.choices(list(kinds), list(kinds.values()), k=calls):
            kind()

    def ask(self, model: gpfit.Model, like: gpfit.Model) -> None:
        row = self.rng.randrange(len(GRID))
        got, want = model.predict({"a": GRID[row : row + 1], "b": GRID[row : row + 1]}), self.shared.bands[id(like)]
        expect(all(abs(got[c][0].as_py() - want[c][row].as_py()) < 1e-9 for c in ("y_mean", "y_sd")), "one row")

    def one_row(self) -> None:
        model = self.rng.choice([self.shared.surface, self.shared.series])
        self.ask(model, model)

    def many_rows(self) -> None:
        series = self.shared.series
        expect(series.predict({"a": GRID, "b": GRID}).equals(self.shared.bands[id(series)]), "many rows")

    def draw(self) -> None:
        expect(
            self.shared.series.sample({"a": GRID[:5]}, draws=2, seed=self.rng.getrandbits(32)).num_rows == 10, "draws"
        )

    def update(self) -> None:
        old = self.growing if self.growing.summary["rows"] < 200 else self.shared.series
        self.growing = old.update({"a": [old.summary["rows"] / 9], "y": [self.rng.random()]})
        expect(self.growing.summary["rows"] == old.summary["rows"] + 1, "an update")

    def fit(self) -> None:
        summary = gpfit.fit(self.shared.rows, "a", "y", **FIXED).summary
        expect(summary["log_evidence"] == self.shared.series.summary["log_evidence"], "a fit")

    def pickled(self) -> None:
        self.ask(pickle.loads(pickle.dumps(self.shared.series)), self.shared.series)

    def scored(self) -> None:
        expect(self.shared.series.check()["rows"] == 100, "a check")

    def refused(self) -> None:
        name = f"c{self.rng.getrandbits(32)}"
        try:
            self.shared.surface.predict({name: [1.0]})
        except gpfit.GpfitError as error:
            expect(name in str(error), "another call's error")
        else:
            expect(False, "no error")

    def abandoned(self) -> None:
        expect("y_mean" in next(self.shared.series.predict_batches(grid="a=0..10/0.0005")).schema.names, "a stream")


def megabytes() -> dict[str, float]:
    (process,) = _process._processes
    listed = subprocess.run(
        ["ps", "-o", "pid=,rss=", "-p", f"{os.getpid()},{process.pid}"], capture_output=True, check=True
    )
    sizes = {int(pid): int(kb) * 1024 / 1e6 for pid, kb in map(bytes.split, listed.stdout.splitlines())}
    return {"Python": sizes[os.getpid()], "gpfit": sizes[process.pid]}


def main(calls: int) -> None:
    shared = Shared()
    callers, busy, resting = [Caller(shared, seed) for seed in range(THREADS)], [], []
    with ThreadPoolExecutor(THREADS) as pool:
        for count in calls // 5, calls - calls // 5:
            runs = [pool.submit(caller.run, count // THREADS) for caller in callers]
            while wait(runs, timeout=1).not_done:
                busy.append(megabytes())
            for run in runs:
                run.result()
            time.sleep(REST_SECONDS)
            resting.append(megabytes())
    at_rest = {name: [sizes[name] for sizes in resting] for name in resting[0]}
    print(json.dumps({"at_rest": at_rest, "peak": {name: max(s[name] for s in busy + resting) for name in at_rest}}))


if __name__ == "__main__":
    os.environ["GPFIT_BINARY"] = sys.argv[2]
    warnings.simplefilter("ignore", gpfit.GpfitWarning)
    main(int(sys.argv[1]))
