"""Make the files of emulators.py, and score its results: emulators_data.py TASK '[JSON arguments]'."""

import numpy as np
from datasets import read, serve, write

NOISE_SD = 0.1
# The inputs' sds, where the surface has a length of about 1 and the data spans 6.
INPUT_SDS = [0.03, 0.3, 1.0, 3.0]


def ishigami(rows: int, seed: int) -> str:
    a, b, c = np.random.default_rng(seed).uniform(-np.pi, np.pi, (3, rows))
    y = np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a)
    return write(f"ishigami{rows}-{seed}", {"a": a, "b": b, "c": c, "y": y})


def ripples(rows: int, inputs: int, kind: str) -> str:
    rng = np.random.default_rng(inputs)
    x = rng.uniform(0, 6, (inputs, rows))
    f = np.sin(1.5 * x[0] + np.cos(x[1:]).sum(0))
    noisy = f + rng.normal(0, NOISE_SD, rows)
    y = {"gaussian": noisy, "log": np.exp(noisy), "poisson": rng.poisson(10 * np.exp(f))}[kind]
    return write(f"ripples{rows}-{inputs}-{kind}", {f"x{d}": x[d] for d in range(inputs)} | {"y": y})


def blurred(inputs: int, draws: int) -> list[str]:
    """A query with a row for each of INPUT_SDS, and so many random places for each row."""
    rng, sds = np.random.default_rng(draws), np.array(INPUT_SDS)
    centres = rng.uniform(1, 5, (inputs, len(sds)))
    places = centres[..., None] + sds[:, None] * rng.standard_normal((inputs, len(sds), draws))
    return [
        write(f"blurred{inputs}", {f"x{d}": centres[d] for d in range(inputs)} | {"s": sds}),
        write(f"places{inputs}", {f"x{d}": places[d].ravel() for d in range(inputs)}),
    ]


def against_places(ours_path: str, places_path: str) -> list[float]:
    """The largest errors of a new measurement's mean and sd, as shares of its sd over the random places."""
    ours, each = read(ours_path), read(places_path)
    means, sds = (each[name].reshape(len(INPUT_SDS), -1) for name in ("y_mean", "y_pred_sd"))
    sd = np.sqrt(means.var(1) + (sds**2).mean(1))
    return [float(np.abs(gap / sd).max()) for gap in (ours["y_mean"] - means.mean(1), ours["y_pred_sd"] - sd)]


def near_and_far(path: str) -> str:
    """Places from on top of the rows to far beyond them."""
    rows = read(path)
    steps = np.repeat([0, 1e-4, 1e-2, 0.1, 1, 10], 50)
    return write(f"near-{path}", {name: x[: len(steps)] + steps for name, x in rows.items() if name != "y"})


def against_bands(draws_path: str, bands_path: str) -> float:
    """The largest error, over the distances of near_and_far, of the draws' root mean square about the mean, in sds."""
    bands = read(bands_path)
    z = (read(draws_path)["y"].reshape(-1, len(bands["y_mean"])) - bands["y_mean"]) / bands["y_sd"]
    return float(np.abs(np.sqrt((z**2).reshape(len(z), 6, -1).mean((0, 2))) - 1).max())


if __name__ == "__main__":
    serve(ishigami, ripples, blurred, against_places, near_and_far, against_bands)
