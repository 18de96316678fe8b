import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyspark import TaskContext
from pyspark.sql import SparkSession

import gpfit
import gpfit.spark


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    scratch = tmp_path_factory.mktemp("spark")
    os.environ["SPARK_WORKER_DIR"] = str(scratch)
    session = (
        SparkSession.builder.master("local-cluster[2,1,2048]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.shuffle.partitions", "4")
        .config("spark.sql.session.timeZone", "Asia/Tokyo")
        .config("spark.sql.warehouse.dir", str(scratch / "warehouse"))
        .config("spark.sql.execution.arrow.maxRecordsPerBatch", "5000")
        .getOrCreate()
    )
    package = Path(gpfit.__file__).parent
    session.sparkContext.addPyFile(shutil.make_archive(str(scratch / "client"), "zip", package.parent, package.name))
    yield session
    session.stop()


@pytest.fixture(scope="module")
def sensors():
    rng, hours = np.random.default_rng(1), np.tile(np.arange(60), 6)
    rows = pd.DataFrame({"id": np.repeat(np.arange(6), 60), "t": pd.to_datetime(hours, unit="h", utc=True)})
    rows["y"] = rows["id"] + np.sin(hours / 5) + 0.1 * rng.normal(size=len(rows))
    rows.loc[rows.index[-1], "y"] = np.inf
    return rows


@pytest.fixture
def flaky(binary, tmp_path, request):
    """A binary that logs its arguments, and whose first run on an executor is killed."""
    script = tmp_path / f"flaky-{request.node.name}"
    script.write_text(f"""#!/bin/sh
case "$*" in *--threads*)
    echo "$0 $*" >> '{tmp_path}/runs'
    if mkdir '{tmp_path}/killed' 2>/dev/null; then head -c 2000 >/dev/null; kill -9 $$; fi
esac
exec '{binary}' "$@"
""")
    script.chmod(0o755)
    return script


def assert_ran_from_a_shipped_copy_on_one_core(flaky):
    runs = (flaky.parent / "runs").read_text().splitlines()
    assert (flaky.parent / "killed").exists() and len(runs) > 1
    assert all("--threads=1" in run and not run.startswith(str(flaky)) for run in runs)


def test_groups_equal_single_machine_fits_though_a_task_is_killed(spark, sensors, flaky):
    rows = spark.createDataFrame(pa.table(sensors.sample(frac=1, random_state=1).reset_index(drop=True))).repartition(3)
    models = gpfit.spark.fit_groups(rows, "id", "t", "y", binary=flaky).cache()
    results = {row["id"]: row for row in models.collect()}
    assert_ran_from_a_shipped_copy_on_one_core(flaky)
    assert results[5]["model"] is None and "infinite" in results[5]["error"]
    assert "skip_bad_rows=True" in results[5]["error"]

    bands = gpfit.spark.predict_groups(models, rows.drop("y"), "id").toArrow().to_pandas().sort_values(["id", "t"])
    assert bands[bands["id"] == 5]["y_mean"].isna().sum() == 60
    for key in range(5):
        own = sensors[sensors["id"] == key]
        model = gpfit.fit(own, "t", "y")
        assert json.loads(results[key]["summary"])["kernel"] == model.summary["kernel"]
        np.testing.assert_allclose(bands[bands["id"] == key]["y_sd"], model.predict(own)["y_sd"], rtol=1e-12)

    with pytest.raises(Exception, match="'id': 99"):
        gpfit.spark.predict_groups(models, rows.limit(1).selectExpr("99L as id", "t"), "id").collect()


def test_a_broadcast_model_equals_the_single_machine_though_tasks_fail(spark, flaky):
    def fail_midway_once(batches):
        for k, batch in enumerate(batches):
            if k == 2 and TaskContext.get().attemptNumber() == 0 and TaskContext.get().partitionId() == 1:
                raise RuntimeError("a fault upstream")
            yield batch

    x = np.linspace(0, 10, 300)
    model = gpfit.fit({"x": x, "y": np.sin(x)}, "x", "y", kernel="rbf(variance=1, length=1)", noise_var=0.01)
    queries = spark.range(0, 60_000, numPartitions=3).selectExpr("id", "id / 6000 as x", "string(id) as name")
    shaky = queries.mapInArrow(fail_midway_once, queries.schema)
    got = gpfit.spark.predict(model, shaky, binary=flaky).toArrow().sort_by("id")
    want = model.predict(queries.toArrow())
    assert_ran_from_a_shipped_copy_on_one_core(flaky)
    assert got.column_names == want.column_names and got["name"].to_pylist() == want["name"].to_pylist()
    for column in ("y_mean", "y_sd", "y_pred_upper"):
        np.testing.assert_allclose(got[column], want[column], rtol=0, atol=1e-12)
