"""Times clsan beside the bare driver and its peers, and prints one table of ratios."""

import argparse
import os
import sys
from pathlib import Path

from suites import SUITES, Bench, Sample
from table import render, rows_of, summarise


def load(path: Path) -> list[Sample]:
    lines = (line.split("\t") for line in path.read_text().splitlines())
    return [(row, setup, float(figure)) for row, setup, figure in lines]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}; default: all")
    add("--layer", type=Path, action="append", default=[], help="also time this layer")
    add("--repeats", type=int, default=5, help="keep the best of this many runs (default: 5)")
    add("--all", action="store_true", help="show each kernel and program, not only their summary")
    add("--save", type=Path, help="write the samples to this file")
    add("--load", type=Path, help="show the samples of this file, and run nothing")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite is named {', '.join(unknown)}; there are {', '.join(SUITES)}")
    if missing := [str(layer) for layer in options.layer if not layer.is_file()]:
        parser.error(f"there is no layer at {', '.join(missing)}")

    built = Path(os.environ.get("BUILT", "bazel-bin")).resolve()
    bench = Bench(built, options.repeats, [layer.resolve() for layer in options.layer])
    samples = load(options.load) if options.load else []
    for name in [] if options.load else options.suites or SUITES:
        print(f"timing {name}", file=sys.stderr)
        samples += SUITES[name](bench)
        if options.save:
            options.save.write_text("".join(f"{r}\t{s}\t{f:.0f}\n" for r, s, f in samples))
    print(render(summarise(rows_of(samples), options.all)))


if __name__ == "__main__":
    main()
