"""`count`, `solve` and `roots`."""

import doctest
import gzip
import importlib.metadata
import itertools
import json
import math
import random
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

import pytest

import swingletree
from swingletree import Options, count, roots, solve

CPU: Options = {"backend": "cpu"}
CNF = "p cnf 3 2\n1 2 0\n2 3 0\n"
MINIBEX = "variables\nx in [0, 4];\nconstraints\nx^2 = 9;\nend\n"
# Intervals do not see that the squares add up to 1, so only tiny boxes are ruled out.
NO_ROOTS = [f"sin({k}*x*y*z)^2 + cos({k}*x*y*z)^2 = 1.000000001" for k in (1, 2, 3)]
on_each_device = pytest.mark.parametrize("options", [CPU, {"backend": "cuda"}], ids=["cpu", "cuda"])


def pigeons(holes: int) -> str:
    """One pigeon more than there are holes, which takes about `holes` factorial nodes to refute."""
    lines = [f"var 1..{holes}: p{pigeon};" for pigeon in range(holes + 1)]
    lines += (f"constraint int_ne(p{a}, p{b});" for a, b in itertools.combinations(range(holes + 1), 2))
    return "\n".join([*lines, "solve satisfy;"])


def random_clauses(variables: int, clauses: int) -> list[list[int]]:
    rng = random.Random(variables)
    return [[rng.choice((v, -v)) for v in rng.sample(range(1, variables + 1), 3)] for _ in range(clauses)]


ENDLESS: dict[str, Callable[..., Any]] = {
    "count": lambda **options: count(random_clauses(400, 1000), **options),
    "solve": lambda **options: solve(text=pigeons(30), **options),
    "roots": lambda **options: roots(NO_ROOTS, "x=1..9 y=1..9 z=1..9", **options),
}


@on_each_device
def test_counts_agree_with_enumeration(options: Options) -> None:
    clauses = random_clauses(12, 20)
    assignments = map(set, itertools.product(*((v, -v) for v in range(1, 13))))
    models = [model for model in assignments if all(model.intersection(clause) for clause in clauses)]
    weights = {1: Fraction(1, 3), -1: Fraction(2, 3), 5: Fraction(1, 4), -5: Fraction(3, 4)}

    plain = count(clauses, variables=14, **options)
    assert (plain.value, plain.kind, plain.complete) == (4 * len(models), "mc", True)
    assert plain.run.backend == options["backend"]
    projected = count(clauses, projection=range(1, 7), **options)
    assert projected.value == len({frozenset(v for v in model if abs(v) < 7) for model in models})
    weighted = count(clauses, variables=12, weights=weights, **options).value
    assert isinstance(weighted, Decimal)
    expected = sum(math.prod(weights.get(v, 1) for v in model) for model in models)
    assert float(weighted) == pytest.approx(expected)
    assert count(clauses, variables=12, weights=weights, exact=True, **options).fraction == expected


def test_counts_keep_their_digits_and_their_exponent() -> None:
    assert count([], variables=20_000, **CPU).value == 2**20_000
    assert count([[]], **CPU).value == 0
    assert count([[1, 2]], projection=[], **CPU).value == 1
    tiny = count([[1], [2]], weights={1: 1e-300, -1: 1, 2: 1e-300, -2: 1}, **CPU).value
    assert tiny is not None and abs(tiny / Decimal("1e-600") - 1) < 1e-10


