"""The driver's side of a model in tiles. The binary says which pass comes next, and Spark makes it."""

import contextlib
import functools
import json
import os
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any, cast

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType
from pyspark.storagelevel import StorageLevel

from gpfit import _spark_passes as passes
from gpfit._command import GpfitError, GpfitWarning, command_line, find_binary, report
from gpfit._model import scratch
from gpfit._process import Outcome, environment
from gpfit._spark_folder import Folder, TiledModel, tile_error
from gpfit._spark_passes import KEY
from gpfit._spark_tasks import numbered, task_content, task_options

# So many rows show the kinds of the columns.
_FIRST_ROWS = 100
# No process gets more tiles' sums at once than so many, or so many bytes. Inducing points make each some megabytes.
_MOST_SUMS, _MOST_SUM_BYTES = 256, 1 << 25
# A sample is uneven if it has a smaller share of distinct rows.
_DISTINCT = 0.99


def _spread(records: DataFrame, tiles: int) -> DataFrame:
    """Give each tile a partition of its own. Spark parts by a hash, so each goes by a number that hashes to its own."""
    numbers = records.sparkSession.range(0, 40 * tiles, 1, 1).selectExpr("id", f"pmod(hash(int(id)), {tiles}) as place")
    by_place = dict(map(tuple, numbers.groupBy("place").min("id").collect()))
    listed = ",".join(str(by_place.get(tile, tile)) for tile in range(tiles))
    slotted = records.selectExpr("*", f"int(split('{listed}', ',')[tile]) as slot")
    return slotted.repartition(tiles, "slot").drop("slot")


def _collected(rows: DataFrame) -> pa.Table:
    bundles = [passes.unbundled(bytes(row[0])) for row in rows.mapInArrow(passes.bundle, "content binary").collect()]
    return pa.concat_tables(bundles) if bundles else to_arrow_schema(rows.schema).empty_table()


def _is_read(column: str, names: Sequence[str]) -> bool:
    """Match as the command does: whatever the case and the outer spaces, and a list by its elements."""
    own = column.strip().casefold()
    return any(name == own or name.startswith((own + "[", own + ".")) for name in (n.strip().casefold() for n in names))


