% Native, so without the standard chain of products.
predicate int_pow_fixed(var int: x, int: y, var int: z);
