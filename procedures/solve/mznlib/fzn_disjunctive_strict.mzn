include "swingletree_fits.mzn";

% Every duration is positive.
predicate swingletree_disjunctive(array [int] of var int: s, array [int] of var int: d);

predicate fzn_disjunctive_strict(array [int] of var int: s, array [int] of var int: d) =
  if swingletree_fits(s ++ d) /\ forall (duration in d) (if has_bounds(duration) then lb(duration) > 0 else false endif) then
    swingletree_disjunctive(s, d)
  else
    forall (duration in d) (duration >= 0) /\
    forall (i, j in index_set(s) where i < j) (s[i] + d[i] <= s[j] \/ s[j] + d[j] <= s[i])
  endif;
