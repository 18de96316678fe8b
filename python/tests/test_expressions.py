import pandas as pd
import pytest

import gpfit

EXACT = {"kernel": "rbf(variance=1e-9, length=1)", "noise_var": 1e-9}


@pytest.mark.parametrize("x", ["t=date(Y,M,D,h)", ["t=date(Y, M, D, h)"]])
def test_columns_may_be_expressions(x):
    rows = pd.DataFrame({"Y": 2024, "M": 2, "D": range(1, 7), "h": [3, 1, 4, 1, 5, 9], "a": [2, 7, 1, 8, 2, 8], "b": 2})
    rows["y"] = 2.0 * rows["h"] + 3 * rows["a"] * rows["b"]
    model = gpfit.fit(rows, x, "y", covariates=["hour(t)", "a:b"], **EXACT)
    parts = {"Y": [2024], "M": [2], "D": [3], "h": [10], "a": [5], "b": [1]}
    for at in (parts, {"t": pd.to_datetime(["2024-02-03T10:00"]), "a": [5], "b": [1]}):
        assert model.predict(at)["y_mean"].to_pylist() == pytest.approx([35], abs=1e-3)
