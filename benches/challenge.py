#!/usr/bin/env python3
"""Runs `swingletree solve`, and optionally a peer, on problems of the MiniZinc Challenge, and prints a table.

    benches/challenge.py flatten PROBLEMS/expected.tsv flat --peer pumpkin.msc
    benches/challenge.py run flat --peer 'pumpkin-solver -a -f -t {ms}'

The list of problems has a header, and the columns `name`, `model`, `data` (or `-`), `goal` (`min`, `max` or `sat`),
`best` (a value, `sat` or `unsat`) and `proved` (`yes` or `no`). Its paths start from its own folder.

Only `flatten` needs MiniZinc. Each solver gets its own library of globals, and no time includes flattening.
"""

import argparse
import csv
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

LIST = "problems.tsv"
# A solver that overruns its limit by so many seconds is killed, and keeps what it has printed.
GRACE = 2.0


@dataclass(frozen=True)
class Problem:
    name: str
    model: str
    data: str
    goal: str
    best: str
    is_proved: bool


@dataclass(frozen=True)
class Result:
    # The last objective, `sat`, `unsat`, or None for no answer.
    answer: str | None
    is_complete: bool
    seconds: float

    def __str__(self) -> str:
        return "–" if self.answer is None else self.answer + (f" ({self.seconds:.1f} s)" if self.is_complete else "")


def read_problems(path: Path) -> list[Problem]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [
            Problem(row["name"], row["model"], row["data"], row["goal"], row["best"], row["proved"] == "yes")
            for row in csv.DictReader(file, delimiter="\t")
        ]


def objective_of(text: bytes) -> bytes | None:
    """The name of the variable that a FlatZinc model optimises."""
    goal = re.search(rb"(?:minimize|maximize)\s+(\w+)\s*;\s*\Z", text[-4096:])
    return goal[1] if goal else None


def print_objective(model: Path) -> None:
    """Makes the objective an output. MiniZinc leaves it out where it can work it out from the others."""
    text = model.read_bytes()
    if name := objective_of(text):
        declaration = rb"^(var [^:]*: " + name + rb")\b(?!.*\boutput_var\b)"
        model.write_bytes(re.sub(declaration, rb"\1 :: output_var", text, count=1, flags=re.MULTILINE))


def flatten(problems: Path, out: Path, program: str, peer: str | None) -> None:
    out.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(problems, out / LIST)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([program, "solve", "--register", folder], check=True, capture_output=True)
        solvers = {"ours": f"{folder}/swingletree.msc"} | ({"peer": peer} if peer else {})
        for problem in read_problems(problems):
            files = [str(problems.parent / name) for name in (problem.model, problem.data) if name != "-"]
            for side, solver in solvers.items():
                target = out / f"{problem.name}.{side}.fzn"
                words = ["minizinc", "-c", "--solver", solver, "--no-output-ozn", "--fzn", str(target), *files]
                done = subprocess.run(words, capture_output=True, text=True, check=False)
                if done.returncode != 0:
                    sys.exit(f"cannot flatten {problem.name} for {solver}:\n{done.stderr}")
                print_objective(target)


def solve(command: str, model: Path, seconds: float) -> Result:
    """Runs a FlatZinc solver. `{ms}` in its command stands for the time limit."""
    goal = objective_of(model.read_bytes())
    words = [*shlex.split(command.replace("{ms}", str(round(1000 * seconds)))), str(model)]
    started = time.monotonic()
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            output, errors = process.communicate(timeout=seconds + GRACE)
            if process.returncode != 0:
                print(f"{words[0]} failed on {model.name}: {errors.decode()[-300:]}", file=sys.stderr)
        except subprocess.TimeoutExpired:
            process.kill()
            output, _ = process.communicate()
    elapsed = time.monotonic() - started
    *solutions, rest = output.split(b"----------\n")
    if not solutions:
        is_refuted = b"=====UNSATISFIABLE=====" in rest
        return Result("unsat" if is_refuted else None, is_refuted, elapsed)
    if goal is None:
        return Result("sat", True, elapsed)
    value = re.search(rb"^" + goal + rb"\s*=\s*(-?\d+);", solutions[-1], re.MULTILINE)
    if value is None:
        sys.exit(f"{words[0]} did not print the objective of {model.name}")
    return Result(value[1].decode(), b"==========" in rest, elapsed)


