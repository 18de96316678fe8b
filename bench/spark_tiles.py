"""Fit maps in tiles on two executors of one core: spark_tiles.py QUERIES FILE...

It needs PySpark, Java and Linux. For each file it prints the time, and the peak memory of each kind of process.
The files share one session, so the first also pays for warming it up.
"""

import contextlib
import json
import os
import sys
import threading
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "python" / "src"))

from pyspark.sql import SparkSession

import gpfit.spark


def family() -> dict[int, Path]:
    """This process and its descendants."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            parents[int(stat.parent.name)] = int(stat.read_text().rpartition(")")[2].split()[1])
    found = [os.getpid()]
    for process in found:
        found += [child for child, parent in parents.items() if parent == process]
    return {process: Path(f"/proc/{process}") for process in found}


class Watch(threading.Thread):
    """Follows the peak megabytes of each kind of process, and the seconds of CPU, from its start."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.peaks: dict[str, float] = defaultdict(float)
        self.cpu: dict[str, dict[int, float]] = defaultdict(dict)
        self.ended = threading.Event()
        for folder in family().values():
            with contextlib.suppress(OSError):
                (folder / "clear_refs").write_text("5")  # which resets its peak
        self.look()
        self.before = {kind: sum(own.values()) for kind, own in self.cpu.items()}

    def look(self) -> None:
        for process, folder in family().items():
            with contextlib.suppress(OSError, IndexError):  # It has ended.
                program, line = (folder / "exe").readlink().name, (folder / "cmdline").read_bytes()
                if program == "java" and b"jspawnhelper" not in line:
                    kind = "JVM"
                elif program.endswith("gpfit"):
                    kind = "gpfit on the driver" if b"tiles" in line.split(b"\0") else "gpfit in a task"
                else:
                    kind = "Python"
                peak = int((folder / "status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
                ticks = (folder / "stat").read_text().rpartition(")")[2].split()[11:13]
                self.peaks[kind] = max(self.peaks[kind], peak)
                self.cpu[kind][process] = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def run(self) -> None:
        while not self.ended.wait(1):
            self.look()

    def result(self) -> dict[str, Any]:
        self.ended.set()
        self.join()
        self.look()
        cpu = {kind: sum(own.values()) - self.before.get(kind, 0) for kind, own in self.cpu.items()}
        return {"megabytes": self.peaks, "cpu": cpu}


def measure(spark: SparkSession, file: str, queries: str) -> dict[str, Any]:
    watch, start, path = Watch(), time.perf_counter(), Path(f"{file}.model").resolve()
    watch.start()
    model = gpfit.spark.fit(spark.read.parquet(file), ["u", "v"], "y", path=path)
    fitted = time.perf_counter() - start
    bands = gpfit.spark.predict(model, spark.read.parquet(queries))
    [(coverage,)] = bands.selectExpr("avg(int(y between y_pred_lower and y_pred_upper))").collect()
    return {
        "seconds": time.perf_counter() - start,
        "fit_seconds": fitted,
        "coverage": coverage,
        "stored_bytes": sum(part.stat().st_size for part in path.rglob("*.parquet")),
        **watch.result(),
        **{name: model.summary[name] for name in ("rows", "tiles", "held_rows", "passes", "kernel", "noise_var")},
    }


def main() -> None:
    queries, *files = map(os.path.abspath, sys.argv[1:])
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, SPARK_WORKER_DIR=os.getcwd())
    os.environ["GPFIT_BINARY"] = os.path.abspath("gpfit")
    if (java := Path(sys.prefix, "lib", "jvm")).exists():
        os.environ.setdefault("JAVA_HOME", str(java))
    settings = {"ui.enabled": "false", "driver.host": "127.0.0.1", "sql.shuffle.partitions": "4", "locality.wait": "0"}
    settings["driver.extraJavaOptions"] = "-XX:TieredStopAtLevel=1"  # It only plans, and shares the executors' cores.
    builder = SparkSession.builder.master("local-cluster[2,1,1024]")
    spark = builder.config(map={f"spark.{name}": value for name, value in settings.items()}).getOrCreate()
    print(json.dumps([measure(spark, file, queries) for file in files]))
    spark.stop()


if __name__ == "__main__":
    main()
