"""The resident process: its life, its threads, and the models that it holds."""

import copy
import dataclasses
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import gpfit
from gpfit import _process

pytestmark = pytest.mark.filterwarnings("ignore::gpfit.GpfitWarning", "ignore:.*multi-threaded:DeprecationWarning")

FIXED = {"kernel": "matern32(variance=1, length=2)", "noise_var": 0.01}
X = np.linspace(0, 10, 40)
AT = {"x": [0.3, 10.5]}
ENDLESS = "x=0..9/1e-7"
SOURCE = str(Path(gpfit.__file__).parents[1])


@pytest.fixture(autouse=True)
def fresh_process():
    _process._close_all()


@pytest.fixture
def model():
    return gpfit.fit({"x": X, "y": np.sin(X)}, "x", "y", **FIXED)


def pid():
    (process,) = (process for process in _process._processes if not process.death)
    return process.pid


def status(pid, field):
    return subprocess.run(["ps", "-o", f"{field}=", "-p", str(pid)], capture_output=True, text=True, check=False).stdout


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def grown(model, rows):
    for x in range(11, 11 + rows):
        model = model.update({"x": [float(x)], "y": [np.sin(x)]})
    return model


def assert_is_the_fit_of_all_rows(model, rows):
    x = np.concatenate([X, np.arange(11.0, 11 + rows)])
    got, want = model.predict(AT), gpfit.fit({"x": x, "y": np.sin(x)}, "x", "y", **FIXED).predict(AT)
    for column in ("y_mean", "y_sd"):
        np.testing.assert_allclose(got[column], want[column], atol=1e-10)


def test_a_held_model_answers_as_the_command_does_from_its_file(binary, tmp_path):
    rng = np.random.default_rng(1)
    model = gpfit.fit({"x": X, "y": np.sin(X) + rng.normal(0, 0.1, 40)}, "x", "y")
    model.save(tmp_path / "m")
    for flags, options in ([], {}), (["--parameters=best"], {"parameters": "best"}), ([], {}):
        command = [binary, "predict", tmp_path / "m", "--grid=x=0..12/1", "--out=-", "--quiet", *flags]
        want = pa.ipc.open_stream(subprocess.run(command, capture_output=True, check=True).stdout).read_all()
        assert model.predict(grid="x=0..12/1", **options).equals(want)


@pytest.mark.parametrize("options", [{}, {"robust": True}, {"by": "id"}, {"likelihood": "poisson"}])
@pytest.mark.parametrize("updated", [False, True])
def test_a_held_model_is_its_file_though_rows_were_skipped(options, updated):
    y = np.random.default_rng(1).poisson(5 + 3 * np.sin(X)).astype(float)
    y[[2, 3]], y[20] = np.nan, 40
    model = gpfit.fit({"x": X, "y": y, "id": np.arange(40) % 2}, "x", "y", **options)
    if updated:
        model = model.update({"x": [11.0, 12.0], "y": [np.nan, 3.0], "id": [0, 0]})
    at, loaded = {**AT, "id": [0, 1]}, gpfit.Model(model.content, {})
    pd.testing.assert_frame_equal(model.predict(at).to_pandas(), loaded.predict(at).to_pandas(), rtol=1e-8)
    held, read = (json.dumps({**m.check(), "seconds": 0}) for m in (model, loaded))
    rounded = {"parse_float": lambda text: f"{float(text):.6g}"}
    assert json.loads(held, **rounded) == json.loads(read, **rounded)


def test_a_small_frame_of_floats_comes_back_with_its_gaps(model):
    frame = pd.DataFrame({"x": [1.0, 2.0], "other": [np.nan, 3.0]})
    bands = model.predict(frame)
    assert bands["other"].to_pylist() == [None, 3] and bands["y_mean"].equals(model.predict({"x": [1, 2]})["y_mean"])
    pd.testing.assert_frame_equal(bands.to_pandas()[frame.columns], frame)


def test_bounds_may_be_a_dict():
    a, b, c = np.random.default_rng(1).uniform(size=(3, 20))
    model = gpfit.fit({"a": a, "b": b, "c": c, "y": a + b + c}, ["a", "b", "c"], "y", mean="linear", **FIXED)
    best = model.suggest(goal="max", bounds={"a": [0, np.float64(2)], "b": {0.25, 0.75}, "c": 0.5})
    assert best.select(["a", "b", "c"]).to_pylist() == [{"a": 2, "b": 0.75, "c": 0.5}]


@pytest.mark.parametrize("updates", [0, 3])
def test_a_kill_in_mid_call_is_an_error_and_the_model_lives_on(model, updates):
    model = grown(model, updates)
    batches = model.predict_batches(grid=ENDLESS)
    next(batches)
    os.kill(pid(), signal.SIGKILL)
    with pytest.raises(gpfit.GpfitError, match="ended with status -9; the next call starts gpfit again"):
        list(batches)
    assert_is_the_fit_of_all_rows(model, updates)


