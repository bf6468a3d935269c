% The rows of the states follow each other in `transitions`, since FlatZinc's arrays have one dimension.
predicate swingletree_regular(
  array [int] of var int: x,
  int: symbols,
  array [int] of int: transitions,
  int: start,
  array [int] of int: accepting
);

predicate fzn_regular(array [int] of var int: x, int: Q, int: S, array [int, int] of int: d, int: q0, set of int: F) =
  forall (symbol in x) (symbol in 1..S) /\ swingletree_regular(x, S, array1d(d), q0, [state | state in F]);
