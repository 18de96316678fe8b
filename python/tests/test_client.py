import json
import os
import pickle
import signal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import gpfit

FIXED = {"kernel": "rbf(variance=1, length=2)", "noise_var": 0.01}


def sine(n=40):
    x = np.linspace(0, 10, n)
    return {"x": x, "y": np.sin(x)}


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_every_kind_of_table_gives_the_reference_values(table, testdata):
    reference = json.loads((testdata / "reference/scalar.json").read_text())
    case, x, at = reference["cases"][0], np.array(reference["x"]), np.array(reference["at"])
    data = table({"x1": x[:, 0].copy(), "x2": x[:, 1].copy(), "y": reference["y"]})
    model = gpfit.fit(data, ["x1", "x2"], "y", kernel=case["kernel"], noise_var=0.04, mean="zero")
    bands = model.predict(table({"x2": at[:, 1].copy(), "x1": at[:, 0].copy()}))
    assert model.summary["log_evidence"] == pytest.approx(case["log_evidence"], abs=1e-8)
    np.testing.assert_allclose(bands["y_mean"], case["mean"], atol=1e-8)
    np.testing.assert_allclose(np.square(bands["y_sd"]), np.diag(case["latent"]), atol=1e-8)


def test_a_date_index_is_an_input():
    data = pd.DataFrame({"y": np.arange(30.0)}, index=pd.date_range("2020-01-01", periods=30, name="day", tz="UTC"))
    model = gpfit.fit(data + np.sin(np.arange(30.0))[:, None] * 1e-6, "day", "y", mean="linear", **FIXED)
    assert model.predict(grid="day=2020-02-01")["y_mean"][0].as_py() == pytest.approx(31, abs=1e-4)


def test_names_reach_the_command_as_they_are(tmp_path):
    x, y = f"a, b; touch {tmp_path}/ran", '--y "$(z)"'
    model = gpfit.fit({x: sine()["x"], y: sine()["y"]}, [x], [y], **FIXED)
    assert model.summary["inputs"] == [x] and model.summary["outputs"] == [y]
    assert not (tmp_path / "ran").exists()


def test_errors_and_warnings_are_the_commands_own():
    with pytest.raises(gpfit.GpfitError, match='"height".*x.*y') as failure:
        gpfit.fit(sine(100_000), "x", "height")
    assert failure.value.status == 1
    with pytest.raises(gpfit.GpfitError, match="^fit takes no keyword colour= ") as failure:
        gpfit.fit(sine(), "x", "y", colour="red")
    assert failure.value.status == 2
    model = gpfit.fit(sine(), "x", "y", **FIXED)
    with pytest.raises(gpfit.GpfitError, match='"x"'):
        model.predict({"t": [1.0]})
    with pytest.warns(gpfit.GpfitWarning, match="beyond the data"):
        model.predict({"x": [1000.0]})


@pytest.mark.parametrize(
    ("options", "message", "named"),
    [
        ({"level": 95}, '^invalid value "95" for level=: it must lie between', [("level", None)]),
        ({"lambda_": -1}, "for lambda_=: it must be positive$", [("lambda_", None)]),
        ({"date_order": "dym"}, "date_order= is dmy", [("date_order", None)]),
        ({"threads": -1}, "^threads= must be from 1", [("threads", None)]),
        ({"at": "a.csv", "grid": "x=1"}, "^give only one of at= and grid=$", [("at", None), ("grid", None)]),
        ({"groups": "-"}, "^json=True and groups= cannot both", [("json", True), ("groups", None)]),
        ({"y": None}, "^y= must be given$", [("y", None)]),
        ({"noise_var": -1}, "^noise_var= cannot be negative", [("noise_var", None)]),
    ],
)
def test_wrong_usage_is_worded_with_keywords(options, message, named):
    with pytest.raises(gpfit.GpfitError, match=message) as failure:
        gpfit.fit(sine(), **{"x": "x", "y": "y", **options})
    assert (failure.value.status, failure.value.code, list(failure.value.options)) == (2, "bad-option", named)


