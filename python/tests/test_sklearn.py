import pickle
import re
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import gpfit
from gpfit.sklearn import GPClassifier, GPRegressor

pytestmark = pytest.mark.filterwarnings("ignore::gpfit.GpfitWarning")

FIXED = {"kernel": "rbf(variance=1, length=2)", "mean": "zero", "noise_var": 0.01}
AT = np.array([[1.0, 2.0], [1.5, 2.5], [7.0, 0.5], [11.0, 3.0]])


def waves(n=40):
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 10, (n, 2))
    return x, np.column_stack([np.sin(x[:, 0]), np.cos(x[:, 1] / 2)]) + rng.normal(0, 0.1, (n, 2))


@pytest.mark.parametrize("kind", [GPRegressor, GPClassifier])
def test_every_check_of_scikit_learn_passes(kind):
    results = check_estimator(kind(), on_fail=None)
    assert len(results) > 45
    assert [(r["check_name"], r["status"], r["exception"]) for r in results if r["status"] != "passed"] == []
    check_dataframe_column_names_consistency(kind.__name__, kind())


# Files, and the command's own talk, are no part of an estimator; questions about bands go to model_.
OTHER_FLAGS = """y at grid out plot title crs model groups json quiet verbose log-format help
    date-order decimal encoding missing names sheet skip-lines
    bands level simultaneous derivative exceed components terms contrast total-by average-by weights x-sd"""


def test_the_keywords_are_the_flags_of_fit(binary):
    text = subprocess.run([binary, "fit", "--help"], capture_output=True, text=True, check=True).stdout
    flags = set(re.findall(r"^ +(?:-\w, )?--([a-z-]+)", text[text.index("Flags:") :], re.MULTILINE))
    keywords = {"ridge" if flag == "lambda" else flag.replace("-", "_") for flag in flags - set(OTHER_FLAGS.split())}
    assert set(GPRegressor().get_params()) == keywords | {"binary"}
    assert set(GPClassifier().get_params()) < keywords | {"binary"}


@pytest.mark.parametrize("kind", [GPRegressor, GPClassifier])
def test_clone_keeps_every_option(kind):
    options = {name: [name] for name in kind().get_params()}
    assert clone(kind(**options)).get_params() == options


@pytest.mark.parametrize("outputs", [0, slice(2)])
def test_means_sds_and_covariances_are_scikit_learns(outputs):
    x, y = waves()
    ours = GPRegressor(**FIXED, outputs="shared").fit(x, y[:, outputs])
    peer = GaussianProcessRegressor(RBF(2), alpha=0.01, optimizer=None).fit(x, y[:, outputs])
    for ask in ("return_std", "return_cov"):
        for got, want in zip(ours.predict(AT, **{ask: True}), peer.predict(AT, **{ask: True}), strict=True):
            np.testing.assert_allclose(got, want, atol=1e-9, strict=True)
    np.testing.assert_allclose(ours.predict(AT), peer.predict(AT), atol=1e-9, strict=True)

    mean, sd = peer.predict(AT, return_std=True)
    np.testing.assert_allclose(ours.predict(AT, return_std=True, noise=True)[1] ** 2, sd**2 + 0.01)
    added = ours.predict(AT, return_cov=True, noise=True)[1] - peer.predict(AT, return_cov=True)[1]
    np.testing.assert_allclose(added.T, np.broadcast_to(0.01 * np.eye(len(AT)), added.T.shape), atol=1e-9)

    draws = ours.sample_y(AT, 4000)
    assert draws.shape == peer.sample_y(AT, 4000).shape
    assert np.abs((draws.mean(axis=-1) - mean) / sd).max() < 0.06
    np.testing.assert_allclose(draws.std(axis=-1), sd, rtol=0.05)


def test_random_state_names_the_draws():
    x, y = waves()
    ours, state = GPRegressor(**FIXED).fit(x, y[:, 0]), np.random.RandomState(1)
    np.testing.assert_array_equal(ours.sample_y(AT, random_state=3), ours.sample_y(AT, random_state=3))
    assert (ours.sample_y(AT, random_state=state) != ours.sample_y(AT, random_state=state)).all()


def test_the_covariance_has_the_sds_on_its_diagonal_when_parameters_are_averaged():
    x, y = waves(20)
    ours = GPRegressor().fit(x, y[:, 0])
    assert ours.model_.summary["members"] > 0
    np.testing.assert_allclose(np.diag(ours.predict(AT, return_cov=True)[1]), ours.predict(AT, True)[1] ** 2)