def test_a_kill_between_calls_goes_unnoticed(model):
    for rows in range(1, 4):
        os.kill(pid(), signal.SIGKILL)
        model = model.update({"x": [10.0 + rows], "y": [np.sin(10 + rows)]})
    os.kill(pid(), signal.SIGKILL)
    assert_is_the_fit_of_all_rows(pickle.loads(pickle.dumps(model)), 3)


def test_an_update_does_not_write_the_model_and_keeps_its_own_copy_of_the_rows(model, monkeypatch):
    monkeypatch.setattr("gpfit._held._LEAST_SECONDS", np.inf)
    monkeypatch.setattr("gpfit._held._MOST_UPDATES", 4)
    rows, updated, written = {"x": np.zeros(1), "y": np.zeros(1)}, model, []
    for x in range(11, 18):
        rows["x"][0], rows["y"][0] = x, np.sin(x)
        updated = updated.update(rows)
        written.append(not updated._held._recipe[1])
    assert written == [False] * 4 + [True] + [False] * 2
    os.kill(pid(), signal.SIGKILL)
    assert_is_the_fit_of_all_rows(updated, 7)
    assert_is_the_fit_of_all_rows(model, 0)


def test_an_update_from_a_file_or_a_stream_outlives_its_source(model, tmp_path):
    (path := tmp_path / "new.csv").write_text(f"x,y\n11,{np.sin(11):.17g}\n")
    updated = model.update(path).update(pa.table({"x": [12.0], "y": [np.sin(12)]}).to_reader())
    path.unlink()
    os.kill(pid(), signal.SIGKILL)
    assert_is_the_fit_of_all_rows(updated, 2)


def test_a_model_is_still_a_frozen_dataclass_of_its_file(model):
    updated = grown(model, 2)
    for same in copy.deepcopy(updated), dataclasses.replace(updated), gpfit.Model(updated.content, updated.summary):
        assert same == updated != model
        assert_is_the_fit_of_all_rows(same, 2)
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.content = b""
    with pytest.raises(gpfit.GpfitError, match="not a gpfit model"):
        gpfit.Model(b"x,y\n", {}).predict(AT)


def test_a_file_that_cannot_be_loaded_is_named(tmp_path):
    (tmp_path / "table.csv").write_text("x,y\n")
    for name in ("table.csv", "absent.gpfit"):
        with pytest.raises(gpfit.GpfitError, match=name):
            gpfit.load(tmp_path / name)


def test_threads_share_the_process_and_no_call_holds_up_another(model):
    stalled = model.predict_batches(grid=ENDLESS)
    next(stalled)
    first = pid()
    with ThreadPoolExecutor(4) as pool:
        for rows, updated in enumerate(pool.map(lambda rows: grown(model, rows), range(8))):
            assert_is_the_fit_of_all_rows(updated, rows)
    assert next(stalled).num_rows > 0 and pid() == first


def test_one_calls_result_streams_into_another(model):
    bands = model.predict_batches(grid="x=0..10/2e-5", bands="none")
    rows = pa.RecordBatchReader.from_batches(next(bands).schema, bands)
    both = model.predict(rows, bands="none")
    assert both.num_rows == 500_001 and both["input_y_mean"].equals(both["y_mean"])


def test_threads_and_memory_are_each_calls_own(model):
    rows = {"x": X, "y": np.sin(X)}
    usual, stalled = model.summary["threads"], model.predict_batches(grid=ENDLESS)
    assert [gpfit.fit(rows, "x", "y", threads=n, **FIXED).summary["threads"] for n in (3, None)] == [3, usual]
    next(stalled)
    assert gpfit.fit(rows, "x", "y", threads=5, **FIXED).summary["threads"] == 5
    with pytest.raises(gpfit.GpfitError, match="max_memory="):
        model.covariance(grid="x=0..10/0.02", max_memory="1MB")
    assert model.covariance(grid="x=0..10/0.02").shape == (501, 501)


def test_paths_follow_the_working_folder(model, tmp_path, monkeypatch):
    stalled = model.predict_batches(grid=ENDLESS)
    for name in ("a", "b", "c"):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        model.predict(AT, out="bands.csv")
        assert (tmp_path / name / "bands.csv").exists()
        if name == "b":
            next(stalled)


def test_calls_follow_the_environment(model, monkeypatch):
    updated = grown(model, 2)
    for threads in (3, 5):
        monkeypatch.setenv("GOMAXPROCS", str(threads))
        assert updated.check()["threads"] == threads and len(_process._processes) == 1
    assert_is_the_fit_of_all_rows(updated, 2)


