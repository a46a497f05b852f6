"""Runs other people's programs with and without clsan. docs/field.md lists the sets and settings.

Fails if a result or an exit status changes, or on an error or warning that known.txt does not list.
"""

import json
import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from fnmatch import fnmatchcase
from pathlib import Path

from sets import SETS, Program
from trial import Run, Settings, Trial, try_program
from verdict import GOOD, judge, print_summary, print_trial


def load(record: Path) -> Trial:
    content = json.loads(record.read_text())
    return Trial(**{kind: [Run(**run) for run in runs] for kind, runs in content.items()})


def trial_of(program: Program, settings: Settings) -> Trial:
    record = settings.work / program.name / "trial.json"
    if os.environ.get("RESUME") and record.exists():
        return load(record)
    trial = try_program(program, settings)
    unfinished = record.with_suffix(".part")
    unfinished.write_text(json.dumps(asdict(trial)))
    unfinished.rename(record)
    return trial


def choose(names: list[str]) -> list[Program]:
    patterns = os.environ.get("ONLY", "*").split()
    chosen: dict[str, Program] = {}
    for name in names:
        if name not in SETS:
            sys.exit(f"no set is named '{name}'; there are {', '.join(SETS)}")
        for program in SETS[name]():
            if any(fnmatchcase(program.name, pattern) for pattern in patterns):
                chosen.setdefault(program.name, program)
    if not chosen:
        sys.exit("no program is left to run")
    return list(chosen.values())


def main() -> None:
    programs = choose(sys.argv[1:] or ["programs"])
    settings = Settings(
        clsan=Path(os.environ.get("BUILT", "bazel-bin")).resolve() / "bin/clsan",
        work=Path(os.environ.get("FIELD_DIR") or tempfile.mkdtemp()).resolve(),
        level=os.environ.get("LEVEL", "full"),
        limit=os.environ.get("LIMIT", "1800"),
        repeats=int(os.environ.get("REPEATS", "1")),
    )
    print(f"{'program':52} {'result':12} {'bare s':>7} {'clsan s':>7}  findings", flush=True)
    trials: dict[str, Trial] = {}
    with ThreadPoolExecutor(int(os.environ.get("JOBS", "1"))) as pool:
        for program, trial in zip(
            programs, pool.map(lambda each: trial_of(each, settings), programs)
        ):
            print_trial(program.name, trial)
            trials[program.name] = trial
    print_summary(trials)
    if failures := sum(judge(name, trial) not in GOOD for name, trial in trials.items()):
        sys.exit(f"{failures} need a look; the logs are in {settings.work}")
    if not os.environ.get("FIELD_DIR"):
        shutil.rmtree(settings.work)


if __name__ == "__main__":
    main()
