% The nodes count from `first`, since FlatZinc's arrays count from 1.
predicate swingletree_subcircuit(array [int] of var int: x, int: first);

predicate fzn_subcircuit(array [int] of var int: x) =
  if length(x) > 0 then
    forall (next in x) (next in index_set(x)) /\ swingletree_subcircuit(x, min(index_set(x)))
  endif;
