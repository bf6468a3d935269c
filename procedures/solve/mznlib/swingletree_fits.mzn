% The propagators of the globals work in 32 bits. This test leaves room to add a few values.
test swingletree_fits(array [int] of var int: x) =
  forall (item in x) (if has_bounds(item) then abs(lb(item)) <= 500000000 /\ abs(ub(item)) <= 500000000 else false endif);
