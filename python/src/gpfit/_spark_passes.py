"""What Spark's tasks do for a model in tiles. Rows travel in bundles of bytes, which Spark moves far faster."""

import base64
import contextlib
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gpfit._command import FAILED, USAGE, GpfitError, error_of, run_batches, run_json
from gpfit._model import scratch
from gpfit._spark_folder import checksum, tile_error

Batches = Iterable[pa.RecordBatch]
Options = Callable[[], dict[str, Any]]

KEY = "_gpfit_key"
PARTS = pa.schema([("tile", pa.int32()), ("content", pa.binary()), ("counts", pa.string())])
RESULTS = pa.schema([("tile", pa.int32()), ("content", pa.binary()), ("sums", pa.binary()), ("sha256", pa.string())])
QUERIES = pa.schema([("tile", pa.int32()), ("asks", pa.bool_()), ("content", pa.binary())])
PICKS = pa.schema([("group", pa.string()), ("score", pa.float64()), ("quota", pa.int32())])
COUNTS = ("incomplete", "unsound", "held")
# A chunk outweighs the start of a call, and takes a process some tens of megabytes.
_CHUNK_ROWS, _CHUNK_BYTES = 1 << 19, 1 << 25


def bundled(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows)
    return bytes(sink.getvalue())


def unbundled(content: bytes) -> pa.Table:
    return pa.ipc.open_stream(content).read_all()


def _chunks(batches: Batches) -> Iterator[pa.Table]:
    held, rows, size = [], 0, 0
    for batch in batches:
        held.append(batch)
        rows, size = rows + batch.num_rows, size + batch.nbytes
        if rows >= _CHUNK_ROWS or size >= _CHUNK_BYTES:
            yield pa.Table.from_batches(held)
            held, rows, size = [], 0, 0
    if rows:
        yield pa.Table.from_batches(held)


def _rows(batches: Batches) -> Iterator[dict[str, Any]]:
    for batch in batches:
        for row in range(batch.num_rows):
            yield from batch.slice(row, 1).to_pylist()


def _record(schema: pa.Schema, **cells: Any) -> pa.RecordBatch:
    return pa.RecordBatch.from_pylist([cells], schema)


def bundle(batches: Batches) -> Iterator[pa.RecordBatch]:
    """Bundle rows for the driver, which so gets them in the very types that the other tasks do."""
    for chunk in _chunks(batches):
        yield pa.record_batch({"content": [bundled(chunk)]})


def with_row(error: GpfitError, rows: pa.Table) -> GpfitError:
    """Show the row that an error names, since its number is only that within some of the frame's."""
    if error.rows and error.rows[0] <= rows.num_rows:
        cells = rows.slice(error.rows[0] - 1, 1).to_pylist()[0]
        shown = ", ".join(f"{name}={str(cell)[:40]}" for name, cell in cells.items() if name != KEY)
        error.args, error.rows = (f"{error} (rows are counted within a part of the frame; this one has {shown})",), ()
    return error


@contextlib.contextmanager
def _for_the_driver(rows: pa.Table | None = None) -> Iterator[None]:
    """Write the command's refusal into the text of the task's failure, which is all that Spark passes on."""
    try:
        yield
    except GpfitError as error:
        if error.status not in (FAILED, USAGE) or not error.code:
            raise
        error = error if rows is None else with_row(error, rows)
        options = [{"name": name, "value": value} for name, value in error.options]
        entry = {"code": error.code, "message": str(error), "columns": error.columns, "options": options}
        raise RuntimeError(f"{error} [gpfit {error.status} {json.dumps(entry).encode().hex()}]") from None


def refusal_in(failure: Exception) -> GpfitError | None:
    """Return the command's own error, if that is why a job failed."""
    found = re.search(r"\[gpfit (\d) ([0-9a-f]+)\]", str(failure))
    return error_of(json.loads(bytes.fromhex(found[2])), int(found[1])) if found else None


class _Worker:
    """Runs a job, or with none, adds sums."""

    def __init__(self, folder: Path, job: bytes | None, options: dict[str, Any]) -> None:
        self.input, self.output, self.options = folder / "input", folder / "output", options
        if job is not None:
            self.options = {**options, "job": folder / "job"}
            self.options["job"].write_bytes(job)

    def on_rows(self, rows: pa.Table) -> dict[str, Any]:
        with _for_the_driver(rows):
            return run_json(["tiles", "work", "-", str(self.output)], self.options, rows.to_reader())

    def on_input(self, tile: int | None = None) -> dict[str, Any]:
        with _for_the_driver():
            return run_json(["tiles", "work", str(self.input), str(self.output)], {**self.options, "tile": tile}, None)

    def parts(self, done: dict[str, Any]) -> Iterator[tuple[int, bytes]]:
        if "parts" in done:
            with self.output.open("rb") as output:
                yield from ((part["tile"], output.read(part["bytes"])) for part in done["parts"])


