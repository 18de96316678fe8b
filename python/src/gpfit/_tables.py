"""Turns the tables of Python's libraries into Arrow streams that the command reads rightly."""

import json
import os
import sys
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from gpfit._command import Input

_PERIOD = "pandas.period"
# A table of up to this many cells goes with its call, which saves waiting to be asked for it.
_SMALL_CELLS = 1 << 16


@dataclass(frozen=True)
class Source:
    """A table as the command gets it."""

    argument: str | None = None
    """Its name on the command line, or None if there is no table."""
    stream: Input = None
    periods: dict[str, str] = field(default_factory=dict)
    """The frequency of each column of pandas Periods. They are sent as the times at which they start."""

    def restored(self, result: pa.RecordBatch) -> pa.RecordBatch:
        """Return a result with its query's Periods as they were given."""
        for place, name in enumerate(result.schema.names):
            if name in self.periods and pa.types.is_timestamp(result.column(place).type):
                periods = result.column(place).to_pandas().dt.to_period(self.periods[name])
                result = result.set_column(place, name, pa.array(periods))
        return result


def source(data: Any) -> Source:
    """Take a table, the path of one, or None."""
    if data is None:
        return Source()
    if isinstance(data, str | os.PathLike):
        path = os.fspath(data)
        return Source(os.path.join(os.curdir, path) if path.startswith("-") else path)
    rows = data if isinstance(data, pa.RecordBatchReader | pa.Table) else as_table(data)
    small = isinstance(rows, pa.Table) and rows.num_rows * rows.num_columns <= _SMALL_CELLS
    # To look at each column takes longer than to write a row and look for the type's name.
    if small and _PERIOD.encode() not in (whole := _serialized(rows)):
        return Source("-", whole)
    periods = {column.name: frequency for column in rows.schema if (frequency := _frequency(column))}
    stream = rows.to_reader() if isinstance(rows, pa.Table) else rows
    if periods:
        schema = _with_times(pa.RecordBatch.from_pylist([], _plain(stream.schema, periods)), periods).schema
        stream = pa.RecordBatchReader.from_batches(schema, (_with_times(batch, periods) for batch in stream))
    return Source("-", _serialized(stream.read_all()) if small else stream, periods)


def _serialized(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows)
    return bytes(sink.getvalue().to_pybytes())


def as_table(data: Any) -> pa.Table:
    pandas = sys.modules.get("pandas")
    if not (pandas and isinstance(data, pandas.DataFrame)):
        return pa.table(data)
    if (geopandas := sys.modules.get("geopandas")) and isinstance(data, geopandas.GeoDataFrame):
        return pa.table(data.to_arrow(index=None if data.index.name is None else True))
    if (floats := _of_floats(data, pandas)) is not None:
        return floats
    # Before version 25, pyarrow cannot convert categories of Periods.
    levels = {name: kind.categories.dtype for name, kind in data.dtypes.items() if hasattr(kind, "categories")}
    if periods := {name: kind for name, kind in levels.items() if isinstance(kind, pandas.PeriodDtype)}:
        data = data.astype(periods)
    # Unless it is told to, pyarrow makes no column of a RangeIndex, even of one with a name.
    return pa.table(data) if data.index.name is None else pa.Table.from_pandas(data, preserve_index=True)


def _of_floats(frame: Any, pandas: Any) -> pa.Table | None:
    """Convert a small frame of plain floats, on which pyarrow would spend as long as a prediction takes."""
    if frame.size > _SMALL_CELLS or not isinstance(frame.index, pandas.RangeIndex) or frame.index.name is not None:
        return None
    names = frame.columns.tolist()
    plain = frame.columns.name is None and not frame.attrs and set(map(type, names)) == {str}
    if not (plain and frame.columns.is_unique and all(kind == "float64" for kind in frame.dtypes.to_numpy())):
        return None
    return pa.table([pa.array(column, from_pandas=True) for column in frame.to_numpy().T], names)


def _frequency(column: pa.Field) -> str | None:
    """Return the frequency of a column of Periods, which Arrow holds as bare counts since 1970."""
    values = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if getattr(values, "extension_name", None) == _PERIOD:
        return str(values.freq)
    metadata = column.metadata or {}  # where the type stays until pandas has registered it
    if metadata.get(b"ARROW:extension:name") == _PERIOD.encode():
        return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    return None


def _plain(schema: pa.Schema, periods: dict[str, str]) -> pa.Schema:
    return pa.schema([pa.field(column.name, pa.int64()) if column.name in periods else column for column in schema])


def _with_times(batch: pa.RecordBatch, periods: dict[str, str]) -> pa.RecordBatch:
    import pandas as pd

    for place, name in enumerate(batch.schema.names):
        if name in periods:
            counts = batch.column(place)
            if pa.types.is_dictionary(counts.type):
                counts = counts.dictionary_decode()
            counts = getattr(counts, "storage", counts).fill_null(pd.NaT.value).to_numpy()
            starts = pd.arrays.PeriodArray(counts, dtype=pd.PeriodDtype(periods[name])).to_timestamp()
            batch = batch.set_column(place, name, pa.array(pd.Series(starts)))
    return batch
