"""Plots how many formulas of a folder are counted against time: by us on a GPU, by us on the CPU, and by Ganak.

    pip install matplotlib pyganak
    python3 benches/competition.py FOLDER --plot docs/counted.svg

Our time is that of the whole process. Ganak's is that of its count alone, without starting Python or reading the
file. If the folder has an `expected.tsv` with the columns `file` and `log10`, each count is checked against it. The
counters are checked against each other in any case, and the exit code is 1 if two disagree.

Each run is appended to the results file at once, and is repeated only if it found no count and the limit is now longer.
So the script can be stopped and started again. With `--counters` and no name, it only reports on that file.
"""

import argparse
import bz2
import csv
import gzip
import json
import lzma
import math
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import astuple, dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path

GANAK = Path(__file__).parent / "src" / "cases" / "ganak.py"
DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
}
# Between two logarithms, unless a published one has fewer digits.
TOLERANCE = 1e-6
# For a process to stop by itself after its time limit.
GRACE_SECONDS = 10
LABELS = {"gpu": "swingletree, GPU", "cpu": "swingletree, CPU", "earlier": "earlier release, GPU", "ganak": "Ganak"}


@dataclass(frozen=True)
class Run:
    """`seconds` is infinite if there is no count in time. `log10` is NaN then, and where the count is unknown."""

    counter: str
    file: str
    kind: str
    limit: float
    seconds: float
    log10: float


# The seconds, and the count's logarithm.
Outcome = tuple[float, float]
UNFINISHED: Outcome = (math.inf, math.nan)


def lines(path: Path) -> list[str]:
    return DECOMPRESSORS.get(path.suffix, bytes)(path.read_bytes()).decode("utf-8-sig").splitlines()


def kind_of(path: Path) -> str:
    return next((line.split()[2] for line in lines(path) if line.startswith("c t ")), "mc")


def logarithm(count: str) -> float:
    return float(Decimal(count).copy_abs().log10())


