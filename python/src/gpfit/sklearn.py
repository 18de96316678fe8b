"""scikit-learn estimators: ``GPRegressor`` and ``GPClassifier``.

Their parameters are the flags of ``gpfit fit``, with ``ridge`` for ``--lambda``. None leaves a flag out. Those that name
columns take the names of a frame, or ``x0``, ``x1`` and so on for an array.
"""

import contextlib
import numbers
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from gpfit._command import FAILED, USAGE, GpfitError
from gpfit._model import Columns, Model, fit
from gpfit._tables import as_table

__all__ = ["GPClassifier", "GPRegressor", "InputError"]

Array = NDArray[np.float64]
Numbers = float | list[float] | tuple[float, ...]

# A column that one of these names is not an input, unless x says so.
_ROLES = (
    *("by", "covariates", "derivative_column", "y_sd", "y_var", "y_corr", "y_cov"),
    *("noise_by", "exposure", "trials", "censored"),
)
# These give a covariance to 2%.
_COVARIANCE_DRAWS = 5000


class InputError(GpfitError, ValueError):
    """The command refused the data or a parameter. scikit-learn expects a ValueError for that."""


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except GpfitError as error:
        if error.status not in (FAILED, USAGE):
            raise
        refusal = InputError(str(error).replace("lambda_=", "ridge="))
        refusal.__dict__.update(error.__dict__)
        refusal.options = tuple(("ridge" if name == "lambda_" else name, value) for name, value in error.options)
        raise refusal from None


def _typed_table(X: Any) -> pa.Table | None:
    """Return a frame that has labels, times or truth values, which an array of floats would lose."""
    if not hasattr(X, "columns"):
        return None
    if hasattr(X, "iloc"):
        if all(kind.kind in "fiu" for kind in X.dtypes):
            return None
        X = X.reset_index(drop=True).rename(columns=str)
    table = as_table(X)
    return None if all(pa.types.is_floating(t) or pa.types.is_integer(t) for t in table.schema.types) else table


def _names(columns: Columns | None) -> list[str]:
    if columns is None:
        return []
    return [name.strip() for name in columns.split(",")] if isinstance(columns, str) else list(columns)


def _unused(name: str, taken: list[str]) -> str:
    while name in taken:
        name += "_"
    return name


