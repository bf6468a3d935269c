% The arrays count from `f_first` and `g_first`, since FlatZinc's count from 1.
predicate swingletree_inverse(array [int] of var int: f, array [int] of var int: g, int: f_first, int: g_first);

predicate fzn_inverse(array [int] of var int: f, array [int] of var int: invf) =
  if length(f) != length(invf) then
    false
  elseif length(f) > 0 then
    forall (j in f) (j in index_set(invf)) /\
    forall (i in invf) (i in index_set(f)) /\
    swingletree_inverse(f, invf, min(index_set(f)), min(index_set(invf)))
  else
    true
  endif;
