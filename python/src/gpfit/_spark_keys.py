"""The command's rules for the keys of groups, on Spark.

A label is its text, and a typed number is its shortest spelling. A query's label with no exact match takes the one
label that is equal to it as a number. A null, a NaN or an empty text is no key.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql.types import DataType, DateType, DoubleType, FloatType, StringType, TimestampNTZType, TimestampType

_FLOATS = (FloatType, DoubleType)
_TIMES = (DateType, TimestampType, TimestampNTZType)
_NUMERAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,9})?", re.ASCII)


def is_missing(column: str, kind: DataType) -> str:
    """Return the SQL that says whether a cell is no key."""
    if isinstance(kind, _FLOATS):
        return f"({column} is null or isnan({column}))"
    if isinstance(kind, StringType):
        return f"({column} is null or {column} = '')"
    return f"({column} is null)"


def by_value(column: str, kind: DataType) -> str:
    """Return the SQL of a value that is the same for equal keys of one type."""
    return f"({column} + cast(0 as {kind.simpleString()}))" if isinstance(kind, _FLOATS) else column  # −0 + 0 is 0


def needs_labels(fitted: DataType, asked: DataType) -> bool:
    """Say whether keys of these types are matched by ``find``, since their ``bucket`` may hold several."""
    if isinstance(fitted, _TIMES) or isinstance(asked, _TIMES):
        return False
    return fitted != asked or isinstance(fitted, StringType)


def bucket(column: str, fitted: DataType, asked: DataType) -> str:
    """Return the SQL of a value that is the same, in type too, for a model's key and any key that may match it."""
    if not needs_labels(fitted, asked):
        return by_value(column, fitted) if fitted == asked else f"try_cast({column} as timestamp)"
    width = "float" if FloatType() in (fitted, asked) else "double"
    return f"coalesce(string(try_cast(string({column}) as {width}) + 0), string({column}))"


def labels(keys: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return the text of each key."""
    texts = keys.cast(pa.string())
    if pa.types.is_decimal(keys.type) or pa.types.is_floating(keys.type):
        encoded = texts.combine_chunks().dictionary_encode()
        shortest = pa.array([_shortest(text) for text in encoded.dictionary.to_pylist()], pa.string())
        return pa.chunked_array([shortest.take(encoded.indices)])
    return texts


def _shortest(numeral: str) -> str:
    digits = format(Decimal(numeral), "f")
    digits = digits.rstrip("0").removesuffix(".") if "." in digits else digits
    return "0" if digits == "-0" else digits


def find(label: str, known: Collection[str]) -> str | None:
    """Return the one of a model's labels that a query's label stands for."""
    if label in known:
        return label
    if not _NUMERAL.fullmatch(label):
        return None
    equal = [other for other in known if _NUMERAL.fullmatch(other) and Decimal(other) == Decimal(label)]
    return equal[0] if len(equal) == 1 else None


def matched(fitted: pa.Table, rows: pa.Table, places: Mapping[int, int]) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Split a bucket's query rows by their labels, and yield each part with the models that it matches.

    ``places`` has the column of ``rows`` for each column ``key<k>`` of ``fitted``. If ``fitted`` may lack some
    spellings of those labels, ``known<k>`` lists them all.
    """
    if not places or fitted.num_rows == 0:
        yield fitted, rows
        return
    (k, place), *others = places.items()
    own, asked = labels(fitted[f"key{k}"]), labels(rows.column(place))
    known = set(fitted[f"known{k}"][0].as_py() if f"known{k}" in fitted.column_names else own.to_pylist())
    for label in asked.unique().to_pylist():
        models = fitted.filter(pc.equal(own, pa.scalar(find(label, known), pa.string())))
        yield from matched(models, rows.filter(pc.equal(asked, label)), dict(others))
