"""Runs one program with and without clsan, and records what happened."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sets import Program

TIMED_OUT = 124
BARE_RETRIES = 5


@dataclass(frozen=True)
class Settings:
    clsan: Path
    work: Path
    level: str
    limit: str  # Seconds for one run.
    repeats: int


@dataclass
class Run:
    status: int
    results: str  # A digest.
    seconds: float
    findings: list[dict[str, Any]] = field(default_factory=list)  # Errors and warnings.
    coverage: dict[str, Any] = field(default_factory=dict)

    def outcome(self) -> tuple[int, str]:
        return self.status, self.results


@dataclass
class Trial:
    bare: list[Run]
    checked: list[Run]  # The first is the cold one.

    def changed(self) -> bool:
        """Whether a run under clsan ended as no bare run did."""
        return not {run.outcome() for run in self.checked} <= {run.outcome() for run in self.bare}


def run_once(program: Program, settings: Settings, label: str, prefix: list[str]) -> Run:
    folder = settings.work / program.name
    # The drivers' caches are shared, to save compiling. Those of clsan and the program are not.
    environment = {
        "PYOPENCL_CTX": "0",
        "PYOPENCL_TEST": "0",
        "OPENCV_OPENCL_DEVICE": ":CPU:",
        "POCL_CACHE_DIR": str(settings.work / "driver-cache"),
        "MESA_SHADER_CACHE_DIR": str(settings.work / "driver-cache"),
        **os.environ,
        "XDG_CACHE_HOME": str(folder / "cache"),
        "XDG_DATA_HOME": str(folder / "cache"),
    }
    output = folder / f"{label}.out"
    start = time.monotonic()
    with output.open("w") as out, (folder / f"{label}.err").open("w") as err:
        status = subprocess.call(
            ["timeout", "--kill-after=10", settings.limit, *prefix, *program.command],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
        )
    seconds = time.monotonic() - start
    results = "\n".join(re.findall(program.results, output.read_text(errors="replace")))
    # Dying of a signal is negative here, and 128 plus its number from clsan.
    status = 128 - status if status < 0 else status
    return Run(status, hashlib.sha256(results.encode()).hexdigest(), seconds)


def run_checked(program: Program, settings: Settings, label: str) -> Run:
    report = settings.work / program.name / f"{label}.json"
    clsan = [str(settings.clsan), "run", "--fail-on=never", "--allow-no-opencl"]
    clsan += [f"--level={settings.level}", f"--json={report}", "--"]
    run = run_once(program, settings, label, clsan)
    if report.exists() and report.stat().st_size > 0:
        content = json.loads(report.read_text())
        run.findings = [each for each in content["findings"] if each["severity"] != "note"]
        run.coverage = content["coverage"]
    return run


def try_program(program: Program, settings: Settings) -> Trial:
    folder = settings.work / program.name
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "cache").mkdir(parents=True)
    # clsan goes first, because it has to see the source of whatever binaries the program caches.
    trial = Trial(bare=[], checked=[run_checked(program, settings, "cold")])
    for _ in range(settings.repeats):
        trial.bare.append(run_once(program, settings, "bare", []))
        if program.warm:
            trial.checked.append(run_checked(program, settings, "warm"))
    # A program whose results vary by themselves shows that when it is run again.
    for retry in range(BARE_RETRIES):
        if trial.changed() and all(run.status != TIMED_OUT for run in trial.checked):
            trial.bare.append(run_once(program, settings, f"bare{retry}", []))
    shutil.rmtree(folder / "cache", ignore_errors=True)
    return trial
