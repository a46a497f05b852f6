"""Turns samples into one table of ratios, beside the targets."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from statistics import geometric_mean

from suites import Sample

# The set-ups that stand for a level of `clsan run` or for a peer: the level's rows and the column
# that each goes to, and what it is compared with.
KERNEL_SETUPS = {
    "bounds": ("bounds", "clsan run", "bare"),
    "full": ("full", "clsan run", "bare"),
    "oclgrind": ("full", "Oclgrind", "bare"),
    "memcheck": ("bounds", "compute-sanitizer", "cuda"),
    "racecheck": ("full", "compute-sanitizer", "cuda"),
}

# Rows that are shown as their geomean and their worst.
GROUPS = [
    "programs/*",
    *(
        f"{level}/{clock}{kernels}/*/{launch}"
        for level in ("bounds", "full")
        for clock in ("", "wall/")
        for kernels in ("kernel", "unseen")
        for launch in ("new", "repeat")
    ),
]

TARGETS = {
    "round": "1.5",
    "round/*memory": "+32 MiB",
    "round/*": "1.25 times the round's added time",
    "transfer/*": "1.05",
    "map/*": "1.05",
    "pinned/*": "1.05",
    "programs/* geomean": "1.02",
    "programs/* worst": "1.10",
    "bounds/[ku]*/new geomean": "1.05 on a GPU",
    "bounds/[ku]*/new worst": "1.5 on a GPU",
    "full/[ku]*/new geomean": "1.9 on a GPU, 2.5 on PoCL",
    "full/[ku]*/new worst": "6 on a GPU",
    "full/launch/*": "2",
    "start-up/no-kernel": "+5 ms",
    "start-up/cold-build": "2.2",
    "start-up/warm-build": "1.1",
    "report/1-*": "1 s",
    "report/64-*": "5 s",
}


@dataclass
class Row:
    bare: float | None = None
    figures: dict[str, float] = field(default_factory=dict)
    ratios: dict[str, float] = field(default_factory=dict)


def rows_of(samples: Iterable[Sample]) -> dict[str, Row]:
    """Keeps the least figure of each kind: the others had more noise in them, not more work."""
    best: dict[tuple[str, str], float] = {}
    for name, setup, figure in samples:
        best[name, setup] = min(figure, best.get((name, setup), figure))
    rows: dict[str, Row] = {}
    for (name, setup), figure in best.items():
        if setup in ("bare", "cuda"):
            continue
        level, column, baseline = KERNEL_SETUPS.get(setup, ("", setup, "bare"))
        row = rows.setdefault(f"{level}/{name}".lstrip("/"), Row(best.get((name, "bare"))))
        row.figures[column] = figure
        if (name, baseline) in best:
            row.ratios[column] = figure / best[name, baseline]
    return rows


def summarise(rows: dict[str, Row], keep_all: bool) -> dict[str, Row]:
    shown = dict(rows)
    summaries: dict[str, Callable[[list[float]], float]] = {"geomean": geometric_mean, "worst": max}
    for group in GROUPS:
        members = [name for name in rows if fnmatchcase(name, group)]
        ratios: dict[str, list[float]] = {}
        for name in members:
            for column, ratio in rows[name].ratios.items():
                ratios.setdefault(column, []).append(ratio)
            if not keep_all:
                del shown[name]
        for kind, summary in summaries.items() if members else ():
            shown[f"{group} {kind}"] = Row(ratios={c: summary(r) for c, r in ratios.items()})
    return shown


def amount(name: str, figure: float, sign: str = "") -> str:
    if name.endswith("/memory"):
        return f"{figure / 2**20:{sign}.0f} MiB"
    for unit, size in (("s", 1e9), ("ms", 1e6), ("us", 1e3)):
        if abs(figure) >= size:
            return f"{figure / size:{sign}.1f} {unit}"
    return f"{figure:{sign}.0f} ns"


def cell(name: str, row: Row, column: str) -> str:
    if column not in row.ratios:
        return amount(name, row.figures[column]) if column in row.figures else ""
    ratio = row.ratios[column]
    text = f"{ratio:.2f}" if ratio < 100 else f"{ratio:,.0f}"
    if row.bare is not None and name.startswith(("round", "start-up/no-kernel")):
        text += f" ({amount(name, row.figures[column] - row.bare, '+')})"
    return text


def render(rows: dict[str, Row]) -> str:
    columns = list({column: 0 for row in rows.values() for column in row.figures | row.ratios})
    lines = [["times bare", "bare", *columns, "target"]]
    for name, row in rows.items():
        target = next((text for rule, text in TARGETS.items() if fnmatchcase(name, rule)), "")
        bare = "" if row.bare is None else amount(name, row.bare)
        lines.append([name, bare, *(cell(name, row, column) for column in columns), target])
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), target]).rstrip()
        for name, *cells, target in lines
    )