@contextlib.contextmanager
def _worker(job: bytes | None, options: Options) -> Iterator[_Worker]:
    with scratch("job") as path:
        yield _Worker(path.parent, job, options())


def survey(job: Callable[[], bytes], options: Options, names: Sequence[str], batches: Batches) -> Batches:
    with _worker(job(), options) as worker:
        for chunk in _chunks(batches):
            if picks := worker.on_rows(chunk.rename_columns(names)).get("picks"):
                rows = chunk.take([pick["row"] for pick in picks])
                for name, column in zip(PICKS.names, pa.Table.from_pylist(picks, PICKS).columns, strict=True):
                    rows = rows.append_column(name, column)
                yield from rows.to_batches()


def route(job: Callable[[], bytes], options: Options, names: Sequence[str], batches: Batches) -> Batches:
    with _worker(job(), options) as worker:
        for chunk in _chunks(batches):
            done = worker.on_rows(chunk.rename_columns(names))
            parts = [{"tile": tile, "content": content} for tile, content in worker.parts(done)]
            counts = {"tile": 0, "content": b"", "counts": json.dumps([done[name] for name in COUNTS])}
            yield pa.RecordBatch.from_pylist([*parts, counts], PARTS)


def on_tiles(job: Callable[[], bytes], options: Options, batches: Batches) -> Batches:
    """Run a job on each tile of a partition, whose parts come in any order."""
    with _worker(job(), options) as worker:
        inputs: dict[int, Path] = {}
        for part in _rows(batches):
            with inputs.setdefault(part["tile"], worker.output.with_name(f"tile{part['tile']}")).open("ab") as file:
                file.write(part["content"])
        for tile, worker.input in inputs.items():
            done = worker.on_input(tile)
            content = b"".join(content for _, content in worker.parts(done))
            yield _record(RESULTS, tile=tile, content=content, sums=_sums(done), sha256=checksum(content))


def _sums(done: dict[str, Any]) -> bytes:
    return base64.b64decode(done["sums"])


def add(options: Options, sums: pa.Table) -> pa.Table:
    """Add some tiles' sums, in their order, under the number of the first."""
    sums = sums.sort_by("tile")
    with _worker(None, options) as worker:
        worker.input.write_bytes(b"".join(sums["sums"].to_pylist()))
        return pa.table({"tile": sums["tile"].slice(0, 1), "sums": [_sums(worker.on_input())]})


def ask(common: Path, options: dict[str, Any], rows: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    return run_batches(["tiles", "predict", str(common)], {"at": "-", "out": "-", **options}, rows)


def locate(common: Callable[[], bytes], options: Options, names: Sequence[str], batches: Batches) -> Batches:
    """Bundle the rows of a query by tile."""
    with scratch("common", common()) as path:
        for chunk in _chunks(batches):
            rows = chunk.rename_columns(names)
            try:
                located = pa.Table.from_batches(ask(path, {**options(), "locate": True}, rows.to_reader()))
            except GpfitError as error:
                raise with_row(error, rows) from None
            order = pc.sort_indices(located.columns[-1])
            rows, first = rows.take(order), 0
            for run in pc.value_counts(located.columns[-1].take(order)).to_pylist():
                yield _record(QUERIES, tile=run["values"], asks=True, content=bundled(rows.slice(first, run["counts"])))
                first += run["counts"]


def answer(
    common: Callable[[], bytes],
    options: Options,
    path: str,
    checksums: Sequence[str],
    schema: pa.Schema,
    batches: Batches,
) -> Batches:
    """Take each stored tile, followed by the bundles of its queries, and stream those through it."""
    with scratch("common", common()) as file:
        for tile, group in itertools.groupby(_rows(batches), lambda record: record["tile"]):
            records = iter(group)
            stored = next(records)
            if stored["asks"]:
                raise tile_error(path, [tile], "missing")
            first = next(records, None)
            if checksum(stored["content"]) != checksums[tile] or first and not first["asks"]:
                raise tile_error(path, [tile], "damaged")
            if first is None:
                continue
            file.with_name("tile").write_bytes(stored.pop("content"))
            bundles = (unbundled(record["content"]).to_batches() for record in itertools.chain([first], records))
            rows = pa.RecordBatchReader.from_batches(
                unbundled(first["content"]).schema, itertools.chain.from_iterable(bundles)
            )
            for bands in ask(file, {**options(), "tile": file.with_name("tile")}, rows):
                if bands.num_rows:
                    yield bands.cast(schema)
