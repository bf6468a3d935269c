include "swingletree_bin_packing.mzn";

predicate fzn_bin_packing(int: c, array [int] of var int: bin, array [int] of int: w) =
  if length(bin) > 0 then
    let {
      array [lb_array(bin)..ub_array(bin)] of var 0..c: load;
    } in swingletree_pack_all(bin, w, load)
  endif;
