include "swingletree_bin_packing.mzn";

predicate fzn_global_cardinality(array [int] of var int: x, array [int] of int: cover, array [int] of var int: counts) =
  let {
    array [int] of var int: found = array1d(index_set(cover), swingletree_counts(x, cover));
  } in forall (i in index_set(cover)) (counts[i] = found[i]) /\ sum(counts) <= length(x);
