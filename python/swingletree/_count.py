"""Exact model counting."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Literal

from ._call import Options, Path, Run, call, existing, source

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class CountResult:
    """What `count` found. What a time limit left unknown is None.

    value: an exact int, or for weights a Decimal that is good to 1e-10 and cannot underflow.
    fraction: a weighted count's exact value, if `exact` asked for it or weights cancel.
    kind: "mc", with a "p" if it is projected and a "w" if it is weighted.
    width: that of the widest tree decomposition that was evaluated.
    """

    value: int | Decimal | None
    kind: Literal["mc", "wmc", "pmc", "pwmc"] | None
    width: int | None
    complete: bool
    run: Run = field(repr=False, compare=False)
    fraction: Fraction | None = None


def count(
    formula: Path | Iterable[Iterable[int]] | None = None,
    *,
    text: str | bytes | None = None,
    variables: int | None = None,
    weights: Mapping[int, float | Decimal | Fraction] | None = None,
    projection: Iterable[int] | None = None,
    td: Path | None = None,
    allow_missing_clauses: bool = False,
    exact: bool = False,
    **options: Unpack[Options],
) -> CountResult:
    """Counts the models of a formula in conjunctive normal form.

    formula: a DIMACS file, which may be compressed; or clauses such as [[1, -2], [2, 3]], where -2 is "not 2".
    text: the contents of such a file, in place of `formula`.
    variables: with clauses, how many there are; by default the largest that is named.
    weights: with clauses, those of literals. One whose opposite has weight w has 1 - w; any other has 1.
    projection: with clauses, count only the assignments of these variables that extend to a model.
    td: a file with a tree decomposition to follow, in PACE's format.
    allow_missing_clauses: count a file that has fewer clauses than its header declares.
    exact: give a weighted count as a fraction too, which takes longer.
    options: see `Options`.
    """
    if formula is None or isinstance(formula, str | bytes | os.PathLike):
        if any(given is not None for given in (variables, weights, projection)):
            raise TypeError("`variables`, `weights` and `projection` go with clauses; a DIMACS file states its own")
        argument = source("count", formula, text)
    elif text is None:
        argument = _dimacs(formula, variables, weights, projection)
    else:
        raise TypeError("count() takes either its first argument or `text`")
    td = None if td is None else existing(td)
    report = call("count", argument, options, td=td, allow_missing_clauses=allow_missing_clauses, exact=exact)
    result = report.result or {}
    value: int | Decimal | None = None
    if report.complete:
        value = Decimal(result["count"]) if "w" in result["kind"] else _integer(result["count"])
    fraction = None
    if "fraction" in result:
        numerator, denominator = map(_integer, result["fraction"].split("/"))
        fraction = Fraction(numerator, denominator)
    return CountResult(value, result.get("kind"), result.get("width"), report.complete, report.run, fraction)


def _integer(digits: str) -> int:
    # `int` alone refuses a string of more than 4300 digits.
    return int(Decimal(digits))


def _literals(items: Iterable[int]) -> list[int]:
    literals = [operator.index(item) for item in items]
    if 0 in literals:
        raise ValueError(f"variables are numbered from 1, but {literals} has a 0")
    return literals


def _dimacs(
    formula: Iterable[Iterable[int]],
    variables: int | None,
    weights: Mapping[int, float | Decimal | Fraction] | None,
    projection: Iterable[int] | None,
) -> bytes:
    clauses = [_literals(clause) for clause in formula]
    weighted, shown = _literals(weights or ()), _literals(() if projection is None else projection)
    largest = max((abs(literal) for literals in (*clauses, weighted, shown) for literal in literals), default=0)
    if variables is not None and operator.index(variables) < largest:
        raise ValueError(f"variable {largest} is named, but `variables` is {variables}")
    kind = ("" if projection is None else "p") + ("" if weights is None else "w") + "mc"
    lines = [f"p cnf {variables or largest} {len(clauses)}", f"c t {kind}"]
    lines += (f"c p weight {literal} {weight} 0" for literal, weight in (weights or {}).items())
    if projection is not None:
        lines.append(" ".join(map(str, ["c p show", *shown, 0])))
    lines += (" ".join(map(str, [*clause, 0])) for clause in clauses)
    return "\n".join([*lines, ""]).encode()
