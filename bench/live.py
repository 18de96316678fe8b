"""Jobs for a model in a loop, through the Python client."""

import json
from collections.abc import Iterator

from harness import Bench
from rows import Row, duration

SOAK_CALLS, SOAK_MEGABYTES = 100_000, 5


def live(b: Bench) -> Iterator[Row]:
    for rows, most in (50, None), (2000, 1.5), (5000, 1.5):
        rows = max(b.size(rows), 50)
        times = b.run("live_client.py", "one_row", json.dumps([rows, b.size(400)])).json
        for call in "Model.predict", "GPRegressor.predict":
            ratio = times[call] / times["peer"]
            work = f"One row's mean and sd by {call}, on {rows:,} rows; {times['solver']}, {times['members']} members"
            target, met = (f"≤ {most}×", ratio <= most) if most else ("", None)
            peer = f"scikit-learn {duration(times['peer'])}"
            yield Row(work, duration(times[call]), peer, f"{ratio:.2f}× its time", target, met)


def live_update(b: Bench) -> Iterator[Row]:
    rows = b.size(10**6)
    times = b.run("live_client.py", "append", json.dumps([rows, b.size(200)])).json
    work, fresh = f"Append one row to {rows:,} times from Python, on average", f"a fresh fit {duration(times['fit'])}"
    ratio = times["fit"] / times["update"]
    yield Row(work, duration(times["update"]), fresh, f"{ratio:.0f}×", "≥ 100×", ratio >= 100)


def soak(b: Bench) -> Iterator[Row]:
    calls = b.size(SOAK_CALLS)
    run = b.run("live_soak.py", calls, b.folder / "gpfit")
    for process, (before, after) in run.json["at_rest"].items():
        work = f"Memory of {process} at rest, after a fifth and all of {calls:,} mixed calls from four threads"
        met, peak = after - before <= SOAK_MEGABYTES, f"{run.json['peak'][process]:.0f} MB"
        yield Row(work, f"{before:.1f} and {after:.1f} MB", target=f"+{SOAK_MEGABYTES} MB", met=met, memory=peak)


JOBS = [live, live_update, soak]
