"""Fitted models, held as the bytes of their file."""

import contextlib
import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from gpfit._command import run_batches, run_json

Columns = str | Sequence[str]


def _source(data: Any) -> str:
    """Return a path for the command to read, or its standard input for a table."""
    return os.path.abspath(data) if isinstance(data, str | os.PathLike) else "-"


def _stream(data: Any) -> pa.RecordBatchReader | None:
    if isinstance(data, str | os.PathLike):
        return None
    if data is None or isinstance(data, pa.RecordBatchReader):
        return data
    return pa.table(data).to_reader()


@contextlib.contextmanager
def _scratch(name: str, content: bytes | None = None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="gpfit-") as folder:
        path = Path(folder, name)
        if content is not None:
            path.write_bytes(content)
        yield path


def _table(batches: Iterator[pa.RecordBatch]) -> pa.Table:
    """Join a result, in which a query's pandas index stays an ordinary column."""
    table = pa.Table.from_batches(list(batches))
    described = table.schema.pandas_metadata
    if described is None:
        return table
    for column in described["columns"]:
        column["name"] = column.get("field_name", column["name"])
    plain = json.dumps({**described, "index_columns": []})
    return table.replace_schema_metadata({**table.schema.metadata, b"pandas": plain})


@dataclass(frozen=True)
class Model:
    """A fitted model. It can be pickled, and every method leaves it as it is.

    Tables may be of pandas, Polars or pyarrow, a dict of columns, or the path of a file.
    Results are pyarrow tables.
    """

    content: bytes = field(repr=False)
    """The model file."""
    summary: dict[str, Any]
    """The command's ``--json`` object."""
    binary: str | os.PathLike[str] | None = field(default=None, repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, so that the path holds the old file or the whole new one."""
        temporary = Path(f"{os.fspath(path)}.{os.getpid()}.tmp")
        try:
            with temporary.open("wb") as file:
                file.write(self.content)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)

    def predict(self, at: Any = None, **options: Any) -> pa.Table:
        """Return bands at the rows of ``at``, or on ``grid=...``."""
        return _table(self.predict_batches(at, **options))

    def predict_batches(self, at: Any = None, **options: Any) -> Iterator[pa.RecordBatch]:
        """Yield bands as they come. With a ``RecordBatchReader`` for ``at``, memory does not grow with the rows."""
        return self._batches("predict", at, {"out": "-", **options})

    def sample(self, at: Any = None, *, draws: int, **options: Any) -> pa.Table:
        """Return joint draws at the rows of ``at``, or on ``grid=...``."""
        return _table(self._batches("sample", at, {"out": "-", "draws": draws, **options}))

    def check(self, at: Any = None, **options: Any) -> dict[str, Any]:
        """Return the scores of leave-one-out, of the rows of ``at``, or of ``holdout=`` or ``folds=``."""
        with _scratch("model.gpfit", self.content) as path:
            return run_json(["check", str(path)], self._options(at, options), _stream(at))

    def update(self, data: Any, **options: Any) -> "Model":
        """Return the model with more rows."""
        with _scratch("model.gpfit", self.content) as path:
            return _made_by(["update", str(path), _source(data)], data, {"binary": self.binary, **options})

    def coefficients(self, **options: Any) -> pa.Table:
        """Return the mean of z."""
        return _table(self._batches("inspect", None, {"coefficients": "-", **options}))

    def coefficient_covariance(self, **options: Any) -> pa.Table:
        """Return C_z, as a square table."""
        return _table(self._batches("inspect", None, {"coefficient_covariance": "-", **options}))

    def groups(self, **options: Any) -> pa.Table:
        """Return a row of results for each group of a model fitted with ``by=``."""
        return _table(self._batches("inspect", None, {"groups": "-", **options}))

    def _options(self, at: Any, options: dict[str, Any]) -> dict[str, Any]:
        return {"binary": self.binary, "at": None if at is None else _source(at), **options}

    def _batches(self, command: str, at: Any, options: dict[str, Any]) -> Iterator[pa.RecordBatch]:
        with _scratch("model.gpfit", self.content) as path:
            yield from run_batches([command, str(path)], self._options(at, options), _stream(at))


def _made_by(arguments: list[str], data: Any, options: dict[str, Any]) -> Model:
    with _scratch("new.gpfit") as path:
        summary = run_json([*arguments, f"--model={path}"], options, _stream(data))
        return Model(path.read_bytes(), summary, options.get("binary"))


def fit(data: Any, x: Columns, y: Columns, **options: Any) -> Model:
    """Fit a Gaussian process, as ``gpfit fit`` does. Write ``lambda_`` for ``--lambda``."""
    return _made_by(["fit", _source(data)], data, {"x": x, "y": y, **options})


def learn(data: Any, x: Columns, y: Columns, **options: Any) -> Model:
    """Train one of the representer theorem's other learners, as ``gpfit learn`` does."""
    return _made_by(["learn", _source(data)], data, {"x": x, "y": y, **options})


def load(path: str | os.PathLike[str], **options: Any) -> Model:
    """Read a model file."""
    summary = run_json(["inspect", os.path.abspath(path)], options, None)
    return Model(Path(path).read_bytes(), summary, options.get("binary"))
