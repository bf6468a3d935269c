include "fzn_cumulative.mzn";
include "swingletree_fits.mzn";

% Beside the pairs, the rectangles that cross any one line must fit along it.
predicate fzn_diffn(
  array [int] of var int: x,
  array [int] of var int: y,
  array [int] of var int: dx,
  array [int] of var int: dy
) =
  forall (i, j in index_set(x) where i < j) (
    x[i] + dx[i] <= x[j] \/ x[j] + dx[j] <= x[i] \/ y[i] + dy[i] <= y[j] \/ y[j] + dy[j] <= y[i]
  ) /\
  if length(x) > 2 /\ swingletree_fits(x ++ y ++ dx ++ dy) then
    if lb_array(dx ++ dy) >= 0 then
      fzn_cumulative(x, dx, dy, max (i in index_set(y)) (y[i] + dy[i]) - min(y)) /\
      fzn_cumulative(y, dy, dx, max (i in index_set(x)) (x[i] + dx[i]) - min(x))
    endif
  endif;
