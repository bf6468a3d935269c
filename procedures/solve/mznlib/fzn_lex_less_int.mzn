include "swingletree_lex.mzn";

predicate fzn_lex_less_int(array [int] of var int: x, array [int] of var int: y) = swingletree_lex(x, y, false);