def test_the_covariance_of_a_model_of_logarithms_is_in_the_datas_units():
    x, y = waves()
    mean, cov = (
        GaussianProcessRegressor(RBF(2), alpha=0.01, optimizer=None).fit(x, y[:, 0]).predict(AT[:2], False, True)
    )
    level = np.exp(mean + np.diag(cov) / 2)
    got = GPRegressor(**FIXED, log=True).fit(x, np.exp(y[:, 0])).predict(AT[:2], return_cov=True)[1]
    np.testing.assert_allclose(got, np.outer(level, level) * np.expm1(cov), rtol=0.1)


def test_ridge_is_lambda_in_the_fit_and_in_its_errors():
    x, y = waves()
    want = GaussianProcessRegressor(RBF(2), alpha=0.5, optimizer=None).fit(x, y[:, 0]).predict(AT)
    np.testing.assert_allclose(GPRegressor(**FIXED, ridge=0.5).fit(x, y[:, 0]).predict(AT), want, atol=1e-9)
    with pytest.raises(ValueError, match="for ridge=") as failure:
        GPRegressor(ridge=-1).fit(x, y)
    error = pickle.loads(pickle.dumps(failure.value))
    assert isinstance(error, gpfit.GpfitError) and (error.status, error.options) == (2, (("ridge", None),))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_keeps_its_names_times_and_labels(frame):
    rng = np.random.default_rng(2)
    days, site = np.arange(60), np.tile(["a", "b"], 30)
    columns = {"y": np.datetime64("2024-01-01", "us") + days * np.timedelta64(1, "D"), "site, no": site}
    columns["sd"] = rng.uniform(0.05, 0.2, 60)
    y = np.sin(days / 5) + 3 * (site == "b") + rng.normal(0, columns["sd"])
    roles = {"covariates": ["site, no"], "y_sd": "sd"}
    ours = GPRegressor(**roles).fit(frame(columns), y)
    want = gpfit.fit({**columns, "v": y}, "y", "v", **roles).predict(columns)["v_mean"]
    np.testing.assert_array_equal(ours.predict(frame(columns)), want)
    assert list(ours.feature_names_in_) == list(columns)
    with pytest.raises(ValueError, match="same order"):
        ours.predict(frame(dict(reversed(columns.items()))))
    with pytest.raises(ValueError, match='missing value, in column "site, no"'):
        ours.predict(frame({**columns, "site, no": [None, *site[1:].tolist()]}))


def test_an_output_that_was_not_measured_is_nan():
    x, y = waves()
    y[:10, 1] = np.nan
    ours = GPRegressor(**FIXED, outputs="shared").fit(x, pd.DataFrame(y, columns=["u", "v"]))
    want = GaussianProcessRegressor(RBF(2), alpha=0.01, optimizer=None).fit(x[10:], y[10:, 1]).predict(AT)
    np.testing.assert_allclose(ours.predict(AT)[:, 1], want, atol=1e-9)
    assert ours.model_.summary["outputs"] == ["u", "v"]


def test_a_search_over_a_pipeline_is_the_same_in_several_jobs_and_after_pickling(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", gpfit.__path__[0] + "/..")
    x, y = waves(60)
    grid = {"gpregressor__kernel": ["linear", "rbf"]}
    one, two = (
        GridSearchCV(make_pipeline(StandardScaler(), GPRegressor()), grid, cv=3, n_jobs=jobs).fit(x, y[:, 0])
        for jobs in (1, 2)
    )
    assert two.best_params_ == {"gpregressor__kernel": "rbf"} and two.best_score_ > 0.9
    np.testing.assert_array_equal(one.cv_results_["mean_test_score"], two.cv_results_["mean_test_score"])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(two)).predict(AT), one.predict(AT))


def test_the_classifier_gives_the_chances_of_a_binomial_model():
    rng = np.random.default_rng(3)
    x = rng.uniform(-3, 3, (300, 1))
    chance = 1 / (1 + np.exp(-2 * x[:, 0]))
    y = np.where(rng.random(300) < chance, "yes", "no")
    ours = GPClassifier().fit(x, y)
    assert list(ours.classes_) == ["no", "yes"] and list(ours.predict([[-2], [2]])) == ["no", "yes"]
    want = gpfit.fit({"x": x[:, 0], "y": y}, "x", "y", likelihood="binomial").predict({"x": x[:, 0]})["y_mean"]
    np.testing.assert_allclose(ours.predict_proba(x)[:, 1], want, atol=1e-12)
    assert np.abs(want - chance).mean() < 0.05
    three = np.digitize(x[:60, 0], [-1, 1])
    assert list(OneVsRestClassifier(GPClassifier()).fit(x[:60], three).predict([[-2], [0], [2]])) == [0, 1, 2]


def test_an_output_may_be_called_draw():
    x = np.linspace(0, 5, 20)[:, None]
    plain, named = (GPRegressor().fit(x, pd.Series(np.sin(x[:, 0]), name=name)) for name in ("y", "draw"))
    np.testing.assert_array_equal(named.sample_y(x, 2), plain.sample_y(x, 2))
