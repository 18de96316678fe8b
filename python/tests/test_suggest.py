import numpy as np
import pytest

import gpfit


def test_a_loop_finds_the_least() -> None:
    x = np.array([0.0, 1.5, 3.5, 6.0])
    for _ in range(6):
        model = gpfit.fit({"x": x, "y": np.sin(x)}, "x", "y", noise_var=0)
        x = np.append(x, model.suggest(goal="min", bounds={"x": (0, 6)})["x"])
    assert x[np.argmin(np.sin(x))] == pytest.approx(1.5 * np.pi, abs=0.02)


def test_candidates_keep_their_columns_and_bad_bounds_are_refused() -> None:
    x = np.linspace(0, 6, 12)
    model = gpfit.fit({"x": x, "y": np.sin(x)}, "x", "y", kernel="rbf(variance=1, length=1)", noise_var=0.01)
    rows = model.suggest({"name": ["low", "high", "middle"], "x": [4.7, 1.6, 2.6]}, goal="max", count=2)
    assert rows["name"].to_pylist() == ["high", "middle"]
    assert rows.column_names[-1] == "score"
    with pytest.raises(gpfit.GpfitError, match="ends before it starts"):
        model.suggest(goal="max", bounds={"x": (6, 0)})
