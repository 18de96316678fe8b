"""Time single calls of the Python client, and scikit-learn's on the same model, in one process."""

import os
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from datasets import cube, read, series, serve
from harness import agree
from peers import timed
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python" / "src"))
import gpfit
from gpfit.sklearn import GPRegressor

ROUNDS = 4
# OpenBLAS's threads spin for a while after their work, on the cores that the other side needs.
SETTLE_SECONDS = 0.2


def medians(calls: dict[str, Callable[[int], object]], count: int) -> dict[str, Any]:
    """Give each side its turns, so that a drift in the machine's speed falls on all."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for turn in np.array_split(np.arange(count), ROUNDS):
        for name, call in calls.items():
            time.sleep(SETTLE_SECONDS * (count > 100))
            call(0)
            times[name] += [timed(call, int(row))[0] for row in turn]
    return {name: np.median(seconds) for name, seconds in times.items()}


def one_row(rows: int, count: int) -> dict[str, Any]:
    """gpfit learns with its defaults, and scikit-learn is given the parameters that it found."""
    *inputs, y = (columns := read(cube(rows))).values()
    x, names = np.column_stack(inputs), list(columns)[:-1]
    at = np.random.default_rng(1).uniform(x.min(axis=0), x.max(axis=0), (count, 1, len(names)))
    ours = GPRegressor().fit(x, y)
    model, summary = ours.model_, ours.model_.summary
    *kernel, noise = (parameter["value"] for parameter in summary["parameters"])
    level = summary["trend"][0]["estimate"]
    peer = GaussianProcessRegressor(ConstantKernel(kernel[0]) * Matern(kernel[1:], nu=2.5), alpha=noise, optimizer=None)
    peer.fit(x, y - level)
    if summary["exact"]:
        agree(list(ours.predict(at[:5, 0])), list(peer.predict(at[:5, 0]) + level), 1e-6)

    def by_model(row: int) -> tuple[float, float]:
        bands = model.predict(dict(zip(summary["inputs"], at[row].T, strict=True)))
        return bands["y_mean"][0].as_py(), bands["y_sd"][0].as_py()

    calls: dict[str, Callable[[int], object]] = {
        "Model.predict": by_model,
        "GPRegressor.predict": lambda row: ours.predict(at[row], return_std=True),
        "peer": lambda row: peer.predict(at[row], return_std=True),
    }
    return {**medians(calls, count), "solver": summary["solver"], "members": summary["members"]}


def append(rows: int, count: int) -> dict[str, float]:
    data, fixed = read(series(rows)), {"kernel": "matern32(variance=1, length=50)", "noise_var": 0.09}

    def fit() -> gpfit.Model:
        return gpfit.fit(data, "t", "y", **fixed)

    fresh, model, end = min(timed(fit)[0] for _ in range(3)), fit(), data["t"].max()
    model = model.update({"t": [end + 1], "y": [0.0]})
    start = time.perf_counter()
    for step in range(count):
        model = model.update({"t": [end + 2 + step], "y": [0.0]})
    return {"fit": fresh, "update": (time.perf_counter() - start) / count}


if __name__ == "__main__":
    os.environ["GPFIT_BINARY"] = os.path.abspath("gpfit")
    warnings.simplefilter("ignore", gpfit.GpfitWarning)
    serve(one_row, append)
