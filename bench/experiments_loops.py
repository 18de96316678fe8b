"""Optimise a test function, as a user of each side would: experiments_loops.py TASK '[JSON arguments]'.

Both sides start from the same rows of a seed, and fit anew before each measurement. Times leave out imports.
"""

import json
import os
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Problem(NamedTuple):
    function: Callable[[Array], float]
    bounds: list[tuple[float, float]]
    least: float


def branin(x: Array) -> float:
    valley = x[1] - 5.1 / (4 * np.pi**2) * x[0] ** 2 + 5 / np.pi * x[0] - 6
    return float(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x[0]) + 10)


HARTMANN_DEPTHS = np.array([1, 1.2, 3, 3.2])
HARTMANN_RATES = np.array(
    [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14], [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]]
)
HARTMANN_CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def hartmann6(x: Array) -> float:
    return float(-HARTMANN_DEPTHS @ np.exp(-(HARTMANN_RATES * (x - HARTMANN_CENTRES) ** 2).sum(axis=1)))


PROBLEMS = {
    "Branin": Problem(branin, [(-5, 10), (0, 15)], 5 / (4 * np.pi)),
    "Hartmann-6": Problem(hartmann6, [(0, 1)] * 6, -3.322368011415515),
}


def optimise(name: str, budget: int, seeds: list[int], choose: Callable[[Array, Array, int], Array]) -> dict[str, Any]:
    """Start from 2(d + 1) uniform rows. The regret is the least value measured, less the function's least."""
    problem, regrets, start = PROBLEMS[name], [], time.perf_counter()
    low, high = np.array(problem.bounds, dtype=float).T
    for seed in seeds:
        x = np.random.default_rng(seed).uniform(low, high, (2 * (len(low) + 1), len(low)))
        y = np.array([problem.function(row) for row in x])
        while len(y) < budget:
            row = choose(x, y, seed)
            x, y = np.vstack([x, row]), np.append(y, problem.function(row))
        regrets.append(y.min() - problem.least)
    return {"regrets": regrets, "seconds": time.perf_counter() - start}


def with_gpfit(name: str, budget: int, seeds: list[int]) -> dict[str, Any]:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python" / "src"))
    import gpfit

    warnings.simplefilter("ignore", gpfit.GpfitWarning)
    inputs = [f"x{j}" for j in range(len(PROBLEMS[name].bounds))]
    bounds = dict(zip(inputs, PROBLEMS[name].bounds, strict=True))

    def choose(x: Array, y: Array, seed: int) -> Array:
        model = gpfit.fit({**dict(zip(inputs, x.T, strict=True)), "y": y}, inputs, "y", binary=os.path.abspath("gpfit"))
        row = model.suggest(bounds=bounds, goal="min", seed=seed)
        return np.array([row[column][0].as_py() for column in inputs])

    return optimise(name, budget, seeds, choose)


def with_botorch(name: str, budget: int, seeds: list[int]) -> dict[str, Any]:
    """The model, the acquisition function and the optimiser's settings are those of BoTorch's README."""
    import botorch
    import torch
    from botorch.acquisition import LogExpectedImprovement
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.models.transforms import Normalize, Standardize
    from botorch.optim import optimize_acqf
    from gpytorch.mlls import ExactMarginalLogLikelihood

    warnings.simplefilter("ignore")
    torch.set_num_threads(1)  # More only slow matrices this small.
    bounds = torch.tensor(PROBLEMS[name].bounds, dtype=torch.double).T

    def choose(x: Array, y: Array, seed: int) -> Array:
        torch.manual_seed(1000 * seed + len(y))
        gains = torch.tensor(-y).unsqueeze(-1)
        model = SingleTaskGP(
            torch.tensor(x), gains, input_transform=Normalize(d=x.shape[1]), outcome_transform=Standardize(m=1)
        )
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        acquisition = LogExpectedImprovement(model, best_f=gains.max())
        row, _ = optimize_acqf(acquisition, bounds=bounds, q=1, num_restarts=5, raw_samples=20)
        return np.array(row[0].tolist())

    return optimise(name, budget, seeds, choose) | {"version": botorch.__version__}


if __name__ == "__main__":
    task = {"gpfit": with_gpfit, "botorch": with_botorch}[sys.argv[1]]
    print(json.dumps(task(*json.loads(sys.argv[2]))))
