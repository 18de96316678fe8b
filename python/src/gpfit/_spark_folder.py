"""The folder of a model in tiles, which only Spark's own readers and writers touch.

It has two slots. A fit writes its tiles and then its manifest in the one that the present model does not use, and only
then empties the other. So the newest manifest always describes whole tiles.
"""

import base64
import hashlib
import json
import os
import re
from dataclasses import dataclass, field
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from gpfit._command import USAGE, GpfitError, error_of

FORMAT = 1
TILE_COLUMNS = "content binary, sums binary, sha256 string, tile int"
_FIELDS = frozenset({"format", "generation", "summary", "tiles", "common"})
_LISTED = 10


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class TiledModel:
    """One model whose rows lie in the tiles of a folder. ``gpfit.spark.predict`` takes it."""

    path: str
    summary: dict[str, Any]
    """As for ``gpfit.Model``, with ``tiles``, ``held_rows`` and ``passes``."""
    _generation: int = field(repr=False)
    _checksums: tuple[str, ...] = field(repr=False)
    _common: bytes = field(repr=False)
    binary: str | os.PathLike[str] | None = field(default=None, repr=False)


def tile_error(path: str, tiles: list[int], fault: str) -> GpfitError:
    """Return the error of some tiles that are "missing" or "damaged"."""
    names = ", ".join(f"tile={tile}" for tile in tiles[:_LISTED]) + (", …" if len(tiles) > _LISTED else "")
    message = f"{names} of the model in {path} {'is' if len(tiles) == 1 else 'are'} {fault}"
    return error_of({"code": "damaged-model", "message": f"{message}; if it was fitted again since, load it again"})


class Folder:
    def __init__(self, session: SparkSession, path: str | os.PathLike[str]) -> None:
        self.session, self.path = session, os.fspath(path)
        if not self.path or re.search(r"[][{}*?\\]", self.path.replace(os.sep, "/")):
            message = f'path= must name one folder, and Spark would not read "{self.path}" as that'
            raise error_of({"code": "bad-option", "message": message}, USAGE)

    def _part(self, generation: int, name: str) -> str:
        return f"{self.path.rstrip('/')}/gpfit-{generation % 2}/{name}"

    def _write_text(self, generation: int, name: str, text: str | None, mode: str = "overwrite") -> None:
        lines = self.session.range(0, int(text is not None), 1, 1).selectExpr("'' as value")
        if text is not None:
            lines = lines.replace("", text)
        lines.write.mode(mode).text(self._part(generation, name))

    def _manifests(self) -> list[dict[str, Any] | None]:
        """Return those of both slots, with None for one that is damaged."""
        found: list[dict[str, Any] | None] = []
        for slot in range(2):
            try:
                files = self.session.read.text(self._part(slot, "manifest"), wholetext=True).collect()
            except AnalysisException as error:
                if "PATH_NOT_FOUND" not in str(error):
                    raise
                continue
            for text in filter(None, (row[0] for row in files)):
                body, _, stated = text.strip().rpartition("\n")
                found.append(json.loads(body) if checksum(body.encode()) == stated else None)
        return found

    def next_generation(self) -> int:
        """Return that of a new fit. This also finds out at once if the folder cannot be written."""
        for slot in range(2):
            self._write_text(slot, "manifest", None, mode="ignore")
        return max((manifest["generation"] + 1 for manifest in self._manifests() if manifest), default=0)

    def write_tiles(self, generation: int, tiles: DataFrame) -> DataFrame:
        """Return them as they are read back."""
        writer = tiles.write.mode("overwrite").option("partitionOverwriteMode", "static")
        writer.partitionBy("tile").parquet(self._part(generation, "tiles"))
        return self._read_tiles(generation)

    def _read_tiles(self, generation: int) -> DataFrame:
        return self.session.read.schema(TILE_COLUMNS).parquet(self._part(generation, "tiles"))

    def commit(self, model: TiledModel) -> None:
        """Make the model the folder's own, and drop the one before it."""
        manifest = {
            "format": FORMAT,
            "generation": model._generation,
            "summary": model.summary,
            "tiles": model._checksums,
            "common": base64.b64encode(model._common).decode(),
        }
        body = json.dumps(manifest)
        self._write_text(model._generation, "manifest", f"{body}\n{checksum(body.encode())}")
        if model._generation > 0 or len(self._manifests()) > 1:
            for name in "manifest", "tiles":
                self._write_text(model._generation + 1, name, None)

    def load(self, binary: str | os.PathLike[str] | None) -> TiledModel:
        found = self._manifests()
        if not found:
            raise error_of(
                {"code": "not-a-model", "message": f"{self.path} holds no finished model of gpfit.spark.fit"}
            )
        if None in found:
            raise error_of({"code": "damaged-model", "message": f"the manifest of the model in {self.path} is damaged"})
        manifest = max(filter(None, found), key=lambda m: m["generation"])
        if manifest["format"] > FORMAT or manifest.keys() - _FIELDS:
            message = f"the model in {self.path} was written by a newer gpfit, in format {manifest['format']}"
            raise error_of({"code": "newer-model", "message": message})
        common = base64.b64decode(manifest["common"])
        model = TiledModel(
            self.path, manifest["summary"], manifest["generation"], (*manifest["tiles"],), common, binary
        )
        self.tiles(model)
        return model

    def tiles(self, model: TiledModel) -> DataFrame:
        """Return a model's, if each has its file."""
        missing = set(range(len(model._checksums)))
        try:
            tiles = self._read_tiles(model._generation)
            missing -= {int(named[1]) for file in tiles.inputFiles() if (named := re.search(r"=(\d+)/[^/]*$", file))}
        except AnalysisException as error:
            if "PATH_NOT_FOUND" not in str(error):
                raise
        if missing:
            raise tile_error(self.path, sorted(missing), "missing")
        return tiles
