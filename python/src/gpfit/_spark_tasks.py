"""Brings the package, the binary and a model to Spark's tasks, in a classic session or under Spark Connect."""

import functools
import hashlib
import io
import tempfile
import weakref
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from gpfit._command import find_binary
from gpfit._model import scratch

# Connect cannot list a session's files.
_sent: "weakref.WeakKeyDictionary[SparkSession, set[str]]" = weakref.WeakKeyDictionary()


def numbered(frame: DataFrame) -> DataFrame:
    """Name the columns c0, c1 and so on, since PySpark takes a dot in any name for a field."""
    return frame.toDF(*(f"c{place}" for place in range(len(frame.columns))))


def _is_connect(session: SparkSession) -> bool:
    return type(session).__module__.startswith("pyspark.sql.connect")


@functools.cache
def _outbox() -> "tempfile.TemporaryDirectory[str]":
    """Return a folder that lasts as long as the process, since a classic driver serves files from where they lie."""
    return tempfile.TemporaryDirectory(prefix="gpfit-")


@functools.cache
def _package() -> bytes | None:
    """Return this package's sources as a zip, unless it came from one, which the job then has."""
    sources, content = sorted(Path(__file__).parent.glob("*.py")), io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for source in sources:
            archive.writestr(zipfile.ZipInfo(f"gpfit/{source.name}"), source.read_bytes())
    return content.getvalue() if sources else None


def _ship(session: SparkSession, content: bytes, name: str, importable: bool = False) -> str:
    """Send a file with the session's jobs, once, and return its name there."""
    # Spark keeps the first file of each name, even among the sessions of one server.
    path = Path(_outbox().name, f"{hashlib.sha256(content).hexdigest()[:16]}-{name}")
    if not _is_connect(session):
        if not any(shipped.endswith("/" + path.name) for shipped in session.sparkContext.listFiles):
            path.write_bytes(content)
            path.chmod(0o755)
            (session.sparkContext.addPyFile if importable else session.sparkContext.addFile)(str(path))
    elif path.name not in _sent.setdefault(session, set()):
        with scratch(path.name, content) as upload:
            session.addArtifacts(str(upload), file=not importable, pyfile=importable)
        _sent[session].add(path.name)
    return path.name


def _shipped(name: str) -> str:
    from pyspark import SparkFiles  # which a client for Connect alone lacks

    return SparkFiles.get(name)


def task_options(session: SparkSession, options: dict[str, Any]) -> Callable[[], dict[str, Any]]:
    """Return what gives a task its options: these, its own copy of the binary, and only its own cores."""
    binary = Path(find_binary(options.get("binary")))
    name = _ship(session, binary.read_bytes(), binary.name)
    if package := _package():
        _ship(session, package, "gpfit.zip", importable=True)

    def in_task() -> dict[str, Any]:
        from pyspark import TaskContext

        task = TaskContext.get()
        return {"threads": task.cpus() if task else None, **options, "binary": _shipped(name)}

    return in_task


def task_content(session: SparkSession, content: bytes) -> Callable[[], bytes]:
    """Return what gives a task these bytes, which go to each executor once."""
    if not _is_connect(session):
        broadcast = session.sparkContext.broadcast(content)
        return lambda: broadcast.value
    name = _ship(session, content, "model.gpfit")
    return lambda: Path(_shipped(name)).read_bytes()
