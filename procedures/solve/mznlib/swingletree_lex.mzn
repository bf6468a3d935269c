% `rest[i]` says that the order holds from position `i` on: `x[i]` is below `y[i]`, or at most equal if it holds after
% that. So each position takes one Boolean and one sum, and the arrays determine the Booleans.
predicate swingletree_lex(array [int] of var int: x, array [int] of var int: y, bool: if_equal) =
  let {
    array [int] of var int: a = array1d(x);
    array [int] of var int: b = array1d(y);
    int: n = min(length(a), length(b));
    array [1..n + 1] of var bool: rest;
  } in
    rest[1] /\
    rest[n + 1] = (length(a) < length(b) + if_equal) /\
    forall (i in 1..n) (rest[i] <-> a[i] < b[i] + rest[i + 1]);
