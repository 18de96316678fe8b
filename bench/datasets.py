"""Make the benchmarks' files, and score predictions: datasets.py TASK '[JSON arguments]'.

Files go in the working directory, and the result is printed as JSON.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]
NOISE_SD = 0.3


def read(path: str) -> Columns:
    table = pyarrow.csv.read_csv(path) if path.endswith(".csv") else pq.ParquetFile(path).read()
    return {name: table[name].to_numpy() for name in table.column_names}


def write(stem: str, columns: Columns, rows: Array | slice = slice(None)) -> str:
    pq.write_table(pa.table({name: values[rows] for name, values in columns.items()}), f"{stem}.parquet")
    return f"{stem}.parquet"


def cube(n: int) -> str:
    rng = np.random.default_rng(n)
    x = rng.random((8, n))
    y = np.sin(3 * x[0]) + 2 * x[1] * x[2] + x[3:].mean(axis=0) + rng.normal(0, NOISE_SD, n)
    return write(f"cube{n}", {f"x{i}": column for i, column in enumerate(x)} | {"y": y})


def wander(rng: np.random.Generator, n: int, length: float) -> Columns:
    """Noisy values at uneven times about 1 apart, of a process with a Matérn 3/2 spectrum and variance 1."""
    t, size = np.arange(n) + 0.9 * rng.random(n), max(n + 1, 1000)
    amplitude = 1 / (3 / length**2 + (2 * np.pi * np.fft.rfftfreq(size)) ** 2)
    f = np.fft.irfft(np.fft.rfft(rng.normal(size=size)) * amplitude, size)
    return {"t": t, "y": np.interp(t, np.arange(size), f / f.std()) + rng.normal(0, NOISE_SD, n)}


def series(n: int, seed: int = 0) -> str:
    return write(f"series{n}-{seed}", wander(np.random.default_rng([n, seed]), n, 30))


def fleet(count: int, rows: int) -> str:
    rng = np.random.default_rng(count)
    members = [wander(rng, rows, rng.uniform(5, 50)) for _ in range(count)]
    columns = {name: np.concatenate([member[name] for member in members]) for name in "ty"}
    return write("fleet", columns | {"id": np.repeat(np.arange(count), rows)})


def plane(n: int, seed: int = 0) -> str:
    """Scattered noisy values of one surface, which has waves from the unit square's size to a hundredth of it."""
    waves, rng = np.random.default_rng(0), np.random.default_rng([n, seed])
    (u, v), y = rng.random((2, n)), rng.normal(0, NOISE_SD, n)
    for frequency in np.geomspace(1, 100, 60):
        angle, phase = waves.uniform(0, 2 * np.pi, 2)
        y += 0.5 / frequency * np.cos(2 * np.pi * frequency * (u * np.cos(angle) + v * np.sin(angle)) + phase)
    return write(f"plane{n}-{seed}", {"u": u, "v": v, "y": y})


def terrain(n: int, seed: int = 0) -> str:
    """Scattered, nearly exact values of one rough surface, whose variogram rises in proportion to the distance."""
    waves, rng = np.random.default_rng(0), np.random.default_rng([n, seed])
    (u, v), y = rng.random((2, n)), rng.normal(0, 0.01, n)
    for frequency in np.geomspace(0.5, 500, 600):
        angle, phase = waves.uniform(0, 2 * np.pi, 2)
        y += 0.1 / np.sqrt(frequency) * np.cos(2 * np.pi * frequency * (u * np.cos(angle) + v * np.sin(angle)) + phase)
    return write(f"terrain{n}-{seed}", {"u": u, "v": v, "y": y})


def as_csv(path: str) -> str:
    name = f"{Path(path).stem}.csv"
    pyarrow.csv.write_csv(pq.ParquetFile(path).read(), name)
    return name


def first(path: str, rows: int) -> str:
    return write(f"first-{Path(path).stem}", read(path), slice(rows))


def thinned(path: str, rows: int) -> str:
    step = max(pq.read_metadata(path).num_rows // rows, 1)
    return write(f"thinned-{Path(path).stem}", read(path), slice(None, None, step))


def describe(path: str) -> dict[str, Any]:
    """The names of the columns, and the sd of the last."""
    columns = read(path)
    return {"columns": list(columns), "sd": float([*columns.values()][-1].std())}


def centred_co2(path: str, before: float) -> str:
    columns = read(path)
    early = columns["decimal_date"] < before
    co2 = columns["average"] - columns["average"][early].mean()
    return write("co2", {"year": columns["decimal_date"], "co2": co2}, early)


def jura(path: str) -> list[str]:
    """All sites with cadmium hidden at the test sites, and those sites."""
    columns = read(path)
    test = columns["split"] != "train"
    hidden = columns | {"Cd": np.where(test, np.nan, columns["Cd"])}
    return [write("jura-train", hidden), write("jura-test", columns, test)]


def cut_gaps(train_path: str, gaps_path: str) -> list[str]:
    """Split the training rows by the real gaps' mask, mirrored from north to south."""
    train, gaps = read(train_path), read(gaps_path)
    i, j = (np.unique(np.r_[train[x], gaps[x]].round(5), return_inverse=True)[1] for x in ("lat", "lon"))
    n, mask = len(train["temp"]), np.zeros((i.max() + 1, j.max() + 1), bool)
    mask[i[n:], j[n:]] = True
    cut = mask[::-1][i[:n], j[:n]]
    return [write("satellite-kept", train, ~cut), write("satellite-cut", train, cut)]


def errors(y: Array, centre: Array, sd: Array) -> dict[str, float]:
    from scipy.special import ndtr  # slow to import, and most tasks do without

    e = y - centre
    z = e / sd
    return {
        "mae": np.abs(e).mean(),
        "rmse": np.sqrt(np.mean(e**2)),
        "nll": np.mean(z**2 + np.log(2 * np.pi * sd**2)) / 2,
        "crps": np.mean(sd * (z * (2 * ndtr(z) - 1) + (np.sqrt(2) * np.exp(-(z**2) / 2) - 1) / np.sqrt(np.pi))),
    }


def scores(bands_path: str, truth_path: str, name: str) -> dict[str, float]:
    """Score 95% predictive bands. A model of logarithms is judged by its median."""
    bands, y = read(bands_path), read(truth_path)[name]
    lower, upper = bands[f"{name}_pred_lower"], bands[f"{name}_pred_upper"]
    outside = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    return errors(y, bands.get(f"{name}_median", bands[f"{name}_mean"]), bands[f"{name}_pred_sd"]) | {
        "interval score": np.mean(upper - lower + 2 / 0.05 * outside),
        "coverage": np.mean(outside == 0),
    }


def departure(bands_path: str, exact_path: str) -> dict[str, float]:
    """How far latent bands lie from the exact ones: the RMS error of the mean in exact sds, and the sds' ratio."""
    bands, exact = read(bands_path), read(exact_path)
    miss = (bands["y_mean"] - exact["y_mean"]) / exact["y_sd"]
    return {"mean": np.sqrt(np.mean(miss**2)), "sd": np.mean(bands["y_sd"] / exact["y_sd"])}


def serve(*tasks: Callable[..., object]) -> None:
    """Do the task that the command line names."""
    print(json.dumps({task.__name__: task for task in tasks}[sys.argv[1]](*json.loads(sys.argv[2]))))


if __name__ == "__main__":
    files = cube, series, fleet, plane, terrain, as_csv, first, thinned, centred_co2, jura, cut_gaps
    serve(*files, describe, scores, departure)
