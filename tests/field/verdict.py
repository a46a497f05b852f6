"""Judges trials against known.txt, and sums them up."""

from collections import Counter, defaultdict
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from trial import TIMED_OUT, Trial

GOOD = ("same", "same-failure", "varies", "known-change")

KNOWN = [
    line.split(maxsplit=2)
    for line in Path(__file__).with_name("known.txt").read_text().splitlines()
    if line and not line.startswith("#")
]


def is_known(program: str, rule: str, description: str) -> bool:
    return any(
        rule == known_rule and fnmatchcase(program, programs) and fnmatchcase(description, pattern)
        for programs, known_rule, pattern in KNOWN
    )


def describe(finding: dict[str, Any]) -> str:
    """One line, "KERNEL | PLACE | MESSAGE", for known.txt to match."""
    places = [
        site["text"].strip() or site["function"] or Path(site["module"]).name
        for site in finding["sites"][:1]
    ]
    return " | ".join([finding["kernel"] or "-", *places, finding["message"]])


def new_findings(program: str, trial: Trial) -> list[str]:
    found = {(each["rule"], describe(each)) for run in trial.checked for each in run.findings}
    return [f"{rule} {text}" for rule, text in sorted(found) if not is_known(program, rule, text)]


def judge(program: str, trial: Trial) -> str:
    """Those in capitals fail the run."""
    if any(run.status == TIMED_OUT for run in trial.bare + trial.checked):
        return "TIMED-OUT"
    change = f"status {trial.bare[0].status} to {trial.checked[0].status}"
    if trial.changed() and not is_known(program, "changed", change):
        return "CHANGED"
    if new_findings(program, trial):
        return "NEW-FINDING"
    if trial.changed():
        return "known-change"
    if len({run.outcome() for run in trial.bare}) > 1:
        return "varies"
    if trial.bare[0].status != 0:
        return "same-failure"
    return "same" if all(run.coverage.get("calls") for run in trial.checked) else "UNCHECKED"


def print_trial(program: str, trial: Trial) -> None:
    bare = min(run.seconds for run in trial.bare)
    checked = min(run.seconds for run in trial.checked[1:] or trial.checked)
    rules = " ".join(sorted({each["rule"] for run in trial.checked for each in run.findings}))
    line = f"{program:52} {judge(program, trial):12} {bare:7.3f} {checked:7.3f}  {rules}"
    print(line.rstrip(), *new_findings(program, trial), sep="\n    ", flush=True)


def print_summary(trials: dict[str, Trial]) -> None:
    """For each project: its verdicts, its kernels, and why some were not checked, or not fully."""
    projects: dict[str, dict[str, Trial]] = defaultdict(dict)
    for program, trial in trials.items():
        projects[program.partition("_")[0]][program] = trial
    for project, members in sorted(projects.items()):
        verdicts = Counter(judge(program, trial) for program, trial in members.items())
        print(f"\n{project}:", ", ".join(f"{count} {name}" for name, count in verdicts.items()))
        checked = sum(
            each.checked[0].coverage.get("kernels_instrumented", 0) for each in members.values()
        )
        gaps = Counter(
            ("not checked" if what.startswith("kernel ") else "partly checked", why)
            for trial in members.values()
            for what, why in {
                (gap["what"], gap["why"])
                for run in trial.checked
                for gap in run.coverage.get("unchecked", [])
                if "kernel " in gap["what"]
            }
        )
        print(f"  {checked:5} kernels checked")
        for (kind, why), count in sorted(gaps.items()):
            print(f"  {count:5} {kind}: {why}")
