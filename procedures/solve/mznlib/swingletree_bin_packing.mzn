include "swingletree_fits.mzn";

% Each load is the weight of the items in its bin. The bins count from `first`, and an item may be in none.
predicate swingletree_bin_packing(
  array [int] of var int: bin,
  array [int] of int: weight,
  array [int] of var int: load,
  int: first
);

% The same for the bins that index `load`, with every item in one of them.
predicate swingletree_pack_all(array [int] of var int: bin, array [int] of int: weight, array [int] of var int: load) =
  forall (item in bin) (item in index_set(load)) /\
  if length(load) > 0 /\ swingletree_fits([sum(weight)]) then
    sum(load) = sum(weight) /\ swingletree_bin_packing(bin, weight, load, min(index_set(load)))
  else
    forall (b in index_set(load)) (load[b] = sum (i in index_set(bin)) (weight[i] * (bin[i] = b)))
  endif;

% How often each value of `cover` occurs in `x`. The propagator counts a whole range, so values far apart get sums.
function array [int] of var int: swingletree_counts(array [int] of var int: x, array [int] of int: cover) :: promise_total =
  if length(cover) < 2 \/ length(x) = 0 then
    [sum (item in x) (item = value) | value in cover]
  elseif max(cover) - min(cover) >= 4 * length(cover) \/ not swingletree_fits(x ++ cover) then
    [sum (item in x) (item = value) | value in cover]
  else
    let {
      set of int: Values = min(cover)..max(cover);
      array [Values] of var 0..length(x): counts;
      constraint swingletree_bin_packing(x, [1 | item in x], counts, min(cover));
      constraint
        if forall (item in x) (has_bounds(item) /\ dom(item) subset Values) then
          sum(counts) = length(x)
        else
          sum(counts) <= length(x)
        endif;
    } in [counts[value] | value in cover]
  endif;