@dataclass(repr=False, eq=False)
class _Estimator(BaseEstimator):
    kernel: str | None = None
    mean: str | None = None
    _: KW_ONLY
    auto: bool | None = None
    x: Columns | None = None
    log_x: Columns | None = None
    lonlat: Columns | None = None
    interval: Columns | None = None
    time_unit: str | None = None
    time_zone: str | None = None
    by: Columns | None = None
    covariates: Columns | None = None
    step: Columns | None = None
    season: Columns | float | None = None
    increasing: Columns | None = None
    decreasing: Columns | None = None
    population: Columns | None = None
    solver: str | None = None
    neighbors: int | None = None
    inducing: int | None = None
    parameters: str | None = None
    std_errors: bool | None = None
    skip_bad_rows: bool | None = None
    keep_columns: Columns | None = None
    seed: int | None = None
    threads: int | None = None
    max_memory: str | int | None = None
    binary: str | None = None

    def _features(self) -> list[str]:
        names = getattr(self, "feature_names_in_", None)
        return [f"x{place}" for place in range(self.n_features_in_)] if names is None else names.tolist()

    def _inputs(self) -> Columns:
        """Return x, which by default has every column with no other role."""
        if self.x is not None:
            return self.x
        taken, spans = {name for role in _ROLES for name in _names(getattr(self, role, None))}, []
        for interval in _names(self.interval):
            name, _, ends = interval.partition("=")
            taken.update([name, *ends.split(":")])
            spans.append(name)
        return [*spans, *(name for name in self._features() if name not in taken)]

    def _needed(self) -> set[str]:
        """Return the columns without which a row has no prediction."""
        return {name for names in (self._inputs(), self.covariates, self.by) for name in _names(names)}

    def _rows(self, X: Any, reset: bool) -> pa.Table:
        """Check X as scikit-learn's own estimators do, and return it as a table."""
        if not reset:
            check_is_fitted(self)
        if (table := _typed_table(X)) is None:
            X = validate_data(self, X, reset=reset, dtype=np.float64)
            return pa.table(list(np.ascontiguousarray(X.T)), self._features())
        validate_data(self, X, reset=reset, skip_check_array=True)
        table = table.rename_columns(self._features()).replace_schema_metadata()
        # The command would skip such a row, and a score would then be of other rows.
        for name in sorted(self._needed() & set(table.column_names)):
            if table[name].is_null(nan_is_null=True).to_numpy().any():
                raise ValueError(f'Input X contains NaN or a missing value, in column "{name}".')
        return table

    def _fit(self, rows: pa.Table, y: Array, names: list[Any], **fixed: Any) -> None:
        outputs: list[str] = []
        for name, values in zip(names, y.T, strict=True):
            outputs.append(_unused(name, [*rows.column_names, "draw"]))  # which numbers the draws
            rows = rows.append_column(outputs[-1], pa.array(values, from_pandas=True))
        options = {field.name: getattr(self, field.name) for field in fields(self)}
        options["lambda_"] = options.pop("ridge", None)
        del options["x"], options["population"]
        with _refusals():
            self.model_: Model = fit(rows, self._inputs(), outputs, **options, **fixed)
        self._outputs = outputs

    def _settings(self) -> dict[str, Any]:
        return {"binary": self.binary, "threads": self.threads, "max_memory": self.max_memory}

    def _bands(self, rows: pa.Table, bands: str) -> pa.Table:
        with _refusals():
            return self.model_.predict(rows, bands=bands, population=self.population, **self._settings())

    def _columns(self, result: pa.Table, suffix: str) -> Array:
        """Return a column for each output."""
        return np.column_stack([result[output + suffix].to_numpy() for output in self._outputs])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")


