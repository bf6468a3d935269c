include "swingletree_bin_packing.mzn";

predicate fzn_global_cardinality_low_up(
  array [int] of var int: x,
  array [int] of int: cover,
  array [int] of int: lbound,
  array [int] of int: ubound
) =
  let {
    array [int] of var int: found = array1d(index_set(cover), swingletree_counts(x, cover));
  } in forall (i in index_set(cover)) (found[i] in lbound[i]..ubound[i]);
