"""Time the same jobs on a local Spark cluster and in one process. It needs PySpark, Java and the Python client."""

import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable

import datasets
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

import gpfit
import gpfit.spark

GROUPS, ROWS, QUERIES = 200, 200, 4_000_000


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compute(frame: DataFrame) -> None:
    frame.write.format("noop").mode("overwrite").save()


def compare(name: str, alone: Callable[[], object], spread: Callable[[], DataFrame]) -> None:
    compute(spread())  # starts the executors' Python workers
    print(f"| {name} | {seconds(alone):.2f} s | {seconds(lambda: compute(spread())):.2f} s |", flush=True)


def main() -> None:
    warnings.simplefilter("ignore", gpfit.GpfitWarning)
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, SPARK_WORKER_DIR=os.getcwd())
    builder = SparkSession.builder.master("local-cluster[2,1,2048]").config("spark.sql.shuffle.partitions", "2")
    spark = builder.config("spark.ui.enabled", "false").getOrCreate()
    fleet, times = os.path.abspath(datasets.fleet(GROUPS, ROWS)), os.path.abspath(datasets.series(QUERIES))
    model = gpfit.fit(pq.read_table(times).take(list(range(0, QUERIES, 10))), "t", "y", kernel="matern32")

    print("| Work | One process | Spark |\n|---|---|---|")
    compare(
        f"Learn {GROUPS} series of {ROWS} rows",
        lambda: gpfit.fit(pq.read_table(fleet), "t", "y", by="id"),
        lambda: gpfit.spark.fit_groups(spark.read.parquet(fleet), "id", "t", "y"),
    )
    compare(
        f"Bands at {QUERIES:,} times, from a model of {QUERIES // 10:,} rows",
        lambda: model.predict(pq.read_table(times)),
        lambda: gpfit.spark.predict(model, spark.read.parquet(times)),
    )
    spark.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="gpfit-spark-") as folder:
        os.chdir(folder)
        main()
