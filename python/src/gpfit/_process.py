"""The resident gpfit process, and the frames in which calls share its two pipes.

internal/app/resident/frames.go defines the frames.
"""

import atexit
import contextlib
import io
import itertools
import os
import struct
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import cast

PIECE_BYTES = 1 << 20
_HEADER = struct.Struct("<cQI")
_CALL = struct.Struct("<QQ??I")
_CALLING, _INPUT, _TAKEN, _CANCEL, _DROP = b"C", b"I", b"T", b"X", b"D"
_BEGUN, _WANT, _OUTPUT, _REST, _MODEL, _END, _NOT_HELD = b"B", b"W", b"O", b"R", b"M", b"E", b"N"
_ANSWERS = frozenset({_BEGUN, _WANT, _OUTPUT, _REST, _MODEL, _END, _NOT_HELD})
_DIED = b""
# On Windows a wait sees Ctrl-C only when it wakes.
_WAKE_SECONDS = 0.1
_EXIT_SECONDS = 2
# The binary reads these when it starts.
_VARIABLES = ("GPFIT_CPU", "GOMAXPROCS", "GOMEMLIMIT", "GOGC", "TMPDIR", "ZONEINFO")
# Without this, a program on Windows that has no console would show one for as long as it runs.
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)

numbers = itertools.count(1)
"""Those of calls and of models."""


@dataclass
class Request:
    arguments: Sequence[str]
    """A command line. With none, the call only writes ``model``."""
    input: bytes = b""
    more: Iterator[bytes] | None = None
    """The rest of standard input, in pieces that are not empty. Each is taken only when the process asks."""
    model: int = 0
    keep: int = 0
    """The number under which to hold the model that the call makes or loads."""
    write: bool = False
    """Whether that model's file is wanted."""


@dataclass
class Outcome:
    status: int = 0
    log: bytes = b""
    file: list[bytes] = field(default_factory=list)
    not_held: bool = False
    died: bool = False
    heard: bool = False
    """Whether the call sent anything. If not, a process that died may have done so before the call."""


def environment() -> dict[str, str]:
    """Return the one in which the command names options as keywords, in its logs, summaries and tables alike."""
    return {**os.environ, "GPFIT_WORDING": "python"}


def _frame(kind: bytes, number: int, body: bytes = b"") -> bytes:
    return _HEADER.pack(kind, number, len(body)) + body


