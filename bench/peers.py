"""Time a peer on one task: peers.py TASK '[JSON arguments]'.

Times leave out imports and files. An "answer" is for comparison with that of the program in engine/,
which has the same models and repeats.
"""

import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import celerite2
import numpy as np
from datasets import NOISE_SD, Array, errors, read, serve
from scipy.linalg import lapack, toeplitz
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from threadpoolctl import threadpool_info, threadpool_limits

Result = dict[str, Any]
NOISE = NOISE_SD**2


def timed(work: Callable[..., Any], *args: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*args, **options)
    return time.perf_counter() - start, result


def best(repeats: int, work: Callable[[], Any]) -> tuple[float, Any]:
    return min((timed(work) for _ in range(repeats)), key=lambda run: run[0])


def matrices(path: str) -> tuple[Array, Array]:
    """The last column is the output."""
    *x, y = read(path).values()
    return np.column_stack(x).astype(float), y.astype(float)


def versions() -> Result:
    blas = [pool for pool in threadpool_info() if pool["internal_api"] == "openblas"]
    text = [f"{name} {version(name)}" for name in ("scikit-learn", "celerite2")]
    text += [f"OpenBLAS {b['version']} with {b['architecture']} kernels on {b['num_threads']} threads" for b in blas]
    return {"text": ", ".join(text), "kernels": [b["architecture"] for b in blas]}


def cholesky(n: int) -> Result:
    """Factor in place, in whichever triangle is faster."""
    a, times = toeplitz(np.exp(-10 * np.arange(n) / n) + (np.arange(n) == 0)).T, []
    factor = np.empty_like(a, order="F")
    for lower in 1, 0, 1, 0, 1:
        factor[:] = a
        times.append(timed(lapack.dpotrf, factor, lower=lower, clean=0, overwrite_a=1)[0])
    return {"seconds": min(times), "answer": [2 * np.log(factor.diagonal()).sum()]}


def matern(inputs: int) -> Any:
    return ConstantKernel(1.0) * Matern(np.ones(inputs), nu=2.5)


def gradient(path: str) -> Result:
    model = GaussianProcessRegressor(matern(8) + WhiteKernel(NOISE), alpha=0, optimizer=None).fit(*matrices(path))
    seconds, (value, slopes) = best(2, lambda: model.log_marginal_likelihood(model.kernel_.theta, eval_gradient=True))
    return {"seconds": seconds, "answer": [value, *slopes[1:9]]}


def predict(path: str, query_path: str) -> Result:
    model = GaussianProcessRegressor(matern(8), alpha=NOISE, optimizer=None).fit(*matrices(path))
    at, _ = matrices(query_path)
    seconds, (mean, sd) = best(3, lambda: model.predict(at, return_std=True))
    single = np.median([timed(model.predict, at[i : i + 1], return_std=True)[0] for i in range(200)])
    return {"seconds": seconds, "single": single, "answer": [mean[0], sd[0], mean @ mean, sd @ sd]}


def evidence(path: str) -> Result:
    columns = read(path)
    # celerite2's Matérn 3/2 is exact as eps goes to zero, at no cost in time.
    process = celerite2.GaussianProcess(celerite2.terms.Matern32Term(sigma=1, rho=30, eps=1e-5))

    def evaluate() -> Any:
        process.compute(columns["t"], diag=NOISE, check_sorted=False)
        return process.log_likelihood(columns["y"])

    seconds, value = best(20, evaluate)
    return {"seconds": seconds, "answer": [value]}


def learned(x: Array, y: Array, at: Array) -> tuple[float, Array, Array]:
    """Learn Matérn 5/2 and noise from one start on standardised columns, and return the evidence, mean and sd."""
    centre, scale = x.mean(axis=0), x.std(axis=0)
    model = GaussianProcessRegressor(matern(x.shape[1]) + WhiteKernel(0.1), normalize_y=True)
    mean, sd = model.fit((x - centre) / scale, y).predict((at - centre) / scale, return_std=True)
    return model.log_marginal_likelihood_value_ - len(y) * np.log(y.std()), mean, sd


def learn(path: str, test_path: str) -> Result:
    at, truth = matrices(test_path)
    seconds, (value, mean, sd) = timed(learned, *matrices(path), at)
    return {"seconds": seconds, "evidence": value, **errors(truth, mean, sd)}


def loop(path: str, sample: int) -> Result:
    """Learn and predict the first series one by one, with BLAS on one thread or on all, whichever is faster."""
    columns, times = read(path), []
    members = [(columns["t"][columns["id"] == i, None], columns["y"][columns["id"] == i]) for i in range(sample)]
    for threads in 1, None:
        with threadpool_limits(threads):
            seconds, total = timed(lambda: sum(learned(t, y, t)[0] for t, y in members))
        times.append(seconds)
    return {"seconds": min(times), "evidence": total}


if __name__ == "__main__":
    serve(versions, cholesky, gradient, predict, evidence, learn, loop)
