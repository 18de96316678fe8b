"""Build the programs, and time them as child processes.

A child's peak memory counts its parent's at the fork. So this process imports no numerical library,
and leaves all work on data to datasets.py.
"""

import json
import math
import os
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PROGRAMS = ["./cmd/gpfit", "./bench/engine", "./bench/learners", "./bench/calibration", "./bench/velocity"]
TIME_LIMIT = 600


class Skipped(Exception):
    """A job lacks its data."""


@dataclass(frozen=True)
class Run:
    output: str
    wall: float
    megabytes: float
    cpu: float

    @cached_property
    def json(self) -> Any:
        return json.loads(self.output)


class TimedOut(RuntimeError):
    """A program was stopped at TIME_LIMIT."""

    def __init__(self, program: str, run: Run) -> None:
        super().__init__(f"{program} was stopped after {run.wall:.0f} s")
        self.run = run


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float


def whole(run: Run) -> Timing:
    """The time of the whole process."""
    return Timing(run.wall, run.megabytes)


def inner(run: Run, key: str = "seconds") -> Timing:
    """The time that the process took of the work alone."""
    return Timing(run.json[key], run.megabytes)


def agree(ours: list[float], theirs: list[float], tolerance: float) -> None:
    if not all(math.isclose(a, b, rel_tol=tolerance) for a, b in zip(ours, theirs, strict=True)):
        raise ValueError(f"the answers differ: {ours} against {theirs}")


def environment(name: str, packages: list[str]) -> Path:
    """Install peers that few jobs need, once, and return their Python."""
    prefix = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "gpfit", name)
    if not (prefix / "complete").exists():
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix), "--channel", "conda-forge"]
        subprocess.run([*create, *packages], check=True, stdout=subprocess.DEVNULL)
        (prefix / "complete").touch()
    return prefix / "bin" / "python"


class Bench:
    """One run of the benchmarks. Children work in its folder, so their files go by bare names."""

    def __init__(self, folder: Path, small: bool, source: Path = HERE.parent) -> None:
        self.folder, self.small = folder, small
        self.done: dict[tuple[object, ...], Run] = {}
        subprocess.run(["go", "build", "-o", folder, *PROGRAMS], cwd=source, check=True)

    def size(self, full: int) -> int:
        """The number of rows or runs at this scale."""
        return max(full // 20 if full <= 10_000 else full // 400, 1) if self.small else full

    def run(self, program: str, *args: object, may_fail: bool = False, interpreter: Path | None = None) -> Run:
        """Run one of PROGRAMS, or a Python file of this folder."""
        python = str(interpreter or sys.executable)
        command = [python, str(HERE / program)] if program.endswith(".py") else [str(self.folder / program)]
        with open(self.folder / "stdout", "w+") as out, open(self.folder / "stderr", "w+") as err:
            start = time.perf_counter()
            child = subprocess.Popen([*command, *map(str, args)], stdout=out, stderr=err, cwd=self.folder)
            limit = threading.Timer(TIME_LIMIT, child.kill)
            limit.daemon = True
            limit.start()
            _, status, usage = os.wait4(child.pid, 0)
            wall, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
            limit.cancel()
            out.seek(0)
            err.seek(0)
            megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
            run = Run(out.read(), wall, megabytes, usage.ru_utime + usage.ru_stime)
            if wall >= TIME_LIMIT:
                raise TimedOut(program, run)
            if child.returncode != 0 and not (may_fail and run.output):
                raise RuntimeError(f"{program} ended with {child.returncode} after {wall:.0f} s: {err.read()[-300:]}")
        return run

    def once(self, program: str, *args: object) -> Run:
        """Run a program, unless an earlier job has done so with the same arguments."""
        key = (program, *args)
        if key not in self.done:
            self.done[key] = self.run(program, *args)
        return self.done[key]

    def peer(self, task: str, *args: object) -> Run:
        return self.once("peers.py", task, json.dumps(args))

    def scikit(self, task: str, *args: object) -> Run:
        return self.once("scikit.py", task, json.dumps(args))

    def data(self, task: str, *args: object) -> Any:
        return self.once("datasets.py", task, json.dumps(args)).json

    def fit(self, file: str, x: str, y: str, *flags: object) -> Run:
        return self.once("gpfit", "fit", file, "--x", x, "--y", y, "--json", *flags)

    def shared(self, name: str) -> str:
        """The path of a real data set."""
        folder = os.environ.get("GPFIT_SHARED")
        if not folder:
            raise Skipped("GPFIT_SHARED does not name the folder of real data")
        return str(Path(folder, "data", name).resolve())

    def thinned(self, path: str) -> str:
        """The file itself, or a few of its rows at the small scale."""
        return str(self.data("thinned", path, 150)) if self.small else path

    @property
    def unit(self) -> float:
        return inner(self.peer("cholesky", self.size(8000))).seconds
