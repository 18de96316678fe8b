"""The rows of the table, each with its target."""

import math
from dataclasses import dataclass

from harness import Timing

HEADER = "| Work | gpfit | Peer, or the unit | Ratio | Target | Met | Peak memory (peer's) |\n" + "|---" * 7 + "|"


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None
    memory: str = ""

    def markdown(self, judged: bool = True) -> str:
        met = "" if self.met is None or not judged else "yes" if self.met else "**no**"
        cells = [self.work, self.ours, self.peer, self.ratio, self.target, met, self.memory]
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def timed(
    work: str, ours: Timing, peer: str, ratio: str, target: str, met: bool | None, most_mb: float, more: str = ""
) -> Row:
    if most_mb < math.inf:
        target, met = f"{target}, ≤ {most_mb:,.0f} MB", met and ours.megabytes <= most_mb
    return Row(work, duration(ours.seconds), peer, ratio, target, met, f"{ours.megabytes:,.0f} MB{more}")


def against(work: str, ours: Timing, name: str, peer: Timing, least: float | None, most_mb: float = math.inf) -> Row:
    """A time beside a peer's, which must be at least so many times longer, if there is a target."""
    ratio, theirs = peer.seconds / ours.seconds, f"{name} {duration(peer.seconds)}"
    memory = f" ({peer.megabytes:,.0f} MB)"
    target, met = (f"≥ {least:g}×", ratio >= least) if least else ("", None)
    return timed(work, ours, theirs, f"{ratio:.2f}×", target, met, most_mb, memory)


def in_units(work: str, ours: Timing, unit: float, most: float, most_mb: float = math.inf) -> Row:
    units = ours.seconds / unit
    return timed(
        work, ours, f"unit {duration(unit)}", f"{units:.2f} units", f"≤ {most:g} units", units <= most, most_mb
    )


def in_seconds(work: str, ours: Timing, most: float) -> Row:
    return timed(work, ours, "", "", f"≤ {most:g} s", ours.seconds <= most, math.inf)


def score(work: str, value: float, peer: str = "", low: str = "", high: str = "") -> Row:
    """A figure that must lie within bounds. They are text, since it is judged to as many decimals as they have."""
    decimals = len((low or high).partition(".")[2])
    met = float(low or "-inf") <= round(value, decimals) <= float(high or "inf")
    target = f"{low}–{high}" if low and high else f"≥ {low}" if low else f"≤ {high}"
    return Row(work, f"{value:.{decimals + 1}f}", peer, "", target, met)
