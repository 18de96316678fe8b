"""Run gpfit and its peers in turn on the same work, and print a Markdown table.

The exit status is 1 if a job failed or the two sides disagreed. A missed target only shows in the table.
"""

import argparse
import os
import platform
import re
import sys
import tempfile
import time
from pathlib import Path

import accuracy
import appending
import choosing
import cluster
import emulators
import experiments
import files
import likelihoods
import live
import monotone
import paired
import questions
import seasons
import sizes
import speed
import structure
import studies
import sweep
import vecchia
from harness import Bench, Skipped
from rows import HEADER, Row

MODULES = [
    speed,
    sizes,
    accuracy,
    studies,
    choosing,
    questions,
    emulators,
    files,
    likelihoods,
    monotone,
    structure,
    seasons,
    vecchia,
    cluster,
    live,
    appending,
]
JOBS = {job.__name__: job for module in [*MODULES, experiments, sweep] for job in module.JOBS}
# Those of the last two take ten minutes or more each, so at full size they run only by name.
USUAL = [job.__name__ for module in MODULES for job in module.JOBS]


def processor() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return name[1] if name else platform.machine()


def describe(b: Bench) -> None:
    """Print the hardware and the versions, and refuse to compare with a slowed OpenBLAS."""
    ours, peers = b.run("gpfit", "--version").output.strip(), b.peer("versions").json
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9
    print(f"- {processor()}, {os.cpu_count()} cores, {memory:.0f} GB\n- {ours}\n- {peers['text']}")
    wide = {"SkylakeX", "Cooperlake", "SapphireRapids"}
    if not peers["kernels"] or "avx512" in ours and not wide.issuperset(peers["kernels"]):
        sys.exit("The peers do not run OpenBLAS's best kernels for this processor, so no ratio would be fair.")
    print(f"- One unit is OpenBLAS's dpotrf at n = {b.size(8000):,}: {b.unit:.3g} s")
    if b.small:
        print("- At the small scale the work is cut down, and no target is judged.")


def run(b: Bench, name: str) -> bool:
    """Print a job's rows as they come, and report whether it ran without fault."""
    start = time.perf_counter()
    try:
        for row in JOBS[name](b):
            print(row.markdown(judged=not b.small), flush=True)
    except Skipped as reason:
        print(Row(name, f"skipped: {reason}").markdown(), flush=True)
    except Exception as fault:  # noqa: BLE001 - whatever befalls one job, the others run
        print(Row(name, f"FAILED: {fault!r}").markdown(), flush=True)
        return False
    finally:
        print(f"[{name}: {time.perf_counter() - start:.0f} s]", file=sys.stderr)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}; all but the last two by default")
    parser.add_argument("--small", action="store_true", help="cut the work down, to test the benchmarks themselves")
    parser.add_argument(
        "--against", metavar="COMMIT", help=f"time gpfit beside that commit, on the jobs {', '.join(paired.JOBS)}"
    )
    parser.add_argument("--rounds", type=int, metavar="N", help="with --against, run each side N times")
    args = parser.parse_args()
    known = list(paired.JOBS if args.against else JOBS)
    if unknown := [name for name in args.jobs if name not in known]:
        parser.error(f"no job is named {unknown[0]}; there are {', '.join(known)}")
    if args.rounds is not None and (args.rounds < 1 or not args.against):
        parser.error("--rounds takes a positive number, and needs --against")
    with tempfile.TemporaryDirectory(prefix="gpfit-bench-") as folder:
        b = Bench(Path(folder), args.small)
        if args.against:
            paired.compare(b, args.against, args.jobs, args.rounds or (1 if args.small else None))
            return
        describe(b)
        print(f"\n{HEADER}", flush=True)
        failed = [name for name in args.jobs or (JOBS if args.small else USUAL) if not run(b, name)]
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
