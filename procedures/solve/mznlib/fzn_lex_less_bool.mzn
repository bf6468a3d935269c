include "swingletree_lex.mzn";

predicate fzn_lex_less_bool(array [int] of var bool: x, array [int] of var bool: y) = swingletree_lex(x, y, false);
