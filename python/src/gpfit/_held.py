"""Models that the resident process holds, and what it takes to make each again."""

import time
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

from gpfit import _process
from gpfit._command import Call, Input, call_silently, command_line
from gpfit._process import Process

IN_MEMORY = "the model"
"""What the command takes for the path of a held model."""

# Updates are recorded in place of writing the model's file. It is written once they have taken a second for each
# _BYTES_A_SECOND of it, which is some ten times what writing takes, or once they outgrow it.
_BYTES_A_SECOND, _LEAST_SECONDS, _MOST_UPDATES = 20e6, 0.05, 1000
# An update with one of these is slow to repeat, or would write a file again.
_NOT_REPEATED = ("relearn", "groups", "model")
# These shape how a model is loaded.
_RESOURCES = ("max_memory", "threads")

Update = tuple[Sequence[str], bytes]
"""A command line and its input."""


class Held:
    """A model by its number. The process may lose it at any time: by dying, by a fork, or for want of memory."""

    def __init__(self, file: bytes = b"") -> None:
        self.number = next(_process.numbers)
        # A file, the updates since, and their seconds. It is replaced in one step, since any thread may read it.
        self._recipe: tuple[bytes, tuple[Update, ...], float] = (file, (), 0)
        weakref.finalize(self, _process.drop, self.number)

    @classmethod
    def made_by(
        cls, arguments: Sequence[str], options: Mapping[str, Any], data: Input, old: "Held | None" = None
    ) -> tuple["Held", dict[str, Any]]:
        """Run a verb that makes a model, perhaps of an old one, and return it with its summary."""
        new, started = cls(), time.perf_counter()
        recorded = old is not None and isinstance(data, bytes) and not any(map(options.get, _NOT_REPEATED))
        call = Call([*arguments, f"--model={IN_MEMORY}", "--json"], options, data, old, new.number, not recorded)
        summary = call.json()
        if old is None or not isinstance(data, bytes) or not recorded:
            new._recipe = (call.file, (), 0)
            return new, summary
        file, updates, seconds = old._recipe
        updates, seconds = (*updates, (call.arguments, data)), seconds + time.perf_counter() - started
        new._recipe = (file, updates, seconds)
        slow = seconds > max(len(file) / _BYTES_A_SECOND, _LEAST_SECONDS)
        if slow or len(updates) > _MOST_UPDATES or sum(len(rows) for _, rows in updates) > max(len(file), 1 << 20):
            new.file({name: options.get(name) for name in ("binary", *_RESOURCES)})
        return new, summary

    def file(self, options: Mapping[str, Any]) -> bytes:
        """Return the model's file, which is written now if there have been updates since the last."""
        file, updates, _ = self._recipe
        if updates:
            call = Call([], options, None, self, write=True)
            call.output()
            self._recipe = (file := call.file, (), 0)
        return file

    def restore(self, process: Process, options: Mapping[str, Any]) -> None:
        """Make the model in a process that lacks it."""
        file, updates, _ = self._recipe
        load = command_line(["inspect", "-"], {name: options.get(name) for name in _RESOURCES})
        steps, before = [(load, file), *updates], None
        for place, (arguments, data) in enumerate(steps, 1):
            # Only the whole model takes this one's number, since other threads may ask for it meanwhile.
            after = self if place == len(steps) else Held()
            if not call_silently(process, arguments, data, before.number if before else 0, after.number):
                return  # It was let go half made, and will be asked for again.
            before = after