class _Cluster:
    """Answers the questions of ``gpfit tiles fit``, each by the method of its name."""

    def __init__(self, frame: DataFrame, folder: Folder, work: Path, options: dict[str, Any]) -> None:
        self.frame, self.names, self.folder, self.work = numbered(frame), frame.columns, folder, work
        self.seed = int(options.get("seed") or 0)
        self.options = task_options(
            folder.session, {k: options[k] for k in options.keys() & {"binary", "max_memory", "threads"}}
        )
        self.rows = self.generation = self.tile_count = 0
        self.checksums: dict[int, str] = {}
        self.tiles: DataFrame | None = None
        self._gather(_collected(self.frame.limit(_FIRST_ROWS)))

    def _gather(self, rows: pa.Table) -> None:
        self.gathered = rows.rename_columns(self.names)
        (self.work / "rows.arrows").write_bytes(passes.bundled(self.gathered))

    def _task(self, do: Callable[..., passes.Batches], *arguments: Any) -> Callable[[passes.Batches], passes.Batches]:
        job = task_content(self.folder.session, (self.work / "job").read_bytes())
        return functools.partial(do, job, self.options, *arguments)

    def _keyed(self, *more: str) -> DataFrame:
        """Return the rows with a key that their contents fix, whatever the partitions."""
        # The hash passes over a null, and so would not tell (1, null) from (null, 1).
        nulls = (f"if({cell} is null, '{place}', null)" for place, cell in enumerate(self.cells))
        cells = ", ".join([f"'{self.seed}'", *self.cells, *nulls, *more])
        return self.frame.selectExpr(
            *self.cells, f"double(shiftrightunsigned(xxhash64({cells}), 11)) / {2**53}d as {KEY}"
        )

    def count(self, columns: list[str]) -> int:
        self.generation = self.folder.next_generation()
        used = sorted((name, f"c{place}") for place, name in enumerate(self.names) if _is_read(name, columns))
        self.names, self.cells = [*(name for name, _ in used), KEY], [cell for _, cell in used]
        self.keyed, self.rows = self._keyed(), self.frame.count()
        return self.rows

    def sample(self, share: float) -> None:
        expected = share * self.rows

        def draw() -> pa.Table:
            return _collected(self.keyed.where(f"{KEY} < {share!r}d").limit(int(2 * expected) + 1)).sort_by(KEY)

        self.even = draw()
        if (
            not max(expected / 2, _DISTINCT * self.even.num_rows)
            <= pc.count_distinct(self.even[KEY]).as_py()
            < 2 * expected
        ):
            # Copies of a row share a key, so where there are many, each gets a number. That takes a shuffle.
            self.keyed = self._keyed(
                f"row_number() over (partition by {', '.join(self.cells)} order by {self.cells[0]})"
            )
            self.even = draw()
        self._gather(self.even)

    def survey(self, limit: int) -> None:
        schema = StructType([*self.keyed.schema, *from_arrow_schema(passes.PICKS)])
        picks = self.keyed.mapInArrow(self._task(passes.survey, self.names), schema)
        best = picks.selectExpr("*", f"row_number() over (partition by `group` order by score, {KEY}) as place")
        found = _collected(best.where("place <= quota").select(*self.cells, KEY).limit(limit))
        self._gather(pa.concat_tables([self.even, found.sort_by(KEY).cast(self.even.schema)]))

    def route(self, tiles: int) -> dict[str, int]:
        parts = self.keyed.mapInArrow(self._task(passes.route, self.names), from_arrow_schema(passes.PARTS))
        self.release()
        self.tiles, self.tile_count = _spread(parts, tiles).persist(StorageLevel.DISK_ONLY), tiles
        counts = [json.loads(row[0]) for row in self.tiles.select("counts").dropna().collect()]
        return {name: sum(chunk[k] for chunk in counts) for k, name in enumerate(passes.COUNTS)}

    def _on_tiles(self) -> DataFrame:
        tiles = cast(DataFrame, self.tiles).select("tile", "content")
        return tiles.mapInArrow(self._task(passes.on_tiles), from_arrow_schema(passes.RESULTS))

    def _give_sums(self, results: DataFrame, bytes_each: int = 1) -> None:
        sums, options = results.select("tile", "sums"), self.options
        most, tiles_per_sum = max(min(_MOST_SUMS, _MOST_SUM_BYTES // bytes_each), 1), 1
        while self.tile_count > most * tiles_per_sum:
            tiles_per_sum *= max(most, 2)
            groups = sums.selectExpr("*", f"tile div {tiles_per_sum} as first").groupBy("first")
            sums = groups.applyInArrow(lambda some: passes.add(options, some), sums.schema)
        with (self.work / "sums").open("wb") as file:
            file.writelines(row["sums"] for row in sorted(sums.collect()))

    def settle(self) -> None:
        settled = self._on_tiles().persist(StorageLevel.DISK_ONLY)
        try:
            self._give_sums(settled)
        finally:
            self.release()
            self.tiles = settled

    def learn(self) -> None:
        self._give_sums(self._on_tiles())

    def finish(self) -> None:
        stored = self.folder.write_tiles(self.generation, self._on_tiles())
        listed = stored.selectExpr("tile", "sha256", "length(sums) as size").collect()
        self.checksums = {tile: sha256 for tile, sha256, _ in listed}
        if missing := [tile for tile in range(self.tile_count) if tile not in self.checksums]:
            raise tile_error(self.folder.path, missing, "missing")
        self._give_sums(stored, max(row["size"] for row in listed))

    def release(self) -> None:
        if self.tiles is not None:
            self.tiles.unpersist()


def _converse(cluster: _Cluster, options: dict[str, Any]) -> dict[str, Any]:
    """Run the binary's driver, and return its summary."""
    command = [
        find_binary(options.get("binary")),
        *command_line(["tiles", "fit", str(cluster.work), "--json"], options),
    ]
    pipe, summary = subprocess.PIPE, b""
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, stderr=log, env=environment()) as process,
    ):
        questions, answers = cast(IO[bytes], process.stdout), cast(IO[bytes], process.stdin)
        try:
            for question in map(json.loads, questions):
                ask = question.pop("ask")
                answer = None if ask == "end" else getattr(cluster, ask)(**question)
                with contextlib.suppress(BrokenPipeError):  # Its status then says why.
                    answers.write(json.dumps(answer).encode() + b"\n")
                if ask == "end":
                    summary = questions.read()
        except BaseException:
            process.kill()
            raise
        status = process.wait()
        log.seek(0)
        try:
            report(Outcome(status, log.read()))
        except GpfitError as error:
            raise passes.with_row(error, cluster.gathered) from None
    return cast(dict[str, Any], json.loads(summary))


def fit(frame: DataFrame, path: str | os.PathLike[str], options: dict[str, Any]) -> TiledModel:
    folder = Folder(frame.sparkSession, path)
    with scratch("common") as common:
        cluster = _Cluster(frame, folder, common.parent, options)
        try:
            summary = _converse(cluster, options)
        except Exception as failure:
            if refusal := passes.refusal_in(failure):
                raise refusal from None
            raise
        finally:
            cluster.release()
        checksums = tuple(cluster.checksums[tile] for tile in range(cluster.tile_count))
        model = TiledModel(
            folder.path, summary, cluster.generation, checksums, common.read_bytes(), options.get("binary")
        )
    folder.commit(model)
    return model


def predict(model: TiledModel, queries: DataFrame, options: dict[str, Any]) -> DataFrame:
    session, options = queries.sparkSession, {"binary": model.binary, **options}
    with scratch("common", model._common) as file, warnings.catch_warnings():
        # On no rows. This also finds a wrong column or flag before the job starts.
        warnings.simplefilter("ignore", GpfitWarning)
        empty = to_arrow_schema(queries.schema).empty_table().to_reader()
        schema = from_arrow_schema(pa.Table.from_batches(passes.ask(file, options, empty)).schema, True)
    common, in_task = task_content(session, model._common), task_options(session, options)
    locate = functools.partial(passes.locate, common, in_task, queries.columns)
    asked = numbered(queries).mapInArrow(locate, from_arrow_schema(passes.QUERIES))
    # Only the tiles that are asked for are read and moved.
    wanted = asked.select("tile").distinct().hint("broadcast")
    stored = Folder(session, model.path).tiles(model).join(wanted, "tile", "left_semi")
    both = _spread(stored.selectExpr("tile", "false as asks", "content").union(asked), len(model._checksums))
    answer = functools.partial(passes.answer, common, in_task, model.path, model._checksums, to_arrow_schema(schema))
    return both.sortWithinPartitions("tile", "asks").mapInArrow(answer, schema)