@dataclass(repr=False, eq=False)
class GPRegressor(RegressorMixin, _Estimator):
    """Gaussian process regression, of one output or several.

    The kernel's parameters and the noise are learned, and neither X nor y needs scaling. A frame may have labels and
    times. With several outputs, NaN in y is a value that was not measured.

    After ``fit``, ``model_`` is the ``gpfit.Model``, which has the summary and answers every other question.
    """

    _: KW_ONLY
    likelihood: Columns | None = None
    log: bool | None = None
    robust: bool | None = None
    outputs: str | None = None
    noise_var: Numbers | None = None
    noise_by: str | None = None
    noise_varies: Columns | None = None
    error_scale: Numbers | str | None = None
    ridge: float | None = None
    y_sd: Columns | None = None
    y_var: Columns | None = None
    y_corr: Columns | None = None
    y_cov: Columns | None = None
    exposure: str | None = None
    trials: str | None = None
    censored: str | None = None
    derivative_column: str | None = None

    def fit(self, X: Any, y: Any) -> "GPRegressor":
        """Learn from the rows of X, and y of shape (rows,) or (rows, outputs)."""
        rows = self._rows(X, reset=True)
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        names = list(y.columns) if hasattr(y, "columns") else [getattr(y, "name", None)]
        y = check_array(y, input_name="y", ensure_2d=False, dtype=np.float64, ensure_all_finite="allow-nan")
        check_consistent_length(range(rows.num_rows), y)
        y = y.reshape(len(y), -1)
        if y.shape[1] == 1 and np.isnan(y).any():
            raise ValueError("Input y contains NaN.")
        if len(names) != y.shape[1] or not all(isinstance(name, str) and name for name in names):
            names = ["y"] if y.shape[1] == 1 else [f"y{place}" for place in range(y.shape[1])]
        self._fit(rows, y, names)
        return self

    def predict(self, X: Any, return_std: bool = False, return_cov: bool = False, *, noise: bool = False) -> Any:
        """Return the mean at each row, and perhaps its sd or the covariance between the rows.

        These are of the function, or with ``noise`` of new measurements. Several outputs add a last axis to each.
        The covariance is exact for a Gaussian model. Under ``log``, a likelihood, groups, a population or a monotone
        curve it is that of 5,000 draws.
        """
        if return_std and return_cov:
            raise RuntimeError("At most one of return_std or return_cov can be requested.")
        rows = self._rows(X, reset=False)
        spread = "predictive" if noise else "latent"
        bands = self._bands(rows, "latent,predictive" if return_cov else spread if return_std else "none")
        mean = self._shaped(self._columns(bands, "_mean"))
        if return_std:
            return mean, self._shaped(self._columns(bands, "_pred_sd" if noise else "_sd"))
        return (mean, self._shaped(self._covariance(rows, bands, noise))) if return_cov else mean

    def sample_y(self, X: Any, n_samples: int = 1, random_state: Any = 0, *, noise: bool = False) -> Array:
        """Return joint draws, of shape (rows, n_samples) or (rows, outputs, n_samples)."""
        rows = self._rows(X, reset=False)
        plain = isinstance(random_state, numbers.Integral)
        seed = random_state if plain else check_random_state(random_state).randint(np.iinfo(np.int32).max)
        draws = self._draws(rows, n_samples, seed, noise)
        return draws[:, 0] if len(self._outputs) == 1 else draws

    def _shaped(self, by_output: Array) -> Array:
        return by_output[..., 0] if len(self._outputs) == 1 else by_output

    def _draws(self, rows: pa.Table, count: int, seed: int | None, noise: bool) -> Array:
        with _refusals():
            draws = self.model_.sample(
                rows, draws=count, seed=seed, noise=noise, population=self.population, **self._settings()
            )
        return self._columns(draws, "").reshape(count, rows.num_rows, -1).transpose(1, 2, 0)

    def _covariance(self, rows: pa.Table, bands: pa.Table, noise: bool) -> Array:
        results, count = bands.column_names[rows.num_columns :], len(self._outputs)
        linked = any(output + suffix in results for output in self._outputs for suffix in ("_link_mean", "_median"))
        if linked or self.by or self.population or self.increasing or self.decreasing:
            draws = self._draws(rows, _COVARIANCE_DRAWS, self.seed, noise)
            return np.stack([np.atleast_2d(np.cov(draws[:, output])) for output in range(count)], axis=-1)
        with _refusals():
            joint = np.column_stack(self.model_.covariance(rows, **self._settings()).columns)
        covariance = np.stack([joint[output::count, output::count] for output in range(count)], axis=-1)
        if noise:
            covariance[np.diag_indices(rows.num_rows)] = self._columns(bands, "_pred_sd") ** 2
        return covariance

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


@dataclass(repr=False, eq=False)
class GPClassifier(ClassifierMixin, _Estimator):
    """Gaussian process classification of two classes, with the logit link.

    For more classes, wrap it in ``OneVsRestClassifier``. After ``fit``, ``model_`` is the ``gpfit.Model`` of the chance
    of ``classes_[1]``.
    """

    def fit(self, X: Any, y: Any) -> "GPClassifier":
        """Learn from the rows of X and their classes."""
        rows = self._rows(X, reset=True)
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        name = getattr(y, "name", None)
        y = check_array(column_or_1d(y, warn=True), input_name="y", ensure_2d=False, dtype=None)
        check_consistent_length(range(rows.num_rows), y)
        check_classification_targets(y)
        classes, places = np.unique(y, return_inverse=True)
        if len(classes) > 2:
            raise ValueError(
                f"Only binary classification is supported, and y has {len(classes)} classes; "
                "wrap this estimator in OneVsRestClassifier"
            )
        if len(classes) < 2:
            raise ValueError("y has 1 class, and a classifier needs two")
        names = [name if isinstance(name, str) and name else "y"]
        self._fit(rows, places[:, None].astype(np.float64), names, likelihood="binomial")
        self.classes_ = classes
        return self

    def predict_proba(self, X: Any) -> Array:
        """Return the chance of each of ``classes_``, averaged over the posterior."""
        chance = self._columns(self._bands(self._rows(X, reset=False), "none"), "_mean")
        return np.hstack([1 - chance, chance])

    def predict(self, X: Any) -> Any:
        """Return the likelier class."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
