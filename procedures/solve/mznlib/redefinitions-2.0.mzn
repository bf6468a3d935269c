% Native, so without the standard decompositions.
predicate bool_clause_reif(array [int] of var bool: as, array [int] of var bool: bs, var bool: b);
predicate array_int_maximum(var int: m, array [int] of var int: x);
predicate array_int_minimum(var int: m, array [int] of var int: x);
