import pandas as pd
import pytest

import gpfit

SITES = pd.DataFrame({"x": range(1, 7), "site": [1, 2, 3] * 2, "y": [0, 5, 1, 0.1, 5.2, 0.9]})


def terms(model):
    return [c["term"] for c in model.summary["trend"]]


def test_a_categorical_of_numbers_gives_indicators(tmp_path):
    frame = SITES.astype({"site": "category"})
    frame.to_parquet(tmp_path / "sites.parquet")
    for data in frame, tmp_path / "sites.parquet":
        assert terms(gpfit.fit(data, "x", "y", covariates="site")) == ["constant", "site=2", "site=3"]
    assert terms(gpfit.fit(SITES, "x", "y", covariates="site")) == ["constant", "site"]


@pytest.mark.parametrize(
    ("dtype", "labels", "asked"),
    [
        ("uint64", [10**19 + 1, 10**19 + 2], ["10000000000000000001", "10000000000000000002.0"]),
        ("float32", [1.1, 2], [1.1, 2]),
    ],
)
def test_typed_numbers_are_labels_for_category(dtype, labels, asked):
    data = pd.DataFrame({"k": pd.Series(labels, dtype=dtype), "y": [2.0, 4.0]})
    model = gpfit.fit(data, "k", "y", kernel="category(variance=1)", noise_var=1, mean="zero")
    assert model.predict(pd.DataFrame({"k": asked}))["y_mean"].to_pylist() == pytest.approx([1, 2])
