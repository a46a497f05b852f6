"""The benchmarks. Each yields samples: what was measured, under which set-up, and the figure."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A figure is in nanoseconds, or in bytes if its row ends in "/memory".
Sample = tuple[str, str, float]


@dataclass
class Setup:
    """A way to start a program."""

    name: str
    prefix: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)

    def run(self, *command: object, **environment: str) -> tuple[str, float]:
        """Returns its output and its wall time."""
        start = time.perf_counter_ns()
        output = subprocess.check_output(
            self.prefix + [str(word) for word in command],
            env=os.environ | self.environment | environment,
            text=True,
        )
        return output, time.perf_counter_ns() - start


@dataclass
class Bench:
    built: Path
    repeats: int
    other_layers: list[Path]

    def setups(self, level: str, *only: str) -> list[Setup]:
        def layer(name: str, path: Path) -> Setup:
            options = f"level={level}:quiet=1"
            return Setup(name, [], {"OPENCL_LAYERS": str(path), "CLSAN_OPTIONS": options})

        run = [str(self.built / "bin/clsan"), "run", "--quiet", "--level", level]
        setups = [
            Setup("bare"),
            layer("forwarding", self.built / "testapps/drivers/libfaulty_driver.so"),
            layer("OPENCL_LAYERS", self.built / "lib/libclsan.so"),
            Setup("clsan run", [*run, "--"]),
            Setup("shim", [*run, "--via", "icd", "--"]),
            *(layer(path.stem, path) for path in self.other_layers),
        ]
        return [setup for setup in setups if not only or setup.name in only]

    def rows_of(self, setups: list[Setup], *command: object) -> Iterator[Sample]:
        """For a program that prints lines of "ROW FIGURE"."""
        for setup in setups:
            for line in setup.run(*command)[0].splitlines():
                row, figure = line.split()
                yield row, setup.name, float(figure)


def calls(bench: Bench) -> Iterator[Sample]:
    yield from bench.rows_of(bench.setups("host") * bench.repeats, bench.built / "bench/calls")


def long_run(bench: Bench) -> Iterator[Sample]:
    setups = bench.setups("host", "bare", "OPENCL_LAYERS", "clsan run")
    yield from bench.rows_of(setups, bench.built / "bench/calls", "late")


def transfers(bench: Bench) -> Iterator[Sample]:
    setups = [setup for setup in bench.setups("full") if setup.name != "shim"]
    yield from bench.rows_of(setups * bench.repeats, bench.built / "bench/transfers")


def kernels(bench: Bench) -> Iterator[Sample]:
    script = ROOT / "bench/kernels.sh"
    output, _ = Setup("").run(script, TSV="1", BUILT=str(bench.built), REPEATS=str(min(bench.repeats, 2)))
    for line in output.splitlines():
        row, setup, figure = line.split()
        yield row, setup, float(figure)


def start_up(bench: Bench) -> Iterator[Sample]:
    stress = bench.built / "testapps/stress/stress"
    setups = bench.setups("full")
    for setup in setups * bench.repeats:
        with tempfile.TemporaryDirectory() as cache:
            for row, shape in [
                ("cold-build", "buffers"),
                *[("warm-build", "buffers"), ("no-kernel", "commands")] * 8,
            ]:
                wall = setup.run(stress, shape, 1, XDG_CACHE_HOME=cache)[1]
                yield f"start-up/{row}", setup.name, wall


def report(bench: Bench) -> Iterator[Sample]:
    clsan = Setup("clsan run", [str(bench.built / "bin/clsan")])
    with tempfile.TemporaryDirectory() as logs:
        fill = ["run", "--quiet", "--fail-on", "never", "--log-dir", logs]
        subprocess.run(
            [*clsan.prefix, *fill, bench.built / "bench/findings"],
            stderr=subprocess.DEVNULL,
            check=True,
        )
        [journal] = Path(logs).rglob("*.clsan")
        for count in (1, 64):
            for copy in range(1, count):
                shutil.copy(journal, journal.with_stem(f"{journal.stem}{copy}"))
            wall = clsan.run("report", "--fail-on", "never", logs)[1]
            yield f"report/{count}-journals", clsan.name, wall


def programs(bench: Bench) -> Iterator[Sample]:
    output, _ = Setup("").run(
        ROOT / "tests/field/run.sh", BUILT=str(bench.built), LEVEL="host", REPEATS=str(bench.repeats)
    )
    for name, _, bare, checked, *_ in (
        words for words in map(str.split, output.splitlines()) if words[1:2] == ["same"]
    ):
        yield f"programs/{name}", "bare", float(bare) * 1e9
        yield f"programs/{name}", "clsan run", float(checked) * 1e9


def stress(bench: Bench) -> Iterator[Sample]:
    """Each shape at a tenth of its size and at its size: the ratio should not grow."""
    sizes = {
        "threads": 2000,
        "commands": 10_000_000,
        "unwaited": 1_000_000,
        "unordered": 100_000,
        "buffers": 100_000,
        "queues": 1000,
        "mebibytes": 2048,
        "lines": 50_000,
    }
    for shape, size in sizes.items():
        for count in (size // 10, size):
            for setup in bench.setups("full", "bare", "clsan run"):
                output, wall = setup.run(bench.built / "testapps/stress/stress", shape, count)
                yield f"stress/{shape}/{count}", setup.name, wall
                yield f"stress/{shape}/{count}/memory", setup.name, float(output.split()[1]) * 2**20


SUITES: dict[str, Callable[[Bench], Iterator[Sample]]] = {
    suite.__name__.replace("_", "-"): suite
    for suite in (calls, long_run, transfers, kernels, start_up, report, programs, stress)
}