def output(command: list[str], limit: float, text: str = "") -> str | None:
    """What the command prints, unless it fails or takes too long."""
    try:
        done = subprocess.run(
            command, check=False, input=text, capture_output=True, text=True, timeout=limit + GRACE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return None
    # 3 is our time limit, and a negative code is the signal that ends Ganak at its own.
    if done.returncode > 0 and done.returncode != 3:
        print(f"{shlex.join(command)}: {done.stderr.strip()}", file=sys.stderr)
    return done.stdout if done.returncode == 0 else None


def ours(program: str, options: list[str], limit: float, path: Path) -> Outcome:
    started = time.perf_counter()
    text = output([program, "count", str(path), "--json", "--time-limit", str(limit), *options], limit)
    seconds = time.perf_counter() - started
    if text is None:
        return UNFINISHED
    report = json.loads(text)
    if report.get("fallback"):
        sys.exit(f"{program} used the CPU, because {report['fallback']}; leave out `gpu` with --counters")
    return (seconds, logarithm(report["result"]["count"])) if seconds <= limit else UNFINISHED


def ganak(limit: float, path: Path) -> Outcome:
    body = [line for line in lines(path) if line.strip() and (line[0] != "c" or line.startswith(("c p ", "c MUST")))]
    body.sort(key=lambda line: line[0] != "p")
    kind = kind_of(path)
    text = output([sys.executable, str(GANAK), str(math.ceil(limit))], limit, "\n".join([f"c t {kind}", *body]))
    if text is None:
        return UNFINISHED
    seconds, count = text.splitlines()[-1].split()
    # A weighted count comes as a double, which may have overflowed or underflowed.
    is_lost = "w" in kind and not sys.float_info.min <= abs(float(count)) < math.inf
    return float(seconds), math.nan if is_lost else logarithm(count)


def read_runs(results: Path) -> list[Run]:
    """The best of each counter on each file."""
    rows = csv.reader(results.read_text().splitlines(), delimiter="\t") if results.exists() else iter(())
    runs = [Run(counter, file, kind, *map(float, numbers)) for counter, file, kind, *numbers in rows]
    runs.sort(key=lambda run: (run.seconds < math.inf, run.limit))
    return list({(run.counter, run.file): run for run in runs}.values())


def measure(
    counter: str, count: Callable[[float, Path], Outcome], limit: float, paths: list[Path], jobs: int, results: Path
) -> None:
    own = [run for run in read_runs(results) if run.counter == counter]
    known = {run.file for run in own if run.seconds < math.inf or run.limit >= limit}
    with ThreadPoolExecutor(jobs) as pool, results.open("a", buffering=1) as out:
        started = {pool.submit(count, limit, path): path for path in paths if path.name not in known}
        try:
            for future in as_completed(started):
                path = started[future]
                row = "\t".join(map(str, astuple(Run(counter, path.name, kind_of(path), limit, *future.result()))))
                print(row, file=out)
                print(row, file=sys.stderr)
        finally:
            pool.shutdown(cancel_futures=True)


def disagreements(runs: list[Run], folder: Path) -> list[str]:
    # For each file, every logarithm so far: its source, its value and how far off it may be.
    claims: dict[str, list[tuple[str, float, float]]] = {}
    if (table := folder / "expected.tsv").exists():
        for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t"):
            if (text := row.get("log10", "-")) != "-":
                last_digit = 10.0 ** -len(text.partition(".")[2])
                claims[row["file"]] = [(table.name, float(text), max(last_digit, TOLERANCE))]
    found = []
    for run in (run for run in runs if not math.isnan(run.log10)):
        for source, expected, tolerance in claims.setdefault(run.file, []):
            if not math.isclose(run.log10, expected, rel_tol=0, abs_tol=tolerance):
                found.append(f"{run.file}: log10 is {run.log10} by {run.counter}, and {expected} by {source}")
        claims[run.file].append((run.counter, run.log10, TOLERANCE))
    return found


def by_counter(runs: Iterable[Run]) -> dict[str, list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(run.counter, []).append(run)
    return groups


def summarize(runs: list[Run]) -> None:
    print("| counter | run | in 1 s | in 10 s | projected, in 10 s | in its limit | of Ganak's, missed |")
    print("|---|---|---|---|---|---|---|")
    by_ganak = {run.file for run in runs if run.counter == "ganak" and run.seconds < math.inf}
    for counter, own in by_counter(runs).items():
        counted = [run for run in own if run.seconds < math.inf]
        quick = [run for run in counted if run.seconds <= 10]
        cells = [
            len(own),
            sum(run.seconds <= 1 for run in quick),
            len(quick),
            sum("p" in run.kind for run in quick),
            len(counted),
        ]
        missed = ", ".join(sorted(by_ganak - {run.file for run in counted})) or "none"
        print("|", " | ".join([counter, *map(str, cells), missed]), "|")


def plot(runs: list[Run], total: int, target: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for counter, own in sorted(by_counter(runs).items(), key=lambda group: list(LABELS).index(group[0])):
        # Beyond the shortest limit that it missed, the curve is unknown.
        end = min((run.limit for run in own if run.seconds == math.inf), default=max(run.limit for run in own))
        times = sorted(run.seconds for run in own if run.seconds <= end)
        axes.step([*times, end], [*range(1, len(times) + 1), len(times)], where="post", label=LABELS[counter])
    axes.set(xscale="log", xlabel="seconds for each formula", ylabel=f"formulas counted, of {total}", ylim=(0, total))
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left")
    figure.savefig(target)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="CNF files in the competition's format, which may be compressed")
    parser.add_argument("--counters", nargs="*", choices=list(LABELS), default=["gpu", "cpu", "ganak"])
    parser.add_argument("--program", default="swingletree")
    parser.add_argument("--earlier", metavar="PROGRAM", help="another release, for the counter `earlier`")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="run only these files, in this order")
    parser.add_argument("--limit", type=float, default=30, help="our seconds for each formula [30]")
    parser.add_argument("--ganak-limit", type=float, default=120, help="Ganak's [120]")
    parser.add_argument("--options", type=shlex.split, default=[], help="more for us, as in --options='--threads 4'")
    parser.add_argument("--jobs", type=int, default=1, help="run this many of ours at once [1]")
    parser.add_argument("--ganak-jobs", type=int, default=1, help="Ganak has one thread, so run this many at once [1]")
    parser.add_argument("--results", type=Path, default=Path("competition.tsv"), help="[competition.tsv]")
    parser.add_argument("--plot", type=Path, help="an image to write, in the format of its extension")
    options = parser.parse_args()

    paths = sorted(path for path in options.folder.glob("*") if ".cnf" in path.suffixes)
    if not paths:
        parser.error(f"{options.folder} has no .cnf file")
    chosen = [options.folder / name for name in options.only] if options.only else paths
    if missing := [path.name for path in chosen if path not in paths]:
        parser.error(f"{options.folder} has no {', '.join(missing)}")
    if "earlier" in options.counters and not options.earlier:
        parser.error("the counter `earlier` needs --earlier")
    counters: dict[str, tuple[Callable[[float, Path], Outcome], float, int]] = {
        "gpu": (partial(ours, options.program, options.options), options.limit, options.jobs),
        "cpu": (partial(ours, options.program, ["--backend", "cpu", *options.options]), options.limit, options.jobs),
        "earlier": (partial(ours, options.earlier, options.options), options.limit, options.jobs),
        "ganak": (ganak, options.ganak_limit, options.ganak_jobs),
    }
    if "ganak" in options.counters and output([sys.executable, "-c", "import pyganak"], 0) is None:
        parser.error("`pip install pyganak`, or leave out `ganak` with --counters")
    for counter in options.counters:
        count, limit, jobs = counters[counter]
        measure(counter, count, limit, chosen, jobs, options.results)

    names = {path.name for path in paths}
    runs = [run for run in read_runs(options.results) if run.file in names]
    summarize(runs)
    if options.plot:
        plot(runs, len(paths), options.plot)
    wrong = disagreements(runs, options.folder)
    for message in wrong:
        print(message, file=sys.stderr)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
