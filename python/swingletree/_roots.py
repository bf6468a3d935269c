"""Verified roots of systems of equations."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from ._call import Options, Path, Run, call, source

if TYPE_CHECKING:
    from typing_extensions import Unpack

Ranges: TypeAlias = str | Mapping[str, tuple[float | str, float | str]]


class Interval(NamedTuple):
    """The numbers from `low` to `high`, both included."""

    low: float
    high: float

    @property
    def middle(self) -> float:
        return self.low / 2 + self.high / 2


class Box(dict[str, Interval]):
    """An interval for each variable, by name. `step` is that of the sweep, from 0."""

    def __init__(self, sides: Iterable[tuple[str, Interval]] = (), step: int = 0) -> None:
        super().__init__(sides)
        self.step = step


@dataclass(frozen=True)
class RootsResult:
    """What `roots` found. Every root lies in one of these boxes.

    unique: each holds exactly one root.
    boundary: each holds exactly one root, which may lie just outside the box, or just miss an inequality.
    undecided: each may hold any number, as at a multiple root or a pole.
    pending: not searched, because of a limit.
    kinds: a guess at each undecided box, in their order: "multiple", "pole", "edge", "flat", "cancellation",
        "overflow", "unbounded", "curve", "overdetermined" or "unknown".
    steps: how many steps of a sweep these cover. A limit leaves the later ones out.
    """

    unique: list[Box]
    boundary: list[Box]
    undecided: list[Box]
    pending: list[Box]
    kinds: list[str]
    steps: int
    complete: bool
    run: Run = field(repr=False, compare=False)


def roots(
    equations: Path | Iterable[str] | None = None,
    box: Ranges | None = None,
    *,
    text: str | bytes | None = None,
    tolerance: float | None = None,
    sweep: Ranges | None = None,
    steps: int | None = None,
    plot: Path | None = None,
    max_roots: int | None = None,
    max_undecided: int | None = None,
    **options: Unpack[Options],
) -> RootsResult:
    """Finds every root of a system of equations in a box, with proof.

    equations: with `box`, such as "x^2 + y^2 = 1; y = x; x > 0", or a list of them. Without it, a Minibex file.
    box: each variable's range, as in {"x": (0, 1), "y": ("-pi", "pi")} or "x=0..1 y=-pi..pi".
    text: the contents of a Minibex file, in place of both.
    tolerance: the width to narrow roots to, relative to the larger of 1 and their size; by default 1e-12.
    sweep: a parameter's range, as in {"t": (0, 1)}. Step k solves for t = k / steps.
    steps: how many values the parameter takes; by default 100.
    plot: an SVG file in which to draw one or two variables, or a sweep of one.
    max_roots, max_undecided: stop after about so many boxes.
    options: see `Options`.
    """
    report = call(
        "roots",
        _argument(equations, box, text),
        options,
        box=_ranges(box),
        tolerance=tolerance,
        sweep=_ranges(sweep),
        steps=steps,
        plot=plot,
        max_roots=max_roots,
        max_undecided=max_undecided,
    )
    if (result := report.result) is None:
        raise TimeoutError("the time limit came before the end of the input")

    def boxes(name: str) -> list[Box]:
        numbers = result["steps"][name] if "steps" in result else [0] * len(result[name])
        return [
            Box(zip(result["variables"], map(Interval._make, sides), strict=True), step)
            for sides, step in zip(result[name], numbers, strict=True)
        ]

    found = boxes("unique"), boxes("boundary"), boxes("undecided"), boxes("pending")
    return RootsResult(*found, result["kinds"], int(result.get("reported_steps", 1)), report.complete, report.run)


def _argument(equations: Path | Iterable[str] | None, box: Ranges | None, text: str | bytes | None) -> str | bytes:
    if box is not None:
        if equations is None or isinstance(equations, os.PathLike) or text is not None:
            raise TypeError("`box` goes with equations; a Minibex file states its own")
        return equations if isinstance(equations, str) else "; ".join(equations)
    if equations is None or isinstance(equations, os.PathLike):
        return source("roots", equations, text)
    if isinstance(equations, str) and os.path.exists(equations):
        return source("roots", equations, text)
    raise ValueError(f'there is no file {equations!r}; equations need a box, such as box={{"x": (0, 1)}}')


def _ranges(ranges: Ranges | None) -> str | None:
    if ranges is None or isinstance(ranges, str):
        return ranges
    # A float prints as the shortest decimal that rounds to it. The search encloses that, and so the float too.
    return " ".join(f"{name}={low}..{high}".replace(" ", "") for name, (low, high) in ranges.items())