def test_an_errors_advice_can_be_followed():
    with pytest.raises(gpfit.GpfitError, match=r"\(max_memory=\)") as failure:
        gpfit.fit(sine(1000), "x", "y", solver="dense", max_memory="1MB", **FIXED)
    assert failure.value.code == "memory-limit"
    model, again = gpfit.fit(sine(), "x", "y", **FIXED), {"x": [11.0, 10.0], "y": [0.0, 0.0]}
    with pytest.raises(gpfit.GpfitError, match='on_duplicate="replace"') as failure:
        model.update(again)
    error = pickle.loads(pickle.dumps(failure.value))
    assert error.rows == (2,)
    assert model.update(again, **dict(error.options[:1])).summary["rows"] == 41


def test_a_failed_group_is_worded_with_keywords_everywhere_and_its_names_stay():
    sd = "--y-sd {Options.Log}"
    data = pd.concat([pd.DataFrame(sine(5)).assign(id=key, **{sd: value}) for key, value in [("a", 1), ("b", -1)]])
    with pytest.warns(gpfit.GpfitWarning) as caught:
        model = gpfit.fit(data, "x", "y", by="id", y_sd=sd, **FIXED)
    warning = next(w.message for w in caught if w.message.code == "failed-group")
    assert (warning.columns, warning.rows, warning.options) == ((sd,), (6,), (("skip_bad_rows", True),))
    texts = [model.summary["warnings"][-1], model.summary["groups"][1]["error"], model.groups()["error"][1].as_py()]
    for text in [str(warning), *texts]:
        assert sd in text and "skip_bad_rows=True" in text


def test_a_source_that_fails_midway_is_not_taken_for_all_the_rows():
    rows = pa.table(sine())

    def batches():
        yield from rows.to_batches()
        raise RuntimeError("the source broke")

    model = gpfit.fit(rows, "x", "y", **FIXED)
    for use in (model.predict, lambda data: gpfit.fit(data, "x", "y")):
        with pytest.raises(RuntimeError, match="the source broke"):
            use(pa.RecordBatchReader.from_batches(rows.schema, batches()))


def test_a_large_query_streams_and_can_be_abandoned():
    model = gpfit.fit(sine(), "x", "y", **FIXED)
    at = pa.table({"x": np.linspace(0, 10, 400_000)})
    np.testing.assert_allclose(model.predict(at, bands="none")["y_mean"], np.sin(at["x"]), atol=0.05)
    batches = model.predict_batches(at)
    assert next(batches).schema.names[:2] == ["x", "y_mean"]
    batches.close()


def test_update_save_load_and_pickle_keep_the_model(tmp_path):
    rows = pa.table(sine())
    want = gpfit.fit(rows, "x", "y", **FIXED).predict(grid="x=0..10/1")
    gpfit.fit(rows[:25], "x", "y", **FIXED).update(rows[25:]).save(tmp_path / "m.gpfit")
    model = pickle.loads(pickle.dumps(gpfit.load(tmp_path / "m.gpfit")))
    assert model.summary["rows"] == 40
    np.testing.assert_allclose(model.predict(grid="x=0..10/1")["y_sd"], want["y_sd"], atol=1e-9)


def test_coefficients_solve_the_papers_system():
    data = sine(12)
    model = gpfit.fit(data, "x", "y", mean="zero", lambda_=0.5, **FIXED)
    inverse = np.linalg.inv(np.exp(-(np.subtract.outer(data["x"], data["x"]) ** 2) / 8) + 0.5 * np.eye(12))
    np.testing.assert_allclose(model.coefficients()["z_y"], inverse @ data["y"], atol=1e-10)
    np.testing.assert_allclose(model.coefficient_covariance().to_pandas(), 0.01 * inverse @ inverse, atol=1e-10)


