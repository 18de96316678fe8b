"""Streams of updates from Go, a row at a time, beside a fresh fit with the same fixed parameters in the same process."""

from collections.abc import Iterator

import vecchia
from harness import Bench, Run, Timing
from rows import Row, against, score


def stream_rows(work: str, run: Run, off_by: str) -> Iterator[Row]:
    """The mean is over the whole stream, so it has a copy of the columns and any new layout in it."""
    fresh = Timing(run.json["fresh"], run.megabytes)
    for part, key, least in [
        (f"{work}: the mean update", "mean", 100),
        ("The same, with a query beside each row", "with_query", 100),
        ("The same: the median update", "median", None),
        ("The same: the first update of a fit", "first", 100),
        ("The same: a second update of that fit, which copies the columns", "sibling", None),
    ]:
        yield against(part, Timing(run.json[key], run.megabytes), "a fresh fit", fresh, least)
    yield score("The same: the means' distance from the fresh fit's, in sds", run.json["distance"], high=off_by)


def append(b: Bench) -> Iterator[Row]:
    times, places = b.size(10**6), b.size(10**5)
    # This many updates outgrow a fit's room, and on the map include one new layout of all the rows.
    updates = places // 20
    series = [b.data("series", times), "t", "matern32(variance=1, length=30)", 0.09, updates]
    yield from stream_rows(f"Append to {times:,} times", b.run("engine", "append", *series, 0), "0.000001")
    late = b.run("engine", "append", *series, 50)
    yield from stream_rows(f"Append to {times:,} times, up to 50 rows late", late, "0.000001")
    surface = [vecchia.data(b, "noisy_map", places), "u,v", "matern32(variance=1, length=0.1)", 0.04, updates]
    yield from stream_rows(f"Append to the map of {places:,} rows", b.run("engine", "append", *surface, 0), "0.25")


JOBS = [append]
