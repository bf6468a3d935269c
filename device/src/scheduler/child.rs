//! A task between its spawn and its slot.

use core::cell::Cell;

use bytemuck::Pod;

use super::words::Words;
use crate::layout::{Shape, Span};
use crate::{Graph, Lists, Procedure};

/// Like an `Option`, but never undefined, which would cost registers and moves.
pub struct Held<T> {
    pub child: Cell<T>,
    pub is_full: Cell<bool>,
}

impl<T: Pod> Held<T> {
    #[inline(always)]
    pub fn empty() -> Self {
        Self { child: Cell::new(T::zeroed()), is_full: Cell::new(false) }
    }

    /// False if it is already full.
    #[inline(always)]
    pub fn put(&self, child: T) -> bool {
        let was_empty = !self.is_full.replace(true);
        if was_empty {
            self.child.set(child);
        }
        was_empty
    }
}

/// A light task's children of its own procedure. The first two stay in registers.
pub struct Outbox<T> {
    pub first: Held<T>,
    pub second: Held<T>,
    /// Whether there were more. The stack's counter counts just those, and they go `above` that count.
    pub more: Cell<bool>,
    pub above: u32,
}

/// What a slot holds.
pub struct Child<Q: Procedure> {
    pub payload: Q::Payload,
    pub span: Span,
    pub reply: u32,
}

impl<Q: Procedure> Child<Q>
where
    Q::Graph: Lists<Q>,
{
    pub const ID: u32 = <Q::Graph as Lists<Q>>::ID;
    pub const SHAPE: &'static Shape = &Q::Graph::OUTLINE.shapes[Self::ID as usize];

    #[inline(always)]
    pub fn single(payload: Q::Payload) -> Self {
        Self { payload, span: Span { start: 0, end: 0 }, reply: 0 }
    }

    /// Its priority, if it has one, when it is spawned after `phase` phases.
    #[inline(always)]
    pub fn key(&self, env: &<Q::Graph as Graph>::Env, phase: impl FnOnce() -> u64) -> u32 {
        if !Self::SHAPE.has_priority() {
            return 0;
        }
        Q::priority(&self.payload, env, Q::Graph::OUTLINE.next_phase_of(Self::ID, phase()))
    }

    #[inline(always)]
    pub fn write(&self, slot: Words, key: u32) {
        let shape = Self::SHAPE;
        slot.write_payload::<Q>(self.payload);
        if shape.is_range() {
            slot.at(shape.span_word).write(self.span);
            slot.set(shape.span_word + Shape::REPLY_AFTER_SPAN, self.reply);
        }
        if shape.has_priority() {
            slot.set(shape.key_word, key);
        }
    }
}
