"""Counts the formula on standard input with Ganak, and prints the seconds and the count.

The input is in the 2024 competition's format, with one clause on a line. The argument is a limit in
seconds, after which the alarm ends the process.
"""

import signal
import sys
import time

import pyganak

if hasattr(sys, "set_int_max_str_digits"):
    sys.set_int_max_str_digits(0)

lines = [line.split() for line in sys.stdin]
counter = pyganak.WeightedCounter() if "w" in lines[0][2] else pyganak.Counter()
counter.new_vars(int(lines[1][2]))
multiplier: float = 1
for words in lines[2:]:
    if words[:3] == ["c", "p", "show"]:
        counter.set_sampling_set([int(word) for word in words[3:-1]])
    elif words[:3] == ["c", "p", "weight"]:
        counter.set_lit_weight(int(words[3]), float(words[4]))
    elif words[:2] == ["c", "MUST"]:
        multiplier = float(words[4]) if "w" in lines[0][2] else int(words[4])
    else:
        counter.add_clause([int(word) for word in words[:-1]])

signal.alarm(int(sys.argv[1]))
started = time.perf_counter()
count = counter.count()
print(time.perf_counter() - started, count * multiplier)