def merit(problem: Problem, answer: str) -> int:
    """Higher is better."""
    return 0 if answer in ("sat", "unsat") else int(answer) * (1 if problem.goal == "max" else -1)


def rank(problem: Problem, result: Result) -> tuple[bool, int, bool]:
    """Any answer beats none, then the better objective wins, and then a proof."""
    return (False, 0, False) if result.answer is None else (True, merit(problem, result.answer), result.is_complete)


def is_wrong(problem: Problem, result: Result) -> bool:
    """Whether it contradicts what is known."""
    if result.answer is None:
        return False
    if "unsat" in (result.answer, problem.best):
        return result.answer != problem.best
    ours, known = merit(problem, result.answer), merit(problem, problem.best)
    return (ours > known and problem.is_proved) or (ours < known and result.is_complete)


def run(folder: Path, command: str, peer: str | None, seconds: float, peer_jobs: int) -> bool:
    """Prints the table, and says whether all our answers agree with what is known."""
    problems = read_problems(folder / LIST)
    with ThreadPoolExecutor(peer_jobs) as pool:
        # The peer has cores to itself while the GPU works.
        pending = [pool.submit(solve, peer, folder / f"{p.name}.peer.fzn", seconds) for p in problems] if peer else []
        print("| problem | goal | best known | ours |" + (" peer |" if peer else ""))
        print("|---|---|---|---|" + ("---|" if peer else ""))
        solved = best = complete = wrong = wins = losses = 0
        for place, problem in enumerate(problems):
            ours = solve(command, folder / f"{problem.name}.ours.fzn", seconds)
            name, theirs = problem.name, ""
            if peer:
                other = pending[place].result()
                is_loss = rank(problem, ours) < rank(problem, other)
                wins += rank(problem, ours) > rank(problem, other)
                losses += is_loss
                name = f"**{name}**" if is_loss else name
                theirs = f" {other}{' WRONG' if is_wrong(problem, other) else ''} |"
            mark = " WRONG" if is_wrong(problem, ours) else ""
            print(f"| {name} | {problem.goal} | {problem.best} | {ours}{mark} |{theirs}", flush=True)
            wrong += is_wrong(problem, ours)
            complete += ours.is_complete
            if ours.answer is not None:
                solved += ours.answer != "unsat"
                best += merit(problem, ours.answer) >= merit(problem, problem.best)
    solvable = sum(problem.best != "unsat" for problem in problems)
    print(f"\nA time marks a finished search. A solution for {solved} of the {solvable} that have one.")
    print(f"Of all {len(problems)}: {best} at the best known value, {complete} finished, {wrong} wrong.")
    if peer:
        print(f"Against the peer: {wins} wins, {losses} losses (in bold), {len(problems) - wins - losses} ties.")
    return wrong == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", default="swingletree", help="our program")
    steps = parser.add_subparsers(dest="step", required=True)
    first = steps.add_parser("flatten", help="write the FlatZinc of each problem")
    first.add_argument("problems", type=Path, help="the list of problems")
    first.add_argument("folder", type=Path)
    first.add_argument("--peer", help="the peer's MiniZinc solver, by name or configuration file")
    second = steps.add_parser("run", help="solve what `flatten` wrote")
    second.add_argument("folder", type=Path)
    second.add_argument("--seconds", type=float, default=10.0, help="for each problem and solver")
    second.add_argument("--flags", default="", help="more options for `swingletree solve`")
    second.add_argument("--peer", help="the peer's command, with {ms} for the time limit")
    second.add_argument("--peer-jobs", type=int, default=1, help="how many of the peer's runs go side by side")
    options = parser.parse_args()
    if options.step == "flatten":
        flatten(options.problems, options.folder, options.program, options.peer)
    else:
        command = f"{shlex.quote(options.program)} solve -t {{ms}} {options.flags}"
        sys.exit(0 if run(options.folder, command, options.peer, options.seconds, options.peer_jobs) else 1)


if __name__ == "__main__":
    main()
