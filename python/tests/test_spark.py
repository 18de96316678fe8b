import hashlib
import json
import os
import shutil
import socket
import sys
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark import TaskContext
from pyspark.sql import SparkSession

import gpfit
import gpfit.spark
from gpfit._spark_folder import Folder
from gpfit._spark_tiles import _Cluster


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
    """A binary whose shipped copies log their runs. One task's is killed twice, since the client starts it again once."""
    script = tmp_path / "gpfit"  # Other binaries of this name must not stand in for it.
    script.write_text(f"""#!/bin/sh
if [ "$0" != '{script}' ]; then
    echo "$0" >> '{tmp_path}/runs'
    if mkdir '{tmp_path}/killed' 2>/dev/null; then mkdir "{tmp_path}/killed/$PPID"; kill -9 $$; fi
    if rmdir "{tmp_path}/killed/$PPID" 2>/dev/null; then kill -9 $$; fi
fi
exec '{binary}' "$@"
""")
    script.chmod(0o755)
    return script


def assert_a_shipped_copy_was_killed_and_run_again(flaky):
    runs = (flaky.parent / "runs").read_text().splitlines()
    assert not list((flaky.parent / "killed").iterdir()) and len(runs) > 2


def test_groups_equal_single_machine_fits_though_a_task_is_killed(spark, sensors, flaky):
    rows = spark.createDataFrame(pa.table(sensors.sample(frac=1, random_state=1).reset_index(drop=True))).repartition(3)
    models = gpfit.spark.fit_groups(rows, "id", "t", "y", binary=flaky).cache()
    results = {row["id"]: row for row in models.collect()}
    assert_a_shipped_copy_was_killed_and_run_again(flaky)
    assert results[5]["model"] is None and "infinite" in results[5]["error"]
    assert "skip_bad_rows=True" in results[5]["error"]

    bands = gpfit.spark.predict_groups(models, rows.drop("y"), "id").toArrow().to_pandas().sort_values(["id", "t"])
    assert bands[bands["id"] == 5]["y_mean"].isna().sum() == 60
    for key in range(5):
        own = sensors[sensors["id"] == key]
        model = gpfit.fit(own, "t", "y")
        summary = json.loads(results[key]["summary"])
        assert summary["kernel"] == model.summary["kernel"] and summary["threads"] == 1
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
    assert_a_shipped_copy_was_killed_and_run_again(flaky)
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


@pytest.fixture(scope="module")
def readings():
    """Counts at sea across the date line, with a daily cycle in Tokyo's time. Some rows come twice, and one has no place."""
    rng, n = np.random.default_rng(2), 1100
    east, lat = rng.uniform(170, 190, n), rng.uniform(0, 10, n)
    rows = pd.DataFrame({"lon.deg": (east + 180) % 360 - 180, "lat": lat, "ship": rng.choice(["a", "b"], n)})
    rows["t"] = pd.to_datetime(rng.integers(0, 500, n), unit="h", utc=True).tz_convert("Asia/Tokyo")
    rows["y"] = rng.poisson(
        np.exp(3 + np.sin(east / 3) * np.cos(lat / 3) + rows["t"].dt.hour / 50 + (rows["ship"] == "b"))
    )
    rows.loc[0, "lat"] = np.nan
    return pa.table(pd.concat([rows, rows[1:50]], ignore_index=True)).append_column("unused", [[[1]] * (n + 49)])


@pytest.mark.filterwarnings("ignore::gpfit.GpfitWarning")
def test_tiles_give_the_one_machine_model_in_either_kind_of_session(either, readings, tmp_path, monkeypatch):
    x, flags = (
        ["lon.deg", "lat"],
        {"covariates": ["ship", "hour(t)"], "lonlat": ["lon.deg", "lat"], "likelihood": "poisson"},
    )
    monkeypatch.setattr("gpfit._spark_tiles._MOST_SUMS", 1)
    rows, path = either.createDataFrame(readings).repartition(3), tmp_path / "a model"
    with pytest.warns(gpfit.GpfitWarning, match=r"skipped 1 row\(s\)"):
        made = gpfit.spark.fit(rows, x, "y", path=path, tile_rows=1000, **flags)
    model, whole = gpfit.spark.load(either, path), gpfit.fit(readings, x, "y", parameters="best", **flags)
    assert model == made and model.summary["tiles"] == 2 and model.summary["rows"] == whole.summary["rows"]
    for own, wanted in zip(model.summary["trend"], whole.summary["trend"], strict=True):
        assert own["estimate"] == pytest.approx(wanted["estimate"], abs=0.3 * wanted["sd"])

    # The parameters are well within the uncertainty of the best, and at them the bands are the exact ones.
    best, whole = whole, gpfit.fit(readings, x, "y", kernel=model.summary["kernel"], **flags)
    assert whole.summary["exact"] and whole.summary["log_evidence"] > best.summary["log_evidence"] - 2
    order = [("lat", "ascending"), ("t", "ascending")]
    got = gpfit.spark.predict(model, rows, exceed=30).toArrow().sort_by(order)
    want = whole.predict(readings, exceed=30).sort_by(order)
    assert got.column_names == want.column_names and got["unused"].to_pylist() == want["unused"].to_pylist()
    mean, wanted, sd = (column.to_numpy() for column in (got["y_mean"], want["y_mean"], want["y_sd"]))
    assert np.isnan(mean).sum() == 1 and np.sqrt(np.nanmean(((mean - wanted) / sd) ** 2)) < 0.1


