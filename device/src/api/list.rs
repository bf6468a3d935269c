//! The compile-time list of a graph's procedures, and the static walk that replaces dispatch.

use core::marker::PhantomData;

use super::{Graph, Lists, Procedure};

/// The empty list.
pub struct End;

/// The procedure `Head`, then the list `Tail`.
pub struct Then<Head, Tail>(PhantomData<(Head, Tail)>);

/// Code that is generic over the procedure it is applied to.
pub trait Visitor<G: Graph> {
    fn visit<P: Procedure<Graph = G>>(self)
    where
        G: Lists<P>;
}

/// A list of procedures of the graph `G`.
pub trait List<G: Graph> {
    /// Applies `visitor` to the procedure whose id is `id`, if there is one.
    fn visit(id: u32, visitor: impl Visitor<G>);
}

impl<G: Graph> List<G> for End {
    #[inline(always)]
    fn visit(_: u32, _: impl Visitor<G>) {}
}

impl<G: Lists<Head>, Head: Procedure<Graph = G>, Tail: List<G>> List<G> for Then<Head, Tail> {
    #[inline(always)]
    fn visit(id: u32, visitor: impl Visitor<G>) {
        if id == <G as Lists<Head>>::ID { visitor.visit::<Head>() } else { Tail::visit(id, visitor) }
    }
}