def test_sample_and_check():
    model = gpfit.fit(sine(), "x", "y", **FIXED)
    draws = model.sample({"x": [3.0]}, draws=500, seed=1)
    assert np.std(draws["y"]) == pytest.approx(model.predict({"x": [3.0]})["y_sd"][0].as_py(), rel=0.15)
    with pytest.warns(gpfit.GpfitWarning, match="too wide"):
        assert model.check(sine(7))["outputs"]["y"]["count"] == 7


def test_check_names_its_remedy_as_a_keyword():
    x = np.arange(300.0)
    y = np.sin(x / 20) + 0.05 * np.exp(x / 150) * np.random.default_rng(1).normal(size=300)
    with pytest.warns(gpfit.GpfitWarning, match='noise_varies="x"'):
        scores = gpfit.fit({"x": x, "y": y}, "x", "y").check()["outputs"]["y"]
    assert (scores["usable"], scores["reason"]) == (False, "uneven-bands")
    assert 'noise_varies="x"' in scores["verdict"]

    mended = gpfit.fit({"x": x, "y": y}, "x", "y", noise_varies="x")
    assert mended.check(folds="blocks:50")["outputs"]["y"]["usable"]
    with pytest.warns(gpfit.GpfitWarning, match="cannot be judged"):
        assert mended.check(holdout="rolling:5:2", refit=True)["rows"] == 10


def test_groups_keep_the_sound_ones_and_warn_of_the_rest():
    data = pd.concat([pd.DataFrame(sine()).assign(id="good"), pd.DataFrame({"x": [1.0], "y": [np.inf], "id": "bad"})])
    with pytest.warns(gpfit.GpfitWarning) as caught:
        groups = gpfit.fit(data, "x", "y", by="id", **FIXED).groups()
    assert any("bad" in str(w.message) for w in caught)
    assert groups["rows"].to_pylist() == [0, 40]


def test_learn_finds_the_one_feature_that_matters():
    x = np.random.default_rng(1).normal(size=(60, 3))
    data = {"a": x[:, 0].copy(), "b": x[:, 1].copy(), "c": x[:, 2].copy(), "y": 2 * x[:, 1]}
    model = gpfit.learn(data, ["a", "b", "c"], "y", features="linear", penalty="l1", lambda_=1, intercept=False)
    assert model.predict({"a": [5.0], "b": [1.0], "c": [5.0]})["y_mean"][0].as_py() == pytest.approx(2, abs=0.05)


LINE = {"mean": "linear", "kernel": "rbf(variance=1e-9, length=1)", "noise_var": 1e-9}


def unregistered(frame):
    """The table as Arrow reads it from a file before pandas has registered its types."""
    table = pa.table(frame)
    marks = {"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": '{"freq": "M"}'}
    return table.set_column(0, pa.field("x", pa.int64(), metadata=marks), table["x"].cast(pa.int64()))


@pytest.mark.parametrize(
    "table",
    [
        lambda frame: frame,
        lambda frame: frame.set_index("x"),
        lambda frame: frame.astype({"x": "category"}),
        lambda frame: dict(frame.items()),
        lambda frame: pa.table(frame).to_reader(2),
        unregistered,
    ],
)
def test_periods_are_the_times_at_which_they_start(table):
    months = pd.PeriodIndex(["2024-01", "2024-02", "2024-03", None], freq="M")
    with pytest.warns(gpfit.GpfitWarning, match="skipped 1 row"):
        model = gpfit.fit(table(pd.DataFrame({"x": months, "y": [0.0, 31, 60, 99]})), "x", "y", **LINE)
    assert model.predict(grid="x=2024-01-11")["y_mean"].to_pylist() == pytest.approx([10], abs=1e-4)

    days = pd.DataFrame(
        {"x": pd.period_range("2024-02-01", periods=2), "q": pd.PeriodIndex(["2024Q1", None], freq="Q")}
    )
    bands = model.predict(days).to_pandas()
    assert list(bands["y_mean"]) == pytest.approx([31, 32], abs=1e-4)
    pd.testing.assert_frame_equal(bands[["x", "q"]], days)
    assert model.update(days[1:].assign(y=32.0)).predict(days)["y_mean"].to_pylist() == pytest.approx(
        [31, 32], abs=1e-4
    )