def test_inputs_are_files_or_text(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("a.cnf.gz").write_bytes(gzip.compress(CNF.encode()))
    Path("a.td").write_text("s td 2 2 3\nb 1 1 2\nb 2 2 3\n1 2\n")
    for name in ["-", "--help"]:
        Path(name).write_text(CNF)
        assert count(name, td="a.td", **CPU).value == 5
    assert count(Path("a.cnf.gz"), **CPU).value == count(text=CNF.encode(), **CPU).value == 5
    assert count(text="\ufeff" + CNF.replace("\n", "\r\n"), **CPU).value == 5
    Path("a.mbx").write_text(MINIBEX)
    for found in [roots("a.mbx", **CPU), roots(text=MINIBEX, **CPU)]:
        assert [box["x"].middle for box in found.unique] == pytest.approx([3])


@on_each_device
def test_solutions_have_the_types_and_shapes_of_the_model(options: Options) -> None:
    model = """
        var -1..1: x :: output_var;
        var bool: negative :: output_var;
        array [1..6] of var int: grid :: output_array([0..1, -1..1]) = [x, 2, 3, 4, 5, x];
        array [1..0] of var int: none :: output_array([1..0]) = [];
        constraint int_lt_reif(x, 0, negative);
        solve satisfy;
    """
    found = solve(text=model, all_solutions=True, **options)
    assert (found.status, found.objective, found.complete) == ("all", None, True)
    wanted = [{"x": x, "negative": x < 0, "grid": [[x, 2, 3], [4, 5, x]], "none": []} for x in (-1, 0, 1)]
    assert sorted(found.solutions, key=lambda solution: solution["x"]) == wanted
    assert isinstance(found.solutions[0]["negative"], bool)
    assert len(solve(text=model, num_solutions=2, **options).solutions) == 2

    best = solve(text=model.replace("satisfy", "maximize x"), **options)
    assert (best.status, best.objective, best.solution) == ("optimal", 1, wanted[2])
    refuted = solve(text=pigeons(5), **options)
    assert (refuted.status, refuted.solution) == ("unsatisfiable", None)


@on_each_device
def test_roots_are_enclosed(options: Options) -> None:
    found = roots(["-x^2 + 2 = 0", "y = x"], {"x": (-2.5, 2.5), "y": ("-pi", "2 * pi")}, **options)
    assert (len(found.unique), found.boundary, found.undecided, found.pending) == (2, [], [], [])
    low, high = max(box["y"] for box in found.unique)
    assert Fraction(low) ** 2 < 2 < Fraction(high) ** 2 and high - low < 2e-12

    swept = roots("x^2 = t", {"x": (1e-5, 9)}, sweep={"t": (1, 5)}, steps=4, **options)
    assert swept.steps == 4
    assert {box.step: box["x"].middle ** 2 for box in swept.unique} == pytest.approx({0: 1, 1: 2, 2: 3, 3: 4})
    assert roots("(x - 1)^2/x", "x=-1..2", **options).kinds == ["pole", "multiple"]


@pytest.mark.parametrize(
    ("work", "kind", "message"),
    [
        (lambda: count("missing.cnf"), FileNotFoundError, "missing.cnf"),
        (lambda: count(text="p cnf 1 1\nx 0\n", **CPU), ValueError, "<text>: line 2"),
        (lambda: count(text="p cnf 2 2\n1 0\n", **CPU), ValueError, "`allow_missing_clauses` counts"),
        (lambda: count([[1, 0, 2]]), ValueError, "numbered from 1"),
        (lambda: count([[1, 3]], variables=2), ValueError, "variable 3"),
        (lambda: count([[1.5]]), TypeError, "integer"),  # type: ignore[list-item]
        (lambda: count([[1]], text=CNF), TypeError, "either"),
        (lambda: count(text=CNF, projection=[1]), TypeError, "go with clauses"),
        (lambda: count([[1]], threads=0), ValueError, "'0' for 'threads'"),
        (lambda: count([[1]], backend="gpu"), ValueError, "auto, cuda, cpu, sim"),  # type: ignore[arg-type]
        (lambda: count([[1]], timeout=1), TypeError, "'timeout'"),  # type: ignore[call-arg]
        (lambda: solve(), TypeError, "either"),
        (lambda: solve(text="var float: x; solve satisfy;", **CPU), ValueError, "line 1"),
        (lambda: solve(text=pigeons(5), memory=1000, backend="cpu"), RuntimeError, "raise `memory`"),
        (lambda: roots("x = 1"), ValueError, "need a box"),
        (lambda: roots("x = unknown", {"x": (0, 1)}, **CPU), ValueError, "unknown"),
    ],
)
def test_an_error_is_an_exception(work: Callable[[], object], kind: type[Exception], message: str) -> None:
    with pytest.raises(kind, match=message):
        work()


def test_without_a_gpu_the_fallback_is_a_warning_at_the_call() -> None:
    with pytest.warns(RuntimeWarning, match="using the CPU, because") as caught:
        runs = [count([[1]]).run, solve(text=pigeons(2)).run, roots("x = 1", "x=0..2").run]
    assert [warning.filename for warning in caught] == [__file__] * 3
    assert all(run.backend == "cpu" and run.fallback for run in runs)
    with pytest.raises(RuntimeError, match="GPU"):
        count([[1]], backend="cuda")


def test_the_default_is_cuda() -> None:
    runs = [count([[1]]).run, solve(text=pigeons(2)).run, roots("x = 1", "x=0..2").run]
    assert all(run.backend == "cuda" and run.fallback is None for run in runs)


def test_warnings_are_not_printed_and_may_be_errors(capfd: pytest.CaptureFixture[str]) -> None:
    with pytest.warns(RuntimeWarning, match="`max_undecided`"):
        assert not roots("x = y; y = x", "x=0..1 y=0..1", max_undecided=5, **CPU).complete
    with warnings.catch_warnings(), pytest.raises(RuntimeWarning, match="clauses"):
        warnings.simplefilter("error")
        count(text="p cnf 2 2\n1 0\n", allow_missing_clauses=True, **CPU)
    assert capfd.readouterr() == ("", "")


@on_each_device
@pytest.mark.parametrize("workload", ENDLESS)
def test_ctrl_c_stops_it(workload: str, options: Options, interrupt: Callable[[Callable[[], object]], None]) -> None:
    interrupt(lambda: ENDLESS[workload](**options))
    assert count([[1, 2]], **options).value == 3


@pytest.mark.parametrize("workload", ENDLESS)
def test_a_time_limit_gives_an_incomplete_result(workload: str) -> None:
    assert not ENDLESS[workload](time_limit=0.1, **CPU).complete


def test_abandoned_planning_ends() -> None:
    def threads() -> int:
        return len(list(Path("/proc/self/task").iterdir()))

    before = threads()
    ENDLESS["count"](time_limit=0.1, threads=64, **CPU)
    # Left alone, planning would go on for 20 s.
    deadline = time.monotonic() + 15
    while threads() > before:
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_threads_call_at_once() -> None:
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda size: count([range(1, size + 1)], backend="cpu", threads=size).value, range(1, 9))
        assert list(found) == [2**size - 1 for size in range(1, 9)]


def test_the_command_resumes_a_function(tmp_path: Path) -> None:
    checkpoint = tmp_path / "saved"
    assert not solve(text=pigeons(7), node_limit=5, checkpoint=checkpoint, threads=1, backend="cpu").complete
    resumed = subprocess.check_output([sys.executable, "-m", "swingletree", "resume", checkpoint, "--json"])
    assert json.loads(resumed)["result"]["status"] == "unsatisfiable"


@pytest.mark.filterwarnings("ignore:using the CPU")
def test_the_readme_is_true() -> None:
    readme = importlib.metadata.metadata(swingletree.__name__).json["description"]
    results = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(str(readme), {}, "README.md", None, 0))
    assert results.attempted > 0 and results.failed == 0
