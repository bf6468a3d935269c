include "swingletree_bin_packing.mzn";

predicate fzn_bin_packing_load(array [int] of var int: load, array [int] of var int: bin, array [int] of int: w) =
  swingletree_pack_all(bin, w, load);