def series(spark, rows=2000):
    return spark.range(0, rows, 1, 2).selectExpr("id as x", "sin(id / 50) + hash(id) / 2e10 as y")


def test_what_tiles_cannot_do_is_refused_before_anything_is_written(spark, tmp_path):
    for flags, words in [
        ({"robust": True}, "takes no robust=True"),
        ({"covariates": "z"}, 'no column "z"'),
        ({"noise_var": [1, 2]}, "noise_var= needs one value"),
        ({"plot": "a.png"}, "no keyword plot="),
    ]:
        with pytest.raises(gpfit.GpfitError, match=words):
            gpfit.spark.fit(series(spark), "x", "y", path=tmp_path / "model", **flags)
    with pytest.raises(gpfit.GpfitError, match="must name one folder"):
        gpfit.spark.fit(series(spark), "x", "y", path=tmp_path / "model[1]")
    assert not list(tmp_path.iterdir())
    with pytest.raises(gpfit.GpfitError, match="no finished model"):
        gpfit.spark.load(spark, tmp_path / "model")


def test_a_released_folder_gives_its_answers(spark, testdata):
    want = pd.read_csv(testdata / "tiles1" / "series.csv", parse_dates=["date"], float_precision="round_trip")
    model = gpfit.spark.load(spark, testdata / "tiles1" / "series")
    got = gpfit.spark.predict(model, frame(spark, date=list(want["date"].dt.date))).toArrow().sort_by("date")
    assert got["east_mean"].to_pylist() == pytest.approx(list(want["east_mean"]), rel=1e-9)


def test_rows_that_differ_in_their_nulls_have_different_keys(spark, tmp_path):
    rows = frame(spark, y=[1, None], z=[None, 1])
    cluster = _Cluster(rows, Folder(spark, tmp_path / "model"), tmp_path, {})
    cluster.count(["y", "z"])
    assert len({row[-1] for row in cluster.keyed.collect()}) == 2


def test_the_folder_holds_a_whole_model_or_names_what_is_wrong(spark, tmp_path, monkeypatch):
    rows, at = series(spark), frame(spark, x=[10.0, 1990.0])

    def fit(rows, **flags):
        return gpfit.spark.fit(rows, "x", "y", path=tmp_path, tile_rows=1000, **flags)

    def means(at=at, **flags):
        bands = gpfit.spark.predict(gpfit.spark.load(spark, tmp_path), at, **flags)
        return bands.toArrow().sort_by("x")["y_mean"].to_pylist()

    old = fit(rows, auto=True)
    assert "auto_flags" in old.summary and means() == pytest.approx(np.sin([0.2, 39.8]), abs=0.05)
    with pytest.raises(gpfit.GpfitError, match="no simultaneous=True band"):
        means(simultaneous=True)

    doubled, fixed = rows.selectExpr("x", "2 * y as y"), {"kernel": "rbf(variance=4, length=100)", "noise_var": 0.01}
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("gpfit._spark_folder.Folder.commit", lambda *_: 1 / 0)  # with all the new tiles written
        fit(doubled, **fixed)
    with pytest.raises(gpfit.GpfitError, match="infinite.*x=1234"):
        fit(rows.selectExpr("x", "if(x = 1234, double('inf'), y) as y"))
    assert gpfit.spark.load(spark, tmp_path) == old and means() == pytest.approx(np.sin([0.2, 39.8]), abs=0.05)
    fit(doubled, **fixed)
    assert means() == pytest.approx(2 * np.sin([0.2, 39.8]), abs=0.1)

    first, last = sorted(tmp_path.rglob("*.parquet"))  # The old model's are gone.
    for own in tmp_path.rglob("*.crc"):  # Not every file system has checksums of its own.
        own.unlink()
    tile = pq.ParquetFile(last).read()
    content = bytearray(tile["content"][0].as_py())
    content[-3] ^= 1
    pq.write_table(tile.set_column(0, "content", [[bytes(content)]]), last)
    assert len(means(at.where("x < 100"))) == 1
    with pytest.raises(Exception, match="tile=1 of the model .* is damaged"):
        means()
    shutil.rmtree(first.parent)
    with pytest.raises(gpfit.GpfitError, match="tile=0 of the model .* is missing"):
        gpfit.spark.load(spark, tmp_path)

    [manifest] = (tmp_path / "gpfit-1" / "manifest").glob("part-*")
    body, checksum = manifest.read_text().replace('"format": 1', '"format": 2').splitlines()
    for stated, words in (
        (checksum, "manifest .* is damaged"),
        (hashlib.sha256(body.encode()).hexdigest(), "newer gpfit"),
    ):
        manifest.write_text(f"{body}\n{stated}\n")
        with pytest.raises(gpfit.GpfitError, match=words):
            gpfit.spark.load(spark, tmp_path)
