import json
import os
import shutil
import socket
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyspark import TaskContext
from pyspark.sql import SparkSession

import gpfit
import gpfit.spark


def zipped_client(folder):
    package = Path(gpfit.__file__).parent
    return shutil.make_archive(str(folder / "client"), "zip", package.parent, package.name)


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    scratch = tmp_path_factory.mktemp("spark")
    os.environ["SPARK_WORKER_DIR"] = str(scratch)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    session = (
        SparkSession.builder.master("local-cluster[2,1,2048]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.shuffle.partitions", "4")
        .config("spark.sql.session.timeZone", "Asia/Tokyo")
        .config("spark.sql.warehouse.dir", str(scratch / "warehouse"))
        .config("spark.sql.execution.arrow.maxRecordsPerBatch", "5000")
        .config("spark.sql.adaptive.enabled", "false")  # It would merge the partitions of these small tables.
        .config("spark.plugins", "org.apache.spark.sql.connect.SparkConnectPlugin")
        .config("spark.connect.grpc.binding.address", "127.0.0.1")
        .config("spark.connect.grpc.binding.port", port)
        .getOrCreate()
    )
    session.sparkContext.addPyFile(zipped_client(scratch))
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
def flaky(binary, tmp_path):
    """A binary that logs its arguments, and whose first run on an executor is killed."""
    script = tmp_path / "gpfit"  # Other binaries of this name must not stand in for it.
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


# With these a group's mean is that of its y.
FLAT = {"mean": "constant", "kernel": "rbf(variance=1e-9, length=1)", "noise_var": 1}


def frame(spark, **columns):
    return spark.createDataFrame(pa.table(columns)).repartition(2)


def fitted(spark, **keys):
    """Models whose means count the keys from 0."""
    y = np.arange(float(len(next(iter(keys.values())))))
    rows = frame(spark, **keys, x=np.zeros_like(y), y=y)
    return gpfit.spark.fit_groups(rows, list(keys), "x", "y", **FLAT).cache()


def means(models, **keys):
    x = np.arange(float(len(next(iter(keys.values())))))
    bands = gpfit.spark.predict_groups(models, frame(models.sparkSession, x=x, **keys), list(keys)).toArrow()
    assert bands.sort_by("x").select(list(keys)).to_pandas().equals(pa.table(keys).to_pandas())
    return [mean if mean is None else round(mean) for mean in bands.sort_by("x")["y_mean"].to_pylist()]


def test_faults_that_are_no_groups_own_fail_the_job(spark, tmp_path):
    rows = frame(spark, k=[1], x=[0.0], y=[1.0])
    with pytest.raises(gpfit.GpfitError, match='no column "yy"'):
        gpfit.spark.fit_groups(rows, "k", "x", "yy")
    with pytest.raises(Exception, match="cannot write"):
        gpfit.spark.fit_groups(rows, "k", "x", "y", out=tmp_path / "absent" / "o.csv").collect()


def test_keys_that_cannot_be_used_are_refused_at_once(spark):
    rows = frame(spark, model=["a"], x=[0.0], y=[1.0])
    with pytest.raises(gpfit.GpfitError, match="rename the key"):
        gpfit.spark.fit_groups(rows, "model", "x", "y")
    with pytest.raises(gpfit.GpfitError, match="takes no expression"):
        gpfit.spark.fit_groups(rows, "factor(x)", "x", "y")


@pytest.mark.parametrize(("key", "blank"), [("a", ""), (1.5, np.nan)])
def test_rows_with_no_key_are_skipped_and_counted(spark, key, blank):
    with pytest.warns(gpfit.GpfitWarning, match=r"skipped 2 row\(s\) with no group key"):
        models = fitted(spark, k=[None, key, blank])
    assert [row["k"] for row in models.collect()] == [key]
    assert means(models, k=[blank, key, None]) == [None, 1, None]


def test_typed_keys_match_whatever_their_type(spark):
    models = fitted(spark, k=pa.array([1, 2, 3], pa.int32()))
    for keys in ([3, 1, 2], [3.0, 1.0, 2.0], ["3", "1.0", "02"], [Decimal("3.00"), Decimal(1), Decimal(2)]):
        assert means(models, k=keys) == [2, 0, 1]
    assert means(fitted(spark, k=pa.array([0.1, 0.0], pa.float32())), k=[-0.0, 0.1]) == [1, 0]
    assert means(fitted(spark, k=[2**62, 2**62 + 1]), k=[str(2**62 + 1), str(2**62)]) == [1, 0]
    assert means(fitted(spark, k=[date(2024, 1, 1), date(2024, 1, 2)]), k=["2024-01-02"]) == [1]


def test_a_label_is_its_text_or_else_the_one_equal_number(spark):
    models = fitted(spark, k=["1", "1.0", "2.50", "a"])
    assert means(models, k=["1.0", "1", "2.5", "a"]) == [1, 0, 2, 3]
    assert means(models, k=[1.0, 2.5]) == [0, 2]
    with pytest.raises(Exception, match="'k': '1.00'"):
        means(models, k=["1.00"])
    models = fitted(spark, k=["1", "1.0", "2"], site=["a", "b", "a"])
    assert means(models, k=["1.0", "2.0"], site=["b", "a"]) == [1, 2]
    with pytest.raises(Exception, match="has 0 models"):
        means(models, k=["1.0"], site=["a"])


@pytest.fixture(params=["classic", "connect"])
def either(request, spark):
    if request.param == "classic":
        yield spark
        return
    pytest.importorskip("grpc")
    from pyspark.sql.connect.session import SparkSession as ConnectSession

    session = ConnectSession(f"sc://127.0.0.1:{spark.conf.get('spark.connect.grpc.binding.port')}")
    session.addArtifacts(zipped_client(request.getfixturevalue("tmp_path")), pyfile=True)
    yield session
    session.client.close()


def test_every_call_takes_any_names_in_either_kind_of_session(either):
    columns = {"site.id": ["a", "b"], ".t`": [0.0, 1.0], "pm2.5": [3.0, 7.0], "model": ["u", "v"]}
    rows = frame(either, **columns)
    models = gpfit.spark.fit_groups(rows, "site.id", ".t`", "pm2.5", **FLAT)
    whole = gpfit.fit(columns, ".t`", "pm2.5", **FLAT)
    for bands, want in [
        (gpfit.spark.predict_groups(models, rows, "site.id"), [3, 7]),
        (gpfit.spark.predict(whole, rows), [5, 5]),
    ]:
        got = bands.toArrow().sort_by("model")
        assert got.column_names[:4] == rows.columns and got["pm2.5_mean"].to_pylist() == pytest.approx(want)


def test_expressions_follow_the_sessions_clock(spark):
    times = pd.date_range("2024-01-01", periods=12, freq="5h", tz="Asia/Tokyo")
    rows = frame(spark, k=[1] * 12, t=times, twice=4.0 * times.hour)
    line = {"covariates": ["hour(t)"], "kernel": "rbf(variance=1e-9, length=1)", "noise_var": 1e-9}
    models = gpfit.spark.fit_groups(rows, "k", "t", "y=twice/2", **line).cache()
    at = frame(spark, k=[1], t=pd.to_datetime(["2024-01-02T07:00+09:00"]).tz_convert("UTC"))
    model = gpfit.Model(bytes(models.first()["model"]), {})
    for bands in (gpfit.spark.predict_groups(models, at, "k"), gpfit.spark.predict(model, at)):
        assert bands.first()["y_mean"] == pytest.approx(14, abs=1e-3)
