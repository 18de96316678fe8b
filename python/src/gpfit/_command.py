"""Runs the command's verbs in the resident process, with Arrow streams for their input and output."""

import contextlib
import functools
import io
import json
import os
import re
import shutil
import threading
import warnings
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar, cast

import pyarrow as pa

from gpfit._process import PIECE_BYTES, Outcome, Process, Request, reserve

Input: TypeAlias = pa.RecordBatchReader | bytes | None
"""A verb's standard input."""

FAILED = 1
USAGE = 2
_SOME_GROUPS_FAILED = 3
# A shell reports this plus the signal that ended a process.
_SIGNALLED = 128
# A list for one of these is the flag given several times. For any other it is joined by commas.
_REPEATED = frozenset({"interval", "season", "step"})
_OWN = os.path.join(os.path.dirname(__file__), "bin", "gpfit.exe" if os.name == "nt" else "gpfit")
_DEFAULT = _OWN if os.path.exists(_OWN) else "gpfit"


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
    name = os.fspath(binary or os.environ.get("GPFIT_BINARY") or _DEFAULT)
    # The search takes as long as a small prediction, but where it depends on the working folder it is not kept.
    return (_kept if os.path.isabs(name) or not os.path.dirname(name) else _found)(name, os.environ.get("PATH"))


def _found(name: str, path: str | None) -> str:
    found = shutil.which(name, path=path)
    if found is None:
        raise FileNotFoundError(f"cannot run {name!r}: put gpfit on the PATH, or its path in GPFIT_BINARY")
    return os.path.abspath(found)


_kept = functools.lru_cache(_found)


def as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _item(value: object) -> str:
    """Spell an item of a list, in CSV's quotes if the command would otherwise split it or join it to the next."""
    text = "" if value is None else str(value)
    if re.search(r'[,"`\r\n]|^\s', text) or text.count("(") != text.count(")"):
        return '"' + text.replace('"', '""') + '"'
    return text


def _extent(value: object) -> str:
    """Spell an input's bounds: a pair is a range, unless it is a set or a list of labels."""
    items = sorted(value) if isinstance(value, set | frozenset) else as_list(value)
    is_range = (
        len(items) == 2
        and not isinstance(value, set | frozenset)
        and (isinstance(value, tuple) or not isinstance(items[0], str))
    )
    return (".." if is_range else "|").join(
        item.isoformat() if hasattr(item, "isoformat") else str(item) for item in items
    )


def _flags(name: str, value: object) -> list[str]:
    flag = "--" + name.rstrip("_").replace("_", "-")
    if isinstance(value, bool):
        return [f"{flag}={str(value).lower()}"]
    if isinstance(value, os.PathLike):
        value = os.fsdecode(value)
    elif name == "missing" and isinstance(value, Mapping):
        value = [f"{column}={mark}" for column, marks in value.items() for mark in as_list(marks)]
    elif name == "x_sd" and isinstance(value, Mapping):
        value = [f"{column}={sd}" for column, sd in value.items()]
    elif name == "bounds" and isinstance(value, Mapping):
        value = ",".join(f"{column}={_extent(extent)}" for column, extent in value.items())
    elif name == "contrast" and isinstance(value, Mapping):
        return [f"{flag}={column}={','.join(map(_item, as_list(pair)))}" for column, pair in value.items()]
    if name in _REPEATED or isinstance(value, str):
        return [f"{flag}={item}" for item in as_list(value)]
    return [f"{flag}={','.join(map(_item, as_list(value)))}"]


def command_line(arguments: Sequence[str], options: Mapping[str, Any]) -> list[str]:
    line = [*arguments, "--log-format=json", "--quiet"]
    for name, value in options.items():
        if value is not None and name != "binary":
            line += _flags(name, value)
    return line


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


def report(outcome: Outcome, warns: bool = True) -> None:
    """Raise a call's error, or give its warnings."""
    status, errors = outcome.status, []
    for line in outcome.log.decode(errors="replace").split("\n"):
        if not line:
            continue
        entry = (
            json.loads(line) if line.startswith("{") else {"level": "error", "message": line.removeprefix("error: ")}
        )
        if entry["level"] == "error":
            errors.append(entry)
        elif entry["level"] == "warn" and warns:
            warn(entry)
    if status < 0 and errors and errors[-1].get("code") == "stopped":
        status = _SIGNALLED - status  # It has cleaned up, and then died of the signal.
    if outcome.died or status not in (0, _SOME_GROUPS_FAILED):
        message = "\n".join(entry["message"] for entry in errors) or f"gpfit ended with status {status}"
        if 'unknown command "serve"' in message:
            message = "the gpfit binary is older than this package; install the two of one release"
        elif outcome.died:
            message += "; the next call starts gpfit again, and no model is lost"
            status = status or FAILED
        raise error_of({**(errors[-1] if errors else {}), "message": message}, status)
    for entry in errors if warns else ():
        warn(entry)


class _Sink(list[Any]):
    """A file that keeps the buffers which are written to it, and copies none."""

    closed = False
    write = list.append


