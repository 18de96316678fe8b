"""gpfit on Spark: a model per group, and one model over a huge table.

The driver's binary is shipped to the executors, and each task uses only its own cores.
"""

import json
import os
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark import SparkFiles, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from gpfit._command import FAILED, GpfitError, GpfitWarning, as_list, find_binary
from gpfit._model import Columns, Model, fit

__all__ = ["fit_groups", "predict", "predict_groups"]

_RESULTS = [pa.field("model", pa.binary()), pa.field("summary", pa.string()), pa.field("error", pa.string())]


def _ship(frame: DataFrame, binary: str | os.PathLike[str] | None) -> str:
    """Send the binary with the job, and return its name there."""
    path, context = find_binary(binary), frame.sparkSession.sparkContext
    name = os.path.basename(path)
    if not any(shipped.endswith("/" + name) for shipped in context.listFiles):
        context.addFile(path)
    return name


def _in_task(name: str, options: dict[str, Any]) -> dict[str, Any]:
    task = TaskContext.get()
    return {"threads": task.cpus() if task else None, **options, "binary": SparkFiles.get(name)}


def _bands_schema(model: Model, queries: DataFrame, options: dict[str, Any]) -> StructType:
    """Ask the command, on no rows. This also finds a wrong column or flag before the job starts."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GpfitWarning)
        return from_arrow_schema(model.predict(to_arrow_schema(queries.schema).empty_table(), **options).schema, True)


def _in_fixed_order(rows: pa.Table) -> pa.Table:
    """Sort rows, which a shuffle delivers in any order, so that a retried task gives the same bits."""
    return rows.sort_by([(f.name, "ascending") for f in rows.schema if not pa.types.is_nested(f.type)])


def fit_groups(data: DataFrame, by: Columns, x: Columns, y: Columns, **options: Any) -> DataFrame:
    """Fit a model to each group. ``options`` are those of ``gpfit.fit``.

    The result has a row per group: its key, ``model`` (the file's bytes), ``summary`` (JSON, with the
    warnings) and ``error``. A group that the command refuses has only the error. Any other failure
    fails the task, which Spark then retries.
    """
    keys, name = as_list(by), _ship(data, options.get("binary"))
    schema = pa.schema([*to_arrow_schema(data.select(*map(_quoted, keys)).schema), *_RESULTS])

    def fit_one(rows: pa.Table) -> pa.Table:
        result = rows.select(keys).slice(0, 1).to_pylist()[0]
        try:
            model = fit(_in_fixed_order(rows), x, y, **_in_task(name, options))
            result |= {"model": model.content, "summary": json.dumps(model.summary)}
        except GpfitError as error:
            if error.status != FAILED:
                raise
            result["error"] = str(error)
        return pa.Table.from_pylist([result], schema)

    return data.groupBy(*map(_quoted, keys)).applyInArrow(fit_one, from_arrow_schema(schema, True))


def predict_groups(models: DataFrame, queries: DataFrame, by: Columns, **options: Any) -> DataFrame:
    """Predict each query row with its group's model, from ``fit_groups``. Cache or save those first.

    The rows of a group that failed get empty bands. An unknown group fails the job, by name.
    """
    keys, name = as_list(by), _ship(queries, options.get("binary"))
    first = models.where(models["model"].isNotNull()).select("model").first()
    if first is None:
        raise GpfitError("no group has a model")
    spark_schema = _bands_schema(Model(bytes(first["model"]), {}), queries, options)
    schema = to_arrow_schema(spark_schema)

    def predict_one(fitted: pa.Table, rows: pa.Table) -> pa.Table:
        if rows.num_rows == 0:
            return schema.empty_table()
        if fitted.num_rows != 1:
            raise GpfitError(f"the group {rows.select(keys).slice(0, 1).to_pylist()[0]} has {fitted.num_rows} models")
        content = fitted["model"][0].as_py()
        if content is None:
            blanks = [pa.nulls(rows.num_rows, f.type) for f in list(schema)[rows.num_columns :]]
            return pa.Table.from_arrays([*rows.columns, *blanks], schema=schema)
        return Model(content, {}).predict(rows, **_in_task(name, options)).cast(schema)

    columns = [_quoted(key) for key in keys]
    return models.groupBy(*columns).cogroup(queries.groupBy(*columns)).applyInArrow(predict_one, spark_schema)


def predict(model: Model, queries: DataFrame, **options: Any) -> DataFrame:
    """Broadcast a model, and stream each partition of ``queries`` through one process.

    The result has the queries' columns and the bands. ``options`` are those of ``Model.predict``.
    """
    if options.get("simultaneous"):
        raise GpfitError("simultaneous bands need the whole query in one process; use Model.predict")
    name = _ship(queries, options.get("binary", model.binary))
    spark_schema = _bands_schema(model, queries, options)
    given, schema = to_arrow_schema(queries.schema), to_arrow_schema(spark_schema)
    content = queries.sparkSession.sparkContext.broadcast(model.content)

    def predict_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        rows = pa.RecordBatchReader.from_batches(given, (batch.cast(given) for batch in batches))
        for bands in Model(content.value, {}).predict_batches(rows, **_in_task(name, options)):
            if bands.num_rows:
                yield bands.cast(schema)

    return queries.mapInArrow(predict_partition, spark_schema)


def _quoted(column: str) -> str:
    """Keep Spark from reading a dot in a name as a field."""
    return "`" + column.replace("`", "``") + "`"
