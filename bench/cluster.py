"""One model across Spark."""

import os
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Skipped, Timing
from rows import Row, in_units, score
from vecchia import data


def spark_python() -> Path:
    """An interpreter with PySpark and Java: $GPFIT_SPARK_PYTHON, or else that which .ci/run has installed."""
    if named := os.environ.get("GPFIT_SPARK_PYTHON"):
        return Path(named)
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "gpfit")
    if not (installed := sorted(cache.glob("ci-*/bin/spark-submit"))):
        raise Skipped("GPFIT_SPARK_PYTHON does not name an interpreter with PySpark")
    return installed[-1].with_name("python")


def spark_map(b: Bench) -> Iterator[Row]:
    if b.small:
        raise Skipped("a cluster takes half a minute to start; .ci/run spark has a small job")
    python, sizes = spark_python(), (2 * 10**6, 2 * 10**7)
    files = [data(b, "noisy_map", 2000, 1), *(data(b, "noisy_map", rows) for rows in sizes)]
    small, large = b.run("spark_tiles.py", *files, interpreter=python).json
    for fit in small, large:
        most = max(megabytes for kind, megabytes in fit["megabytes"].items() if kind.startswith("gpfit"))
        work = f"Spark: {fit['rows']:,} rows of the map on two executors of one core; bands at 2,000 places"
        yield in_units(work, Timing(fit["seconds"], most), b.unit, 300, 500)
        yield score("The same: coverage of new rows", fit["coverage"], low="0.93", high="0.97")
        held, cpu = fit["held_rows"] / fit["rows"], ", ".join(f"{kind} {s:.0f} s" for kind, s in fit["cpu"].items())
        yield Row(f"The same: {fit['tiles']} tiles, {fit['passes']} passes, {held:.2f} copies of a row; CPU", cpu)
    yield score("Spark: time for ten times the rows, as a ratio", large["seconds"] / small["seconds"], high="10.0")
    ratio = large["cpu"]["gpfit in a task"] / small["cpu"]["gpfit in a task"]
    yield Row("The same for the CPU of gpfit's tasks, which has no warming up in it", f"{ratio:.1f}")
    for kind, megabytes in large["megabytes"].items():
        yield Row(
            f"Spark: peak memory at each size, {kind}", f"{small['megabytes'][kind]:,.0f} and {megabytes:,.0f} MB"
        )


JOBS = [spark_map]
