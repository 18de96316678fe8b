import numpy as np
import pandas as pd
import pytest

import gpfit

# The rows are exactly a plane, and some queries lie far from them.
pytestmark = pytest.mark.filterwarnings("ignore::gpfit.GpfitWarning")


@pytest.fixture(scope="module")
def plane():
    """y = 3a + b, known all but exactly."""
    a, b = np.random.default_rng(0).random((2, 30))
    rows = {"a": a, "b": b, "y": 3 * a + b}
    return gpfit.fit(rows, ["a", "b"], "y", mean="linear", kernel="rbf(variance=1e-6,length=1)", noise_var=1e-8)


def test_a_function_has_one_value_at_each_place(plane):
    f = plane.functions(draws=3, seed=4)
    both = f({"a": [5.0, 9.0], "b": [0.0, 0.0]}).to_pandas()
    alone = f({"a": [9.0], "b": [0.0]}).to_pandas()
    assert alone.y.tolist() == pytest.approx(both.y[both.a == 9].tolist(), abs=1e-10)
    assert alone.y.std() > 1e-5


def test_the_sds_of_inputs_reach_the_answer(plane):
    at = pd.DataFrame({"a": [0.5, 0.5], "b": [0.5, 0.5], "spread": [0.1, 0.0]})
    found = plane.predict(at, x_sd={"a": "spread", "b": 0.4})
    assert found["y_sd"].to_pylist() == pytest.approx([0.5, 0.4], rel=0.01)
    with pytest.raises(gpfit.GpfitError) as refusal:
        plane.predict(at.assign(spread=[0.1, -1]), x_sd={"a": "spread"})
    assert (refusal.value.columns[0], refusal.value.rows) == ("spread", (2,))


def test_indices_are_shares_of_the_variance(plane):
    found = plane.sensitivity(bounds={"a": (0, 1), "b": (0, 1)})["outputs"]["y"]
    assert [found["a"]["first"], found["b"]["total"]] == pytest.approx([0.9, 0.1], abs=0.003)
    assert found["a"]["first_lower"] <= found["a"]["first"] <= found["a"]["first_upper"]
