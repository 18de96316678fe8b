"""gpfit on Spark: one model of a huge table, a model per group, and bands at a huge query.

The driver's binary is shipped to the executors, and each task uses only its own cores.
"""

import itertools
import json
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StringType, StructType

from gpfit import _model, _spark_tiles
from gpfit import _spark_keys as keys
from gpfit._command import FAILED, USAGE, GpfitError, GpfitWarning, as_list, error_of, warn
from gpfit._model import Columns, Model
from gpfit._spark_folder import Folder, TiledModel
from gpfit._spark_tasks import numbered, task_content, task_options

__all__ = ["TiledModel", "fit", "fit_groups", "load", "predict", "predict_groups"]

_RESULTS = pa.schema([("model", pa.binary()), ("summary", pa.string()), ("error", pa.string())])
# The codes of failures that a group's rows did not cause. One from outside gpfit has no code.
_NOT_THE_ROWS = frozenset({"", "cannot-write", "internal-fault", "no-column", "ambiguous-column", "no-file", "stopped"})


def _places(frame: DataFrame, by: Sequence[str]) -> list[int]:
    for key in by:
        if frame.columns.count(key) != 1:
            message = f'by= needs one column "{key}"; the columns are {", ".join(frame.columns)}.'
            message += " On Spark it takes no expression: make the key with withColumn"
            raise error_of({"code": "no-column", "message": message, "columns": [key]})
    return [frame.columns.index(key) for key in by]


def _lacks_key(frame: DataFrame, places: Sequence[int]) -> str:
    """Return the SQL that finds the rows with no key, once the frame is numbered."""
    return " or ".join(keys.is_missing(f"c{place}", frame.schema[place].dataType) for place in places)


def _empty(frame: DataFrame) -> pa.Table:
    return to_arrow_schema(frame.schema).empty_table()


def _bands_schema(model: Model, queries: DataFrame, options: dict[str, Any]) -> StructType:
    """Ask the command, on no rows. This also finds a wrong column or flag before the job starts."""
    if options.get("total_by") or options.get("average_by"):
        raise GpfitError("totals and averages need the whole query in one process; use Model.predict")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GpfitWarning)
        return from_arrow_schema(model.predict(_empty(queries), **options).schema, True)


def _require_columns(data: DataFrame, x: Columns, y: Columns, options: dict[str, Any]) -> None:
    """Ask the command, on no rows, which it refuses in any case."""
    try:
        _model.fit(_empty(data), x, y, **options)
    except GpfitError as error:
        if error.code == "no-column":
            raise


def _in_fixed_order(rows: pa.Table) -> pa.Table:
    """Sort rows, which a shuffle delivers in any order, so that a retried task gives the same bits."""
    return rows.sort_by([(f.name, "ascending") for f in rows.schema if not pa.types.is_nested(f.type)])


def fit(
    frame: DataFrame,
    x: Columns,
    y: Columns,
    *,
    path: str | os.PathLike[str],
    tile_rows: int | None = None,
    **options: Any,
) -> TiledModel:
    """Fit one model to all the rows, in tiles of about ``tile_rows``, and store it in the folder ``path``.

    ``options`` are those of ``gpfit.fit``. A model that is already there stays whole until the new one is.
    The frame is read several times, and must give the same rows each time.
    """
    return _spark_tiles.fit(frame, path, {"x": x, "y": y, "tile_rows": tile_rows, **options})


def load(
    spark: SparkSession, path: str | os.PathLike[str], *, binary: str | os.PathLike[str] | None = None
) -> TiledModel:
    """Open the folder that ``fit`` wrote."""
    return Folder(spark, path).load(binary)


def fit_groups(data: DataFrame, by: Columns, x: Columns, y: Columns, **options: Any) -> DataFrame:
    """Fit a model to each group. ``options`` are those of ``gpfit.fit``.

    The result has a row per group: its key, ``model`` (the file's bytes), ``summary`` (JSON, with the
    warnings) and ``error``. A group whose rows the command refuses has only the error. Any other failure
    fails the task, which Spark then retries. Rows with no key are skipped, and counted at once in a warning.
    """
    by, names = as_list(by), data.columns
    places = _places(data, by)
    if taken := [key for key in by if key in _RESULTS.names]:
        message = f'by= cannot be "{taken[0]}", since the result has a column of that name; rename the key'
        raise error_of({"code": "bad-option", "message": message, "columns": taken}, USAGE)
    _require_columns(data, x, y, options)
    in_task = task_options(data.sparkSession, options)
    schema = pa.schema([*_empty(data).select(places).schema, *_RESULTS])

    def fit_one(rows: pa.Table) -> pa.Table:
        rows = _in_fixed_order(rows).rename_columns(names)
        try:
            model = _model.fit(rows, x, y, **in_task())
            result = {"model": model.content, "summary": json.dumps(model.summary)}
        except GpfitError as error:
            if error.status != FAILED or error.code in _NOT_THE_ROWS:
                raise
            result = {"error": str(error)}
        columns = [*rows.select(places).slice(0, 1).columns, *pa.Table.from_pylist([result], _RESULTS).columns]
        return pa.Table.from_arrays(columns, schema=schema)

    rows, keyless = numbered(data), _lacks_key(data, places)
    if skipped := rows.where(keyless).count():
        warn({"code": "skipped-rows", "message": f"skipped {skipped} row(s) with no group key"})
    cells = [
        f"{keys.by_value(f'c{place}', column.dataType)} as c{place}" if place in places else f"c{place}"
        for place, column in enumerate(data.schema)
    ]
    groups = rows.where(f"not ({keyless})").selectExpr(*cells).groupBy(*(f"c{place}" for place in places))
    return groups.applyInArrow(fit_one, from_arrow_schema(schema, True))


