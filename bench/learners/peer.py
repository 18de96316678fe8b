"""Time scikit-learn on one of the jobs of main.go, and print the same line of JSON.

    python bench/learners/peer.py ridge|svm|lasso

The objective and the residual are gpfit's, computed here after the timing. SVC's tolerance means
what gpfit's does. Lasso's bounds the duality gap, which is the weaker demand: compare the residuals.
"""

import argparse
import json
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Lasso
from sklearn.svm import SVC

Array = NDArray[np.float64]
Result = dict[str, float]


def columns(count: int, rows: int) -> Array:
    """Numbers in [-1, 1) from SplitMix64, column by column."""
    z = np.arange(1, count * rows + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    bits = (z ^ z >> np.uint64(31)) >> np.uint64(11)
    return np.asarray(bits / 2.0**52 - 1).reshape(count, rows).T


def surface(rows: int) -> tuple[Array, Array]:
    x = columns(9, rows)
    y = np.sin(3 * x[:, 0]) + 2 * x[:, 1] * x[:, 2] + x[:, 3] + 0.5 * x[:, 8]
    return np.ascontiguousarray(x[:, :8]), y


def fit(model: Any, x: Array, y: Array, repeat: int) -> float:
    """Fit the model, and return the best time."""
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        model.fit(x, y)
        times.append(time.perf_counter() - start)
    return min(times)


def ridge(size: int, repeat: int) -> Result:
    (x, y), lam = surface(size), 0.1
    model = KernelRidge(alpha=lam, kernel="rbf", gamma=0.5)
    seconds = fit(model, x, y, repeat)
    z, f = model.dual_coef_, model.predict(x)
    return {
        "seconds": seconds,
        "objective": float((y - f) @ (y - f) + lam * z @ f),
        "residual": float(np.abs(f + lam * z - y).max() / np.abs(f - y).max()),
        "non_zero": int(np.count_nonzero(z)),
    }


def svm(size: int, repeat: int) -> Result:
    (x, y), lam = surface(size), 0.5
    y, c = np.copysign(1, y), 1 / (2 * lam)
    model = SVC(C=c, gamma=0.5, tol=1e-3, cache_size=1000)
    seconds = fit(model, x, y, repeat)
    beta, f = np.zeros_like(y), model.decision_function(x)
    beta[model.support_] = model.dual_coef_[0]
    can_rise, can_fall = beta < np.maximum(0, c * y), beta > np.minimum(0, c * y)
    return {
        "seconds": seconds,
        "objective": float(np.maximum(0, 1 - y * f).sum() + lam * beta @ (f - model.intercept_[0])),
        "residual": float((y - f)[can_rise].max() - (y - f)[can_fall].min()),
        "non_zero": len(model.support_),
    }


def lasso(size: int, repeat: int) -> Result:
    rows, features, lam = size // 5, size, 60.0
    numbers = columns(features + 1, rows)
    x = np.asfortranarray(numbers[:, :features])
    for j in range(1, features):
        x[:, j] += 0.5 * x[:, j - 1]
    y = numbers[:, features] + x[:, ::100] @ ((1 + np.arange(features // 100) % 3) / 4)
    model = Lasso(alpha=lam / (2 * rows), tol=1e-6, max_iter=100_000)
    seconds = fit(model, x, y, repeat)
    w, r = model.coef_, model.predict(x) - y
    g = 2 * x.T @ r
    return {
        "seconds": seconds,
        "objective": float(r @ r + lam * np.abs(w).sum()),
        "residual": float(np.where(w == 0, np.abs(g) - lam, np.abs(g + lam * np.sign(w))).max() / lam),
        "non_zero": int(np.count_nonzero(w)),
    }


def main() -> None:
    jobs: dict[str, Callable[[int, int], Result]] = {"ridge": ridge, "svm": svm, "lasso": lasso}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--repeat", type=int, default=1, help="the number of runs")
    parser.add_argument("--size", type=int, default=10_000, help="the number of rows, or for lasso of features")
    args = parser.parse_args()
    print(json.dumps({"job": args.job, **jobs[args.job](args.size, args.repeat)}))


if __name__ == "__main__":
    main()
