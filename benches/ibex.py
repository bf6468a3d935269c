"""Runs `swingletree roots` on a folder of IBEX's benchmark systems, and prints a table of the results.

    python3 benches/ibex.py target/release/swingletree path/to/systems --backend cuda

The systems are the `.bch` files of `benchs/solver` in IBEX's source. An optional `expected.tsv` in the folder has the
columns `file`, `proved` and `unsure`: the boxes that `ibexsolve` reported, or `-`. The exit code is 1 if a count
disagrees.
"""

from __future__ import annotations

import argparse
import csv
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CLASSES = ("unique", "boundary", "undecided")
BAD_INPUT = 2


@dataclass(frozen=True)
class Result:
    variables: int
    is_complete: bool
    seconds: float
    unique: int
    boundary: int
    undecided: int
    device: str


@dataclass(frozen=True)
class Expected:
    proved: int
    unsure: int

    def admits(self, result: Result) -> bool:
        """Whether both could be right. Either may prove a root that the other leaves open."""
        proved = result.unique + result.boundary
        lacks_some = proved < self.proved and result.undecided == 0 and result.is_complete
        has_more = result.unique > self.proved and self.unsure == 0
        return not (lacks_some or has_more)


def read_expected(folder: Path) -> dict[str, Expected]:
    if not (path := folder / "expected.tsv").exists():
        return {}
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["proved"] != "-"]
    return {row["file"]: Expected(int(row["proved"]), int(row["unsure"])) for row in rows}


def solve(program: str, system: Path, backend: str, seconds: float) -> Result | None:
    """Gives `None` if the system is refused."""
    command = [program, "roots", str(system), "--json", "--backend", backend, "--time-limit", str(seconds)]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode == BAD_INPUT:
        print(run.stderr.splitlines()[0], file=sys.stderr)
        return None
    if not run.stdout:
        sys.exit(f"{system.name}: {run.stderr}")
    report = json.loads(run.stdout)
    unique, boundary, undecided = (len(report["result"][name]) for name in CLASSES)
    variables, device = len(report["result"]["variables"]), ", ".join(report["devices"])
    return Result(variables, report["complete"], report["seconds"]["run"], unique, boundary, undecided, device)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", help="the swingletree command")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--time-limit", type=float, default=5, metavar="SECONDS")
    arguments = parser.parse_args()
    if not (systems := sorted(arguments.folder.glob("*.bch"), key=lambda path: path.name.lower())):
        parser.error(f"{arguments.folder} has no .bch file")

    expected, results, wrong = read_expected(arguments.folder), [], []
    print("| system | variables | seconds | unique | boundary | undecided | IBEX: proved, unsure |\n" + "|---" * 7 + "|")
    for system in systems:
        result = solve(arguments.program, system, arguments.backend, arguments.time_limit)
        theirs = expected.get(system.name)
        cells: list[object] = ["", "refused", "", "", ""]
        if result:
            results.append(result)
            seconds = f"{result.seconds:.3f}" if result.is_complete else "stopped"
            cells = [result.variables, seconds, result.unique, result.boundary, result.undecided]
            if theirs and not theirs.admits(result):
                wrong.append(system.name)
        cells = [system.stem, *cells, f"{theirs.proved}, {theirs.unsure}" if theirs else ""]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)

    finished, devices = sum(result.is_complete for result in results), {result.device for result in results}
    print(f"\n{finished} of {len(systems)} finished and {len(systems) - len(results)} refused, on {'; '.join(devices)}.")
    if wrong:
        print("These disagree with IBEX:", ", ".join(wrong))
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