class Process:
    """One ``gpfit serve``. Any thread may make calls, and they run side by side."""

    def __init__(self, binary: str, variables: list[str | None]) -> None:
        self.binary, self.variables = binary, variables
        self.users: weakref.WeakSet[object] = weakref.WeakSet()
        """It is weak since Ctrl-C may come before a user has removed itself."""
        self.folder = ""
        self.exclusive = False
        self.loading: dict[int, threading.Lock] = {}
        """Keeps threads from loading one model several times at once."""
        self.death: Outcome | None = None
        self._calls: dict[int, SimpleQueue[tuple[bytes, bytes]]] = {}
        self._posted: SimpleQueue[bytes] = SimpleQueue()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        pipe, command = subprocess.PIPE, [binary, "serve", "1"]
        self._child = subprocess.Popen(
            command, 0, stdin=pipe, stdout=pipe, stderr=self._log, env=environment(), creationflags=_NO_WINDOW
        )
        self._stdin, self._stdout = cast(io.FileIO, self._child.stdin), cast(io.FileIO, self._child.stdout)
        # A frame enters this buffer whole or not at all, so neither Ctrl-C nor another thread can cut one short.
        self._writer = io.BufferedWriter(self._stdin, 2 * PIECE_BYTES)
        for work in (self._read, self._deliver):
            threading.Thread(target=work, name="gpfit", daemon=True).start()

    @property
    def pid(self) -> int:
        return self._child.pid

    def call(self, request: Request) -> Generator[bytes, None, Outcome]:
        """Yield a call's standard output. Closing the generator, or any exception in it, cancels the call."""
        text = os.fsencode("\0".join([self.folder, *request.arguments]))
        if text.count(0) > len(request.arguments):
            raise ValueError("embedded null byte")
        body = _CALL.pack(request.model, request.keep, request.write, request.more is not None, len(text))
        number, outcome, ended = next(numbers), Outcome(), False
        answers = self._calls[number] = SimpleQueue()
        try:
            if self.death:
                answers.put((_DIED, b""))
            self._send(_frame(_CALLING, number, body + text + request.input))
            while not ended:
                try:
                    kind, body = answers.get(timeout=_WAKE_SECONDS)
                except Empty:
                    continue
                if kind == _DIED and self.death:
                    return Outcome(self.death.status, self.death.log, died=True, heard=outcome.heard)
                outcome.heard, outcome.not_held, ended = True, kind == _NOT_HELD, kind in (_END, _NOT_HELD)
                if kind == _END:
                    outcome.status, outcome.log = body[0], body[1:]
                elif kind == _WANT and request.more is not None:
                    self._send(_frame(_INPUT, number, next(request.more, b"")))
                elif kind == _MODEL:
                    outcome.file.append(body)
                elif kind == _OUTPUT:
                    self._send(_frame(_TAKEN, number))
                    yield body
                elif kind == _REST and body:
                    yield body
            return outcome
        finally:
            del self._calls[number]
            if not ended:
                self._posted.put(_frame(_CANCEL, number))

    def drop(self, model: int) -> None:
        self.loading.pop(model, None)
        self._posted.put(_frame(_DROP, model))

    def _send(self, frame: bytes) -> None:
        try:
            if not self.death:
                self._writer.write(frame)
                self._writer.flush()
        except (OSError, ValueError):
            pass  # The process has ended, and _read tells each call why.

    def _deliver(self) -> None:
        """Send frames for finalizers, which may run anywhere, even in the middle of a write."""
        while frame := self._posted.get():
            self._send(frame)

    def _read(self) -> None:
        """Hand each frame to its call. Ctrl-C never reaches this thread, so it never loses its place."""
        with io.BufferedReader(self._stdout, 1 << 16) as pipe:
            try:
                while len(header := pipe.read(_HEADER.size)) == _HEADER.size:
                    kind, number, size = _HEADER.unpack(header)
                    if kind not in _ANSWERS or len(body := pipe.read(size)) < size:
                        break
                    if (answers := self._calls.get(number)) is not None:
                        answers.put((kind, body))
            finally:
                self.close()
                with self._log:
                    self._log.seek(0)
                    self._end(Outcome(self._child.returncode, self._log.read()))

    def _end(self, death: Outcome) -> None:
        self.death = death
        self._posted.put(b"")
        for answers in self._calls.copy().values():
            answers.put((_DIED, b""))

    def close(self) -> None:
        """End the process, which first removes its unfinished files."""
        with contextlib.suppress(OSError):
            self._writer.close()
        try:
            self._child.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()

    def disown(self) -> None:
        """Leave the process to the parent, in the child of a fork. The buffers' locks may be held, so they stay."""
        self._stdin.close()
        self._stdout.close()
        self._child.returncode = 0
        for answers in self._calls.values():
            with contextlib.suppress(Empty):
                while True:
                    answers.get_nowait()
        self._end(Outcome(1, b"a call that began before a fork goes on only in the parent"))


_processes: list[Process] = []
_lock = threading.RLock()


def reserve(binary: str, user: object, exclusive: bool) -> Process:
    """Return a process for some calls, after which ``user`` must be removed from its users.

    The working folder and the number of threads hold for a whole process. So a second one is started if the first is
    busy in another folder, or if either call is ``exclusive``. One that started with other variables is replaced.
    """
    if sys.is_finalizing():  # No thread runs any more, so the call would wait for ever.
        raise RuntimeError("gpfit cannot be called while Python shuts down; use atexit, which runs before that")
    variables = [os.environ.get(name) for name in _VARIABLES]
    try:
        folder = os.getcwd()
    except FileNotFoundError:
        folder = ""
    with _lock:
        for stale in [process for process in _processes if process.variables != variables and not process.users]:
            _processes.remove(stale)
            stale.close()
        for process in _processes:
            alike = process.binary == binary and process.variables == variables and not process.death
            if alike and (process.folder == folder and not (exclusive or process.exclusive) or not process.users):
                break
        else:
            process = Process(binary, variables)
            _processes[:] = [*(other for other in _processes if not other.death), process]
        process.folder, process.exclusive = folder, exclusive
        process.users.add(user)
        return process


def drop(model: int) -> None:
    """Free a model, wherever it is held."""
    for process in _processes.copy():
        process.drop(model)


@atexit.register
def _close_all() -> None:
    while _processes:
        _processes.pop().close()


def _disown_all() -> None:
    while _processes:
        _processes.pop().disown()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_disown_all)
