"""Draws the slowdown of kernels under clsan and its peers, from saved samples.

chart.py OUTPUT.svg DEVICE=SAMPLES...
"""

import sys
from pathlib import Path

from main import load
from matplotlib import pyplot
from table import rows_of, summarise

NAMES = {
    ("bounds", "clsan run"): "clsan, bounds",
    ("bounds", "compute-sanitizer"): "compute-sanitizer memcheck",
    ("full", "clsan run"): "clsan, full",
    ("full", "compute-sanitizer"): "compute-sanitizer racecheck",
    ("full", "Oclgrind"): "oclgrind --data-races",
}


def main() -> None:
    bars: dict[str, float] = {}
    for argument in sys.argv[2:]:
        device, path = argument.split("=")
        rows = summarise(rows_of(load(Path(path))), keep_all=False)
        for (level, column), name in NAMES.items():
            if ratio := rows[f"{level}/kernel/*/new geomean"].ratios.get(column):
                bars[f"{device}: {name}"] = ratio
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "clsan"})
    figure, axes = pyplot.subplots(figsize=(8, 0.8 + 0.35 * len(bars)), layout="constrained")
    colours = ["#1f77b4" if "clsan" in name else "#999999" for name in bars]
    drawn = axes.barh(list(bars), [ratio - 1 for ratio in bars.values()], left=1, color=colours)
    labels = [f"{ratio:.2f}" if ratio < 100 else f"{ratio:,.0f}" for ratio in bars.values()]
    axes.bar_label(drawn, labels, padding=3)
    axes.set(xscale="log", xlim=(1, 4 * max(bars.values())))
    axes.set_xlabel("Kernel time, times unchecked (geometric mean)")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(sys.argv[1], metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