def _stream(data: pa.RecordBatchReader) -> Iterator[bytes]:
    sink = _Sink()
    writer = pa.ipc.new_stream(sink, data.schema)
    for batch in data:
        writer.write_batch(batch)
        yield from _pieces(sink)
        sink.clear()
    writer.close()
    yield from _pieces(sink)


def _pieces(buffers: Iterable[Any]) -> Iterator[bytes]:
    piece = bytearray()
    for buffer in buffers:
        rest = memoryview(buffer)
        while len(piece) + len(rest) >= PIECE_BYTES:
            room = PIECE_BYTES - len(piece)
            yield b"".join((piece, rest[:room]))
            piece, rest = bytearray(), rest[room:]
        piece += rest
    if piece:
        yield bytes(piece)


def _request(arguments: Sequence[str], data: Input, model: int, keep: int, write: bool = False) -> Request:
    if data is None or isinstance(data, bytes) and len(data) <= PIECE_BYTES:
        return Request(arguments, data or b"", None, model, keep, write)
    return Request(arguments, b"", _pieces([data]) if isinstance(data, bytes) else _stream(data), model, keep, write)


def call_silently(process: Process, arguments: Sequence[str], data: Input, model: int, keep: int) -> bool:
    """Run a verb for the model that it makes. Return False if the process lacks the one that it starts from."""
    with contextlib.closing(process.call(_request(arguments, data, model, keep))) as output:
        try:
            while True:
                next(output)
        except StopIteration as end:
            outcome: Outcome = end.value
    report(outcome, warns=False)
    return not outcome.not_held


class Restorable(Protocol):
    number: int

    def restore(self, process: Process, options: Mapping[str, Any]) -> None: ...


class Call:
    """One run of a verb. It raises the verb's error, or gives its warnings, when all of its output has been read."""

    def __init__(
        self,
        arguments: Sequence[str],
        options: Mapping[str, Any],
        data: Input,
        model: Restorable | None = None,
        keep: int = 0,
        write: bool = False,
    ) -> None:
        self.arguments = command_line(arguments, options) if arguments else []
        self.file = b""
        """With ``write``, that of the model, once the call has ended."""
        self._options, self._model = options, model
        self._request = _request(self.arguments, data, model.number if model else 0, keep, write)

    def pieces(self) -> Generator[bytes, None, None]:
        """Yield standard output as it comes."""
        binary = find_binary(self._options.get("binary"))
        for _ in range(2):
            process = reserve(binary, self, exclusive=bool(self._options.get("threads")))
            try:
                outcome = yield from process.call(self._request)
                if outcome.not_held:
                    outcome = yield from self._with_model(process)
            finally:
                process.users.discard(self)
            if outcome.heard:
                break
        report(outcome)
        self.file = b"".join(outcome.file)

    def _with_model(self, process: Process) -> Generator[bytes, None, Outcome]:
        model = cast(Restorable, self._model)
        while True:
            loading = process.loading.setdefault(model.number, threading.Lock())
            waited = loading.locked()
            with loading:
                if not waited:
                    model.restore(process, self._options)
            if not (outcome := (yield from process.call(self._request))).not_held:
                return outcome

    def output(self) -> bytes:
        sink = io.BytesIO()  # which, unlike a join, never has the output twice
        with contextlib.closing(self.pieces()) as pieces:
            for piece in pieces:
                sink.write(piece)
        return sink.getvalue()

    def json(self) -> dict[str, Any]:
        return cast(dict[str, Any], json.loads(self.output()))

    def table(self) -> pa.Table:
        return pa.ipc.open_stream(pa.py_buffer(self.output())).read_all()

    def batches(self) -> Generator[pa.RecordBatch, None, None]:
        """Yield the table as it comes. The first batch is empty, and has the schema."""
        with contextlib.closing(self.pieces()) as pieces:
            reader = pa.ipc.open_stream(_File(pieces))
            yield pa.record_batch([pa.nulls(0, field.type) for field in reader.schema], schema=reader.schema)
            yield from reader
            for _ in pieces:
                pass


class _File:
    """Reads pieces as a file."""

    closed = False

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = pieces, memoryview(b"")

    def read(self, size: int) -> bytes:
        parts = []
        while size > len(self._rest) and (piece := next(self._pieces, None)):
            parts.append(self._rest)
            size, self._rest = size - len(self._rest), memoryview(piece)
        parts.append(self._rest[:size])
        self._rest = self._rest[size:]
        return b"".join(parts)


def run_json(arguments: Sequence[str], options: Mapping[str, Any], data: Input) -> dict[str, Any]:
    """Run a command, and return its --json object."""
    return Call([*arguments, "--json"], options, data).json()


def run_batches(
    arguments: Sequence[str], options: Mapping[str, Any], data: Input
) -> Generator[pa.RecordBatch, None, None]:
    """Run a command, and yield its table as it comes. The first batch is empty, and has the schema."""
    return Call(arguments, options, data).batches()
