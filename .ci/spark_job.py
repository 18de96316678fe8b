"""Fit a map in tiles, as spark-submit runs a user's job: spark_job.py FOLDER PARTITIONS [kill].

It writes what must not depend on the cluster to FOLDER/result.json. With kill, one executor dies in the midst of
learning, and another in the midst of writing.
"""

import json
import os
import signal
import sys
from pathlib import Path

from pyspark import TaskContext
from pyspark.sql import SparkSession

import gpfit.spark
from gpfit import _spark_tiles

folder, partitions, kill = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:] == ["kill"]
# More rows than the driver's sample takes, with a gap in the middle and a label that only two rows have.
ROWS, TILES, TRUTH = 140_000, 4, "sin(9 * u) * cos(7 * v) + abs(u - 0.3)"


def parent_of(process: int) -> int:
    return int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])


def doomed(name: str):
    """Make the last tile's task in a pass kill its own executor, once. Other tiles are done by then."""
    run_pass, make_task, marker = getattr(_spark_tiles._Cluster, name), _spark_tiles._Cluster._task, str(folder / name)

    def task_of(cluster, *arguments):
        task = make_task(cluster, *arguments)

        def dying(batches):
            yield from task(batches)
            if TaskContext.get().partitionId() == TILES - 1 and not os.path.exists(marker):
                executor = parent_of(os.getppid())  # by way of PySpark's daemon
                assert b"CoarseGrainedExecutorBackend" in Path(f"/proc/{executor}/cmdline").read_bytes()
                os.mkdir(marker)
                os.kill(executor, signal.SIGKILL)

        return dying

    def run(cluster):
        cluster._task = lambda *arguments: task_of(cluster, *arguments)
        run_pass(cluster)
        del cluster._task

    setattr(_spark_tiles._Cluster, name, run)


if kill:
    doomed("learn")
    doomed("finish")

spark = SparkSession.builder.getOrCreate()
spark.sparkContext.setLogLevel("ERROR")
places = spark.range(0, ROWS, 1, partitions).selectExpr(
    "id", "hash(id, 1) / 4294967296d + 0.5 as u", "hash(id, 2) / 4294967296d + 0.5 as v", "if(id < 2, 'b', 'a') as kind"
)
rows = places.where("hypot(u - 0.5, v - 0.5) > 0.05").selectExpr("*", f"{TRUTH} + hash(id, 3) / 1e11 as y")
flags = {"kernel": "matern12", "covariates": "kind", "tile_rows": ROWS // TILES}
gpfit.spark.fit(rows, ["u", "v"], "y", path=folder / "model", **flags)
model = gpfit.spark.load(spark, folder / "model")
bands = gpfit.spark.predict(model, places.where("id % 100 = 0")).selectExpr("id", "y_mean", "y_sd", TRUTH).collect()

summary = model.summary
assert summary["tiles"] == TILES and summary["rows"] == rows.count(), summary
assert [c["term"] for c in summary["trend"]] == ["constant", "kind=b"], summary
assert len(bands) == ROWS // 100 and sum(abs(mean - f) < 3 * sd for _, mean, sd, f in bands) > 0.95 * len(bands)
assert not kill or (folder / "learn").exists() and (folder / "finish").exists(), "an executor was not killed"
result = {"summary": {k: v for k, v in summary.items() if k != "seconds"}, "tiles": model._checksums}
result["bands"] = [[f"{mean:.8f}", f"{sd:.8f}"] for _, mean, sd, _ in sorted(bands)]
(folder / "result.json").write_text(json.dumps(result, indent=1))
