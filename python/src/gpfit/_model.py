"""Fitted models, and the verbs that make and question them."""

import contextlib
import json
import os
import secrets
import stat
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from gpfit._command import FAILED, Call, GpfitError, run_json
from gpfit._held import IN_MEMORY, Held
from gpfit._tables import Source, source

Columns = str | Sequence[str]
Bounds = str | Mapping[str, Any] | None


@contextlib.contextmanager
def scratch(name: str, content: bytes | None = None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="gpfit-") as folder:
        path = Path(folder, name)
        if content is not None:
            path.write_bytes(content)
        yield path


def _unindexed(table: pa.Table) -> pa.Table:
    """Return a result in which a query's pandas index stays an ordinary column."""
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

    def __post_init__(self) -> None:
        object.__setattr__(self, "_held", Held(bytes(self.content)))

    if TYPE_CHECKING:

        @property
        def _held(self) -> Held: ...

    else:

        def __getattr__(self, name: str) -> bytes:
            # A model that was made here has its file written only when that is asked for.
            if name == "content" and "_held" in self.__dict__:
                return self._held.file({"binary": self.binary})
            raise AttributeError(f"'Model' object has no attribute {name!r}", name=name, obj=self)

    def __getstate__(self) -> dict[str, Any]:
        return {"content": self.content, "summary": self.summary, "binary": self.binary}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.__post_init__()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, so that the path holds the old file or the whole new one.

        Permissions and symbolic links are kept. A pipe or device is written in place.
        """
        old = os.stat(path) if os.path.exists(path) else None
        if old and not stat.S_ISREG(old.st_mode):
            Path(path).write_bytes(self.content)
            return
        target, mode = Path(os.path.realpath(path)), stat.S_IMODE(old.st_mode) if old else 0o666
        temporary = target.with_name(f".gpfit-{secrets.token_hex(6)}.tmp")
        try:
            with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                if old:
                    with contextlib.suppress(OSError):  # Not every file system has modes.
                        temporary.chmod(mode)  # undoes the umask
                file.write(self.content)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)

    def predict(self, at: Any = None, **options: Any) -> pa.Table:
        """Return bands at the rows of ``at``, or on ``grid=...``.

        With ``out=``, such as ``"map.tif"``, they go to that file, and the table is empty.
        """
        return self._table("predict", at, {"out": "-", **options})

    def predict_batches(self, at: Any = None, **options: Any) -> Iterator[pa.RecordBatch]:
        """Yield bands as they come. With a ``RecordBatchReader`` for ``at``, memory does not grow with the rows."""
        if options.get("out", "-") != "-":
            self.predict(at, **options)
            return
        query = source(at)
        with contextlib.closing(self._call(["predict"], query, {"out": "-", **options}).batches()) as batches:
            yield from map(query.restored, batches)

    def sample(self, at: Any = None, *, draws: int, **options: Any) -> pa.Table:
        """Return joint draws at the rows of ``at``, or on ``grid=...``."""
        return self._table("sample", at, {"out": "-", "draws": draws, **options})

    def functions(self, draws: int = 1, seed: int = 0, **options: Any) -> "Functions":
        """Return draws as functions, which can be evaluated anywhere, later and cheaply."""
        return Functions(self, draws, seed, options)

    def covariance(self, at: Any = None, **options: Any) -> pa.Table:
        """Return the joint covariance of f at the rows of ``at``, or on ``grid=...``, as a square table.

        Under ``log=`` or a likelihood, f is on the scale of the link.
        """
        return self._table("predict", at, {"covariance": "-", **options})

    def suggest(self, at: Any = None, *, goal: str, bounds: Bounds = None, **options: Any) -> pa.Table:
        """Return the ``count=`` rows to measure next, with their bands and ``score``.

        ``goal`` is ``"min"``, ``"max"`` or ``"explore"``. The rows are among the candidates ``at``, or within ``bounds``,
        which by default are the data's ranges. Those are text, or a dict in which a pair is a range, a set or a list
        of labels has the choices, and a single value is fixed: ``{"a": (0, 1), "b": {2, 5}, "c": ["u", "v"], "d": 3}``.
        """
        return self._table("suggest", at, {"out": "-", "goal": goal, "bounds": bounds, **options})

    def sensitivity(self, bounds: Bounds = None, **options: Any) -> dict[str, Any]:
        """Return Sobol indices with their limits, under ``["outputs"][y][input]``.

        ``bounds`` are as for ``suggest``.
        """
        return self._call(["sensitivity", "--json"], Source(), {"bounds": bounds, **options}).json()

    def check(self, at: Any = None, **options: Any) -> dict[str, Any]:
        """Return the scores of leave-one-out, of the rows of ``at``, or of ``holdout=`` or ``folds=``.

        ``holdout="rolling:7d:20"`` makes 20 forecasts, ``folds="blocks:10"`` holds out rows that lie together,
        and ``refit=True`` learns the parameters again for each. Where an output is not ``usable``, a
        ``GpfitWarning`` says why.
        """
        return self._call(["check", "--json"], source(at), options).json()

    def update(self, data: Any, **options: Any) -> "Model":
        """Return the model with more rows."""
        return _made_by(["update", IN_MEMORY], data, {"binary": self.binary, **options}, self._held)

    def coefficients(self, **options: Any) -> pa.Table:
        """Return the mean of z."""
        return self._table("inspect", None, {"coefficients": "-", **options})

    def coefficient_covariance(self, **options: Any) -> pa.Table:
        """Return C_z, as a square table."""
        return self._table("inspect", None, {"coefficient_covariance": "-", **options})

    def groups(self, **options: Any) -> pa.Table:
        """Return a row of results for each group of a model fitted with ``by=``."""
        return self._table("inspect", None, {"groups": "-", **options})

    def _call(self, arguments: list[str], query: Source, options: dict[str, Any]) -> Call:
        options = {"binary": self.binary, "at": query.argument, **options}
        return Call([*arguments, IN_MEMORY], options, query.stream, self._held)

    def _table(self, verb: str, at: Any, options: dict[str, Any]) -> pa.Table:
        query = source(at)
        if options.get("out", "-") != "-":
            self._call([verb, "--json"], query, options).json()
            return pa.table({})
        call = self._call([verb], query, options)
        return _unindexed(pa.Table.from_batches(map(query.restored, call.batches())) if query.periods else call.table())


@dataclass(frozen=True)
class Functions:
    """Draws from a model, which are the same functions at every call. It can be pickled."""

    model: Model = field(repr=False)
    draws: int
    seed: int
    options: dict[str, Any]

    def __call__(self, at: Any = None, **options: Any) -> pa.Table:
        """Return their values at the rows of ``at``, or on ``grid=...``, as ``Model.sample`` does."""
        return self.model.sample(at, draws=self.draws, seed=self.seed, functions=True, **{**self.options, **options})


def _model_of(held: Held, summary: dict[str, Any], options: dict[str, Any]) -> Model:
    model = object.__new__(Model)
    model.__dict__.update(_held=held, summary=summary, binary=options.get("binary"))
    return model


def _made_by(arguments: list[str], data: Any, options: dict[str, Any], old: Held | None = None) -> Model:
    rows = source(data)
    return _model_of(*Held.made_by([*arguments, rows.argument or "-"], options, rows.stream, old), options)


def fit(data: Any, x: Columns, y: Columns, **options: Any) -> Model:
    """Fit a Gaussian process, as ``gpfit fit`` does. Write ``lambda_`` for ``--lambda``."""
    return _made_by(["fit"], data, {"x": x, "y": y, **options})


def learn(data: Any, x: Columns, y: Columns, **options: Any) -> Model:
    """Train one of the representer theorem's other learners, as ``gpfit learn`` does."""
    return _made_by(["learn"], data, {"x": x, "y": y, **options})


def load(path: str | os.PathLike[str], **options: Any) -> Model:
    """Read a model file."""
    try:
        held = Held(content := Path(path).read_bytes())
        return _model_of(held, Call(["inspect", "-", "--json"], options, content, keep=held.number).json(), options)
    except (OSError, GpfitError) as error:
        failure = error
    if isinstance(failure, OSError) or os.path.isfile(path) and failure.status == FAILED:
        run_json(["inspect", os.path.abspath(path)], options, None)  # Its error names the file.
    raise failure
