% The solver has no set variables, so they become Booleans.
include "nosets.mzn";

% The solver reads the `_imp` builtins too, but they are not declared here: a half-reified flag costs it
% as much as a reified one, and is left for the search to fix.
