"""Print what pyarrow reads from each flat numeric column of Apache's Parquet test files.

    python digests.py "$GPFIT_SHARED/files/parquet-testing" > digests.tsv

A line has the file, the column, and the CRC-32 of its values. Each value is a little-endian
float64, with one NaN for all that are missing. A column of integers or times has a second CRC-32,
of exact int64 values (microseconds for times), with the least int64 for missing.
"""

import math
import pathlib
import struct
import sys
import zlib

import pyarrow as pa
import pyarrow.parquet as pq

NULL = -(2**63)
NAN = struct.pack("<Q", 0x7FF8 << 48)


def digests(column):
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us", column.type.tz)).cast(pa.int64())
    elif pa.types.is_date32(column.type):
        column = column.cast(pa.timestamp("us")).cast(pa.int64())
    values = column.to_pylist()
    reals = b"".join(NAN if v is None or math.isnan(v) else struct.pack("<d", float(v)) for v in values)
    if not pa.types.is_integer(column.type) or any(v is not None and abs(v) >= 2**63 for v in values):
        return zlib.crc32(reals), "-"
    return zlib.crc32(reals), zlib.crc32(b"".join(struct.pack("<q", NULL if v is None else v) for v in values))


def numeric(t):
    kinds = "integer", "floating", "decimal", "boolean", "timestamp", "date32"
    return any(getattr(pa.types, "is_" + kind)(t) for kind in kinds)


for path in sorted(pathlib.Path(sys.argv[1]).glob("*.parquet")):
    try:
        file = pq.ParquetFile(path, coerce_int96_timestamp_unit="us")
    except pa.ArrowException as error:
        print(f"pyarrow refuses {path.name}: {error}", file=sys.stderr)
        continue
    for field in file.schema_arrow:
        if numeric(field.type):
            print(path.name, field.name, *digests(file.read([field.name]).column(0)), sep="\t")
