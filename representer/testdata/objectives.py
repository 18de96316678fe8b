"""Write objectives.json: gpfit's objective at scikit-learn's solutions, on the shared data.

    python representer/testdata/objectives.py $GPFIT_SHARED/data > representer/testdata/objectives.json
"""

import json
import sys
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.svm import SVC

Case = dict[str, Any]
PENGUIN = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


def rbf(lengths: Any) -> str:
    return f"rbf(length={json.dumps(lengths.tolist())})"


def regression(x: Any, y: Any) -> Iterator[Case]:
    lengths, lam = np.round(3 * x.std(axis=0), 1), 0.5
    model = KernelRidge(alpha=lam, kernel="rbf", gamma=0.5).fit(x / lengths, y)
    f = model.predict(x / lengths)
    objective = ((y - f) ** 2).sum() + lam * model.dual_coef_ @ f
    yield {"peer": "KernelRidge", "kernel": rbf(lengths), "lambda": lam, "no_intercept": True, "objective": objective}

    for standardize in (True, False):
        scale = x.std(axis=0) if standardize else np.ones(x.shape[1])
        lam = 2000.0
        for penalty, model in (
            ("l1", Lasso(alpha=lam / (2 * len(y)), tol=1e-14, max_iter=10**6)),
            ("l2", Ridge(alpha=lam)),
        ):
            w = model.fit(x / scale, y).coef_
            size = np.abs(w).sum() if penalty == "l1" else w @ w
            yield {
                "peer": type(model).__name__,
                "features": "linear",
                "penalty": penalty,
                "lambda": lam,
                "no_standardize": not standardize,
                "objective": ((y - model.predict(x / scale)) ** 2).sum() + lam * size,
                "weights": (w / scale).tolist(),
                "intercept": model.intercept_,
            }


def classification(x: Any, y: Any) -> Iterator[Case]:
    lengths, lam, objective = np.round(2 * x.std(axis=0), 1), 0.05, 0.0
    for pair in combinations(sorted(set(y)), 2):
        rows = np.isin(y, pair)
        model = SVC(C=1 / (2 * lam), gamma=0.5, tol=1e-10).fit(x[rows] / lengths, y[rows])
        f, sign = model.decision_function(x[rows] / lengths), np.where(y[rows] == pair[1], 1, -1)
        norm = model.dual_coef_[0] @ (f[model.support_] - model.intercept_[0])
        objective += np.maximum(0, 1 - sign * f).sum() + lam * norm
    yield {"peer": "SVC", "loss": "hinge", "kernel": rbf(lengths), "lambda": lam, "objective": objective}

    z = (x - x.mean(axis=0)) / x.std(axis=0)
    model = LogisticRegression(C=1 / (2 * lam), solver="newton-cg", tol=1e-12).fit(z, y)
    own = model.predict_log_proba(z)[np.arange(len(y)), np.searchsorted(model.classes_, y)]
    objective = -own.sum() + lam * (model.coef_**2).sum()
    yield {"peer": "LogisticRegression", "loss": "logistic", "features": "linear", "lambda": lam, "objective": objective}


def main() -> None:
    cases = []
    for file, inputs, output, solve in (
        ("diabetes.csv", ["AGE", "SEX", "BMI", "BP", "S1", "S2", "S3", "S4", "S5", "S6"], "Y", regression),
        ("penguins.csv", PENGUIN[:3], PENGUIN[3], regression),
        ("penguins.csv", PENGUIN, "species", classification),
        ("penguins.csv", PENGUIN, "sex", classification),
    ):
        rows = pd.read_csv(Path(sys.argv[1]) / file)[[*inputs, output]].dropna()
        for case in solve(rows[inputs].to_numpy(float), rows[output].to_numpy()):
            cases.append({"file": file, "x": inputs, "y": output, "rows": len(rows), **case})
    lines = ",\n".join(json.dumps(case) for case in cases)
    print(f'{{"source": "objectives.py, with scikit-learn {sklearn.__version__}", "cases": [\n{lines}\n]}}')


if __name__ == "__main__":
    main()
