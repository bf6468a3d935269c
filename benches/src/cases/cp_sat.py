"""Solves a FlatZinc file with OR-Tools CP-SAT, and prints the seconds, the status and the objective.

The arguments are the file, a limit in seconds, and the threads. The `ortools` package reads no FlatZinc,
so this translates what MiniZinc writes with `-G std`. It ignores search annotations, and exits with a
message at a constraint that it does not know. The time is that of the solver alone.
"""

import operator
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ortools.sat.python import cp_model

# An integer, a variable, a list of those, or a domain.
Value = Any

TOKEN = re.compile(r"-?\d+\.\.-?\d+|\{[^}]*\}|-?\w+|[\[\]]")
ANNOTATION = re.compile(r"::\s*\w+(\((?:[^()]|\([^()]*\))*\))?")
UNBOUNDED = f"{1 - 2**31}..{2**31 - 1}"
# Each with its opposite.
RELATIONS: dict[str, tuple[Callable[[Value, Value], Value], Callable[[Value, Value], Value]]] = {
    "eq": (operator.eq, operator.ne),
    "ne": (operator.ne, operator.eq),
    "le": (operator.le, operator.gt),
    "lt": (operator.lt, operator.ge),
}
SYNONYMS = {"bool2int": "int_eq", "bool_not": "int_ne", "bool_xor": "int_ne_reif"}

model = cp_model.CpModel()
names: dict[str, Value] = {"false": 0, "true": 1}


def domain(text: str) -> Value:
    numbers = [int(number) for number in re.findall(r"-?\d+", text)]
    return cp_model.Domain.from_values(numbers) if "{" in text else cp_model.Domain(*numbers)


def values(text: str) -> list[Value]:
    lists: list[list[Value]] = [[]]
    for token in TOKEN.findall(text):
        if token == "[":
            lists.append([])
        elif token == "]":
            lists[-2].append(lists[-1])
            lists.pop()
        elif "{" in token or ".." in token:
            lists[-1].append(domain(token))
        else:
            lists[-1].append(names[token] if token in names else int(token))
    return lists[0]


def opposite(literal: Value) -> Value:
    return not literal if isinstance(literal, int) else ~literal


def link(flag: Value, holds: Value, fails: Value) -> None:
    holds.only_enforce_if(bool(flag) if isinstance(flag, int) else flag)
    fails.only_enforce_if(opposite(flag))


def any_of(literals: list[Value], flag: Value) -> None:
    link(flag, model.add_bool_or(literals), model.add_bool_and([opposite(literal) for literal in literals]))


def compare(relation: str, left: Value, right: Value, flag: Value | None = None) -> None:
    holds, fails = RELATIONS[relation]
    if flag is None:
        model.add(holds(left, right))
    else:
        link(flag, model.add(holds(left, right)), model.add(fails(left, right)))


def post(name: str, arguments: list[Value]) -> None:
    match SYNONYMS.get(name, name).removesuffix("_reif").split("_"), arguments:
        case ["int" | "bool", relation], _ if relation in RELATIONS:
            compare(relation, *arguments)
        case ["int" | "bool", "lin", relation], [weights, items, *rest]:
            compare(relation, cp_model.LinearExpr.weighted_sum(items, weights), *rest)
        case ["bool", "clause"], [positive, negative, *flag]:
            any_of(positive + [opposite(literal) for literal in negative], flag[0] if flag else 1)
        case ["array", "bool", "or"], [literals, flag]:
            any_of(literals, flag)
        case ["array", "bool", "and"], [literals, flag]:
            any_of([opposite(literal) for literal in literals], opposite(flag))
        case ["array", "bool", "xor"], [literals]:
            model.add_bool_xor(literals)
        case ["array", *_, "element"], [index, items, result]:
            model.add_element(index - 1, items, result)
        case ["set", "in"], [item, inside, *flag]:
            within = model.add_linear_expression_in_domain
            link(flag[0] if flag else 1, within(item, inside), within(item, inside.complement()))
        case ["int", "abs"], [item, result]:
            model.add_abs_equality(result, item)
        case ["int", "min"], [*items, result]:
            model.add_min_equality(result, items)
        case ["int", "max"], [*items, result]:
            model.add_max_equality(result, items)
        case ["int", "times"], [*items, result]:
            model.add_multiplication_equality(result, items)
        case _:
            sys.exit(f"note: the translator for CP-SAT does not know `{name}`")


def declare(item: str) -> None:
    kind, _, rest = ANNOTATION.sub("", item).partition(":")
    name, _, value = (part.strip() for part in rest.partition("="))
    if kind.startswith("var"):
        kind = kind.removeprefix("var").strip()
        names[name] = model.new_int_var_from_domain(domain({"bool": "0..1", "int": UNBOUNDED}.get(kind, kind)), name)
        if value:
            model.add(names[name] == values(value)[0])
    else:
        names[name] = values(value)[0]


def main(path: str, seconds: str, threads: str) -> None:
    text = re.sub("%.*", "", Path(path).read_text(encoding="utf-8-sig"))
    for item in map(str.strip, text.split(";")):
        if call := re.match(r"constraint\s+(\w+)\s*\(([^)]*)\)", item):
            post(call[1], values(call[2]))
        elif goal := re.fullmatch(r"solve\b.*\b(minimize|maximize)\s+(\S+)", item, re.DOTALL):
            getattr(model, goal[1])(values(goal[2])[0])
        elif item and not re.match(r"(solve|predicate)\b", item):
            declare(item)

    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = float(seconds)
    solver.parameters.num_workers = int(threads)
    status = solver.solve(model)
    if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        if model.has_objective():
            answer = f"{'optimal' if status == cp_model.OPTIMAL else 'satisfied'} {round(solver.objective_value)}"
        else:
            answer = "satisfied"
    elif status == cp_model.MODEL_INVALID:
        sys.exit(f"note: CP-SAT refuses the model: {model.validate()}")
    else:
        answer = "unsatisfiable" if status == cp_model.INFEASIBLE else "unknown"
    print(solver.wall_time, answer)


main(*sys.argv[1:])
