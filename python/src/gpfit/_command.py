"""Runs the gpfit binary, with Arrow streams on its standard input and output."""

import contextlib
import io
import json
import os
import re
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any, TypeVar, cast

import pyarrow as pa

FAILED = 1
USAGE = 2
_SOME_GROUPS_FAILED = 3
# A shell reports this plus the signal that ended a process.
_SIGNALLED = 128
_BROKEN_PIPE = 141
# A list for one of these is the flag given several times. For any other it is joined by commas.
_REPEATED = frozenset({"interval", "season", "step"})
_OWN = os.path.join(os.path.dirname(__file__), "bin", "gpfit.exe" if os.name == "nt" else "gpfit")


class _Notice(Exception):
    """An error or a warning of the command's, with its data."""

    code: str = ""
    """The kind of fault, which is stable. It may be empty for one from outside gpfit."""
    columns: tuple[str, ...] = ()
    """The columns that the message names."""
    rows: tuple[int, ...] = ()
    """The rows that it names, counted from 1 as in its text."""
    options: tuple[tuple[str, str | bool | None], ...] = ()
    """The keywords that are at fault or would settle the matter, each with any value that is advised."""


class GpfitError(_Notice):
    """The command's own message. ``status`` is its exit status, or minus the signal that killed it unawares."""

    def __init__(self, message: str, status: int = FAILED) -> None:
        super().__init__(message)
        self.status = status


class GpfitWarning(_Notice, UserWarning):
    """A warning of the command's."""


_N = TypeVar("_N", bound=_Notice)


def find_binary(binary: str | os.PathLike[str] | None = None) -> str:
    """Return the given binary, else $GPFIT_BINARY, else the wheel's own, else gpfit on the PATH."""
    name = os.fspath(binary or os.environ.get("GPFIT_BINARY") or (_OWN if os.path.exists(_OWN) else "gpfit"))
    found = shutil.which(name)
    if found is None:
        raise FileNotFoundError(f"cannot run {name!r}: put gpfit on the PATH, or its path in GPFIT_BINARY")
    return os.path.abspath(found)


def as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _item(value: object) -> str:
    """Spell an item of a list, in CSV's quotes if the command would otherwise split it or join it to the next."""
    text = "" if value is None else str(value)
    if re.search(r'[,"`\r\n]|^\s', text) or text.count("(") != text.count(")"):
        return '"' + text.replace('"', '""') + '"'
    return text


def _flags(name: str, value: object) -> list[str]:
    flag = "--" + name.rstrip("_").replace("_", "-")
    if isinstance(value, bool):
        return [f"{flag}={str(value).lower()}"]
    if isinstance(value, os.PathLike):
        value = os.fsdecode(value)
    elif name == "missing" and isinstance(value, Mapping):
        value = [f"{column}={mark}" for column, marks in value.items() for mark in as_list(marks)]
    elif name == "contrast" and isinstance(value, Mapping):
        return [f"{flag}={column}={','.join(map(_item, as_list(pair)))}" for column, pair in value.items()]
    if name in _REPEATED or isinstance(value, str):
        return [f"{flag}={item}" for item in as_list(value)]
    return [f"{flag}={','.join(map(_item, as_list(value)))}"]


def _feed(pipe: IO[bytes], data: pa.RecordBatchReader | None, process: "subprocess.Popen[bytes]") -> None:
    # A broken pipe means that the command has stopped, and its own message says why.
    with contextlib.suppress(BrokenPipeError), pipe:
        if data is None:
            return
        try:
            writer = pa.ipc.new_stream(pipe, data.schema)
            for batch in data:
                writer.write_batch(batch)
            writer.close()
        except BrokenPipeError:
            raise
        except BaseException:
            process.kill()  # or it would take the rows so far for all of them
            raise


def _with_data(notice: _N, entry: Mapping[str, Any]) -> _N:
    notice.code = entry.get("code", "")
    notice.columns, notice.rows = tuple(entry.get("columns", ())), tuple(entry.get("rows", ()))
    notice.options = tuple((option["name"], option["value"]) for option in entry.get("options", ()))
    return notice


def error_of(entry: Mapping[str, Any], status: int = FAILED) -> GpfitError:
    """Return the error that an entry of the command's log describes."""
    return _with_data(GpfitError(entry["message"], status), entry)


def warn(entry: Mapping[str, Any]) -> None:
    # The warning is about the data, so it points to no line of Python.
    warnings.warn_explicit(_with_data(GpfitWarning(entry["message"]), entry), GpfitWarning, "gpfit", 0)


def _report(log: IO[bytes], status: int) -> None:
    log.seek(0)
    errors = []
    for line in log.read().decode(errors="replace").splitlines():
        entry = (
            json.loads(line) if line.startswith("{") else {"level": "error", "message": line.removeprefix("error: ")}
        )
        if entry["level"] == "error":
            errors.append(entry)
        elif entry["level"] == "warn":
            warn(entry)
    if status < 0 and errors and errors[-1].get("code") == "stopped":
        status = _SIGNALLED - status  # It has cleaned up, and then died of the signal.
    if status not in (0, _SOME_GROUPS_FAILED):
        message = "\n".join(entry["message"] for entry in errors) or f"gpfit ended with status {status}"
        raise error_of({**(errors[-1] if errors else {}), "message": message}, status)
    for entry in errors:
        warn(entry)


@contextlib.contextmanager
def _running(
    arguments: Sequence[str], options: Mapping[str, Any], data: pa.RecordBatchReader | None
) -> Iterator[io.BufferedReader]:
    """Yield the command's standard output, and afterwards raise its error or give its warnings."""
    given = {name: value for name, value in options.items() if value is not None}
    command = [find_binary(given.pop("binary", None)), *arguments, "--log-format=json", "--quiet"]
    command += [flag for name, value in given.items() for flag in _flags(name, value)]
    # The command then names options as keywords, in its logs, summaries and tables alike.
    env = {**os.environ, "GPFIT_WORDING": "python"}
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=env) as process,
        ThreadPoolExecutor(1) as pool,
    ):
        feeding = pool.submit(_feed, cast(IO[bytes], process.stdin), data, process)
        cut_short = None
        try:
            yield cast(io.BufferedReader, process.stdout)
        except (pa.ArrowInvalid, OSError) as error:
            cut_short = error  # most likely by a failure, which the command's message explains better
            cast(IO[bytes], process.stdout).close()
        except BaseException:
            process.kill()
            raise
        feeding.result()
        status = process.wait()
        _report(log, 0 if cut_short and status == _BROKEN_PIPE else status)  # That pipe was closed above.
        if cut_short is not None:
            raise cut_short


def run_json(arguments: Sequence[str], options: Mapping[str, Any], data: pa.RecordBatchReader | None) -> dict[str, Any]:
    """Run a command, and return its --json object."""
    with _running([*arguments, "--json"], options, data) as output:
        text = output.read()
    return cast(dict[str, Any], json.loads(text))


def run_batches(
    arguments: Sequence[str], options: Mapping[str, Any], data: pa.RecordBatchReader | None
) -> Generator[pa.RecordBatch, None, None]:
    """Run a command, and yield its table as it comes. The first batch is empty, and has the schema."""
    with _running(arguments, options, data) as output:
        reader = pa.ipc.open_stream(output)
        yield pa.record_batch([pa.nulls(0, field.type) for field in reader.schema], schema=reader.schema)
        yield from reader
