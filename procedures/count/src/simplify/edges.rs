//! How far the rules may change the primal graph, which links the variables that share a clause.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Edges {
    /// None is added, so that the user's decomposition stays valid.
    Kept,
    /// They are deleted or contracted, which cannot raise the treewidth. Only the rule for parities does more.
    #[default]
    Contracted,
    /// Any may be added. A formula that is far too wide for tables gains more from fewer variables, and
    /// from clauses that propagate.
    Any,
}