def test_intervals_of_pandas_are_refused():
    with pytest.raises(gpfit.GpfitError, match='column "x"'):
        gpfit.fit(pd.DataFrame({"x": pd.interval_range(0, 3), "y": [1, 3, 2]}), "x", "y")


def test_a_named_range_index_is_a_column():
    frame = pd.DataFrame({"y": [1.0, 2, 3]}, index=pd.RangeIndex(10, 40, 10, name="x"))
    bands = gpfit.fit(frame, "x", "y", **LINE).predict(pd.DataFrame(index=pd.RangeIndex(15, 16, name="x")))
    assert bands.select(["x", "y_mean"]).to_pylist() == [{"x": 15, "y_mean": pytest.approx(1.5)}]


def test_save_keeps_permissions_and_links(tmp_path):
    model, target, link = gpfit.fit(sine(), "x", "y", **FIXED), tmp_path / "target", tmp_path / "link"
    link.symlink_to("target")
    model.save(link)
    for mode in (0o600, 0o666):
        target.write_bytes(b"old")
        target.chmod(mode)
        model.save(link)
        assert link.is_symlink() and target.read_bytes() == model.content and target.stat().st_mode & 0o777 == mode
    assert sorted(tmp_path.iterdir()) == [link, target]


def test_a_path_is_passed_as_its_text(tmp_path):
    path = tmp_path / 'a,"b".png'
    gpfit.fit(sine(), "x", "y", **FIXED).predict(plot=path)
    assert path.read_bytes().startswith(b"\x89PNG")


def test_each_item_of_a_list_is_one_column():
    names = ["a (", "b)", " c", "`d", "e`"]
    data = {name: np.roll(sine()["x"], k) for k, name in enumerate(names)}
    assert gpfit.fit({**data, "y": sine()["y"]}, names, "y", **FIXED).summary["inputs"] == names


def test_a_file_is_read_with_the_reading_keywords(tmp_path):
    path = tmp_path / "logger.csv"
    path.write_bytes("Logger 7\nmade in Köln\n1,1\n2,-999\n3,défaut\n4,4\n5,5\n".encode("latin1"))
    reading = {"skip_lines": 2, "names": ["x", "T, °C"], "encoding": "latin1"}
    for missing in ([-999, "défaut"], "-999,défaut", {"T, °C": [-999, "défaut"]}):
        with pytest.warns(gpfit.GpfitWarning, match="skipped 2 row"):
            model = gpfit.fit(path, "x", ["T, °C"], missing=missing, **reading, **LINE)
        bands = model.predict(str(path), missing=missing, **reading)
        assert bands["T, °C_mean"].to_pylist() == pytest.approx([1, 2, 3, 4, 5])


@pytest.mark.parametrize(("name", "status"), [("TERM", 143), ("HUP", 129), ("KILL", -9)])
def test_a_signal_is_reported_by_its_status(name, status, binary, tmp_path):
    script = tmp_path / "wrapper"
    script.write_text(f"#!/bin/sh\necho $$ > '{tmp_path}/pid'\nexec '{binary}' \"$@\"\n")
    script.chmod(0o755)
    batches = gpfit.fit(sine(), "x", "y", **FIXED).predict_batches(grid="x=0..9/1e-7", binary=script)
    next(batches)
    os.kill(int((tmp_path / "pid").read_text()), getattr(signal, "SIG" + name))
    with pytest.raises(gpfit.GpfitError, match="stopped by a signal" if status > 0 else "status -9") as failure:
        list(batches)
    assert failure.value.status == status