def predict_groups(models: DataFrame, queries: DataFrame, by: Columns, **options: Any) -> DataFrame:
    """Predict each query row with its group's model, from ``fit_groups``. Cache or save those first.

    Rows with no key, and those of a group that failed, get empty bands. An unknown group fails the job, by name.
    """
    by, names = as_list(by), queries.columns
    own, places = _places(models, by), _places(queries, by)
    kinds = [(models.schema[i].dataType, queries.schema[j].dataType) for i, j in zip(own, places, strict=True)]
    labelled = [k for k, kind in enumerate(kinds) if keys.needs_labels(*kind)]
    buckets = [f"bucket{k}" for k in range(len(by))]

    usable = numbered(models).where(f"not ({_lacks_key(models, own)})")
    usable = usable.selectExpr(
        f"c{_places(models, ['model'])[0]} as model",
        *(f"c{own[k]} as key{k}" for k in labelled),
        *(f"{keys.bucket(f'c{i}', *kinds[k])} as bucket{k}" for k, i in enumerate(own)),
    )
    first = usable.where("model is not null").select("model").first()
    if first is None:
        raise GpfitError("no group has a model")
    spark_schema = _bands_schema(Model(bytes(first["model"]), {}), queries, options)
    schema, in_task = to_arrow_schema(spark_schema), task_options(queries.sparkSession, options)
    # A label is matched among all of its column's, and some may be in the buckets of other columns' keys.
    for k in labelled:
        if len(by) > 1 and isinstance(kinds[k][0], StringType):
            spellings = usable.groupBy(f"bucket{k}").agg({f"key{k}": "collect_set"}).toDF(f"bucket{k}", f"known{k}")
            usable = usable.join(spellings, f"bucket{k}")

    def with_blanks(rows: pa.Table) -> pa.Table:
        blanks = [pa.nulls(rows.num_rows, f.type) for f in list(schema)[rows.num_columns :]]
        return pa.Table.from_arrays([*rows.columns, *blanks], schema=schema)

    def predict_one(fitted: pa.Table, rows: pa.Table) -> pa.Table:
        if fitted.num_rows != 1:
            key = rows.select(places).slice(0, 1).to_pylist()[0]
            code = "duplicate-row" if fitted.num_rows else "unknown-group"
            raise error_of({"code": code, "message": f"the group {key} has {fitted.num_rows} models", "columns": by})
        content = fitted["model"][0].as_py()
        return with_blanks(rows) if content is None else Model(content, {}).predict(rows, **in_task()).cast(schema)

    def predict_bucket(fitted: pa.Table, asked: pa.Table) -> pa.Table:
        keyless, rows = asked["keyless"], asked.select(range(len(names))).rename_columns(names)
        results = [with_blanks(rows.filter(keyless))]
        if results[0].num_rows:
            warn({"code": "skipped-queries", "message": "query rows that lack a key have empty results"})
            rows = rows.filter(pc.invert(keyless))
        if rows.num_rows:
            results += [predict_one(*pair) for pair in keys.matched(fitted, rows, {k: places[k] for k in labelled})]
        return pa.concat_tables(results)

    keyless = _lacks_key(queries, places)
    asked = numbered(queries).selectExpr(
        "*",
        f"({keyless}) as keyless",
        *(f"{keys.bucket(f'c{j}', *kinds[k])} as bucket{k}" for k, j in enumerate(places)),
    )
    return usable.groupBy(*buckets).cogroup(asked.groupBy(*buckets)).applyInArrow(predict_bucket, spark_schema)


def predict(model: Model | TiledModel, queries: DataFrame, **options: Any) -> DataFrame:
    """Return the queries' columns and the bands. ``options`` are those of ``Model.predict``.

    A ``Model`` is broadcast, and each partition of ``queries`` streams through one process. For a ``TiledModel``
    each row goes to the tile that holds it, so the rows come back in another order.
    """
    if isinstance(model, TiledModel):
        return _spark_tiles.predict(model, queries, options)
    if options.get("simultaneous"):
        raise GpfitError("simultaneous bands need the whole query in one process; use Model.predict")
    in_task = task_options(queries.sparkSession, {"binary": model.binary, **options})
    spark_schema = _bands_schema(model, queries, options)
    names, schema = queries.columns, to_arrow_schema(spark_schema)
    content = task_content(queries.sparkSession, model.content)

    def predict_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        # The batches' own schema has the session's time zone, which calendar functions may need.
        named = (batch.rename_columns(names) for batch in batches)
        if (first := next(named, None)) is None:
            return
        rows = pa.RecordBatchReader.from_batches(first.schema, itertools.chain([first], named))
        for bands in Model(content(), {}).predict_batches(rows, **in_task()):
            if bands.num_rows:
                yield bands.cast(schema)

    return numbered(queries).mapInArrow(predict_partition, spark_schema)