def test_a_call_that_was_cut_off_does_not_keep_its_process_busy(model, monkeypatch):
    def interrupted(*arguments, **keywords):
        _process.reserve(*arguments, **keywords)
        raise KeyboardInterrupt

    first = pid()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("gpfit._command.reserve", interrupted)
        model.predict(AT)
    model.predict(AT, threads=1)
    assert pid() == first


def test_calls_work_at_exit_and_are_refused_after_it():
    script = """if True:
        import atexit
        atexit.register(lambda: print(model.predict({"x": [1]}).num_rows))
        import gpfit
        model = gpfit.fit({"x": [1, 2, 3], "y": [1, 3, 2]}, "x", "y").update({"x": [4], "y": [1]})
        class Late:
            def __del__(self, model=model):
                model.content
        late = Late()
    """
    command, env = [sys.executable, "-W", "ignore", "-c", script], {**os.environ, "PYTHONPATH": SOURCE}
    run = subprocess.run(command, capture_output=True, text=True, env=env, timeout=60, check=True)
    assert run.stdout == "1\n" and "use atexit" in run.stderr


def test_no_path_reaches_the_pipes(model):
    model.predict(AT, out="/dev/stdout")
    with pytest.raises(gpfit.GpfitError):
        model.predict("/dev/stdin")
    assert_is_the_fit_of_all_rows(model, 0)


def in_child(model, stalled, parents):
    assert_is_the_fit_of_all_rows(gpfit.Model(model.content, {}), 2)
    assert_is_the_fit_of_all_rows(model, 2)
    assert pid() != parents
    with pytest.raises(gpfit.GpfitError, match="only in the parent"):
        list(stalled)


def test_a_forked_child_has_a_process_of_its_own(model):
    updated, stalled = grown(model, 2), model.predict_batches(grid=ENDLESS)
    next(stalled)
    child = multiprocessing.get_context("fork").Process(target=in_child, args=(updated, stalled, first := pid()))
    child.start()
    child.join(60)
    assert child.exitcode == 0 and pid() == first and next(stalled).num_rows > 0
    assert_is_the_fit_of_all_rows(updated, 2)


def test_ctrl_c_stops_one_call_and_leaves_no_file(model, tmp_path):
    first = pid()

    def interrupt():
        eventually(lambda: any(path.stat().st_size for path in tmp_path.glob(".*.tmp")))
        os.kill(first, signal.SIGINT)  # as a terminal does
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts without it.
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        model.predict(grid=ENDLESS, out=tmp_path / "bands.arrow")
    signal.signal(signal.SIGINT, before)
    eventually(lambda: not list(tmp_path.iterdir()))
    assert_is_the_fit_of_all_rows(model, 0)
    assert pid() == first


def test_dropped_models_are_freed(model):
    x = np.linspace(0, 10, 2000)
    models = [gpfit.fit({"x": x, "y": np.sin(x)}, "x", "y", solver="dense", **FIXED) for _ in range(4)]
    held = int(status(pid(), "rss"))
    del models
    eventually(lambda: int(status(pid(), "rss")) < held - 50_000)  # in kB, of four factors of 16 MB


def test_the_process_ends_with_its_parent_though_a_forked_child_lives():
    script = """if True:
        import os, sys, gpfit
        model = gpfit.fit({"x": [1, 2, 3], "y": [1, 3, 2]}, "x", "y")
        if os.fork() == 0:
            sys.stdin.read()
            os._exit(0)
        print(gpfit._process._processes[0].pid, flush=True)
        model.predict(grid="x=0..9/1e-7", out="/dev/null")
    """
    pipe, env = subprocess.PIPE, {**os.environ, "PYTHONPATH": SOURCE}
    with subprocess.Popen([sys.executable, "-W", "ignore", "-c", script], stdin=pipe, stdout=pipe, env=env) as parent:
        resident = int(parent.stdout.readline())
        assert status(resident, "stat").strip()[:1] not in ("", "Z")
        parent.kill()
        eventually(lambda: status(resident, "stat").strip()[:1] in ("", "Z"))


def test_a_binary_that_cannot_serve_is_explained(model, tmp_path):
    for text, message in ("echo 'error: unknown command \"serve\"' >&2; exit 2", "older"), ("echo a b c d e f g", "0"):
        (script := tmp_path / message).write_text(f"#!/bin/sh\n{text}\n")
        script.chmod(0o755)
        with pytest.raises(gpfit.GpfitError, match=message):
            model.predict(AT, binary=script)


def test_a_short_soak_holds_its_memory(binary):
    soak = Path(__file__).parents[2] / "bench" / "live_soak.py"
    run = subprocess.run([sys.executable, soak, "5000", binary], stdout=subprocess.PIPE, check=True)
    for before, after in json.loads(run.stdout)["at_rest"].values():
        assert after - before < 10
