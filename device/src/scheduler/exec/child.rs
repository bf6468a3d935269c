//! A task between its spawn and its slot.

use crate::abi::Span;
use crate::api::{Graph, Lists, Procedure, ProcedureInfo};
use crate::scheduler::mem::Words;

/// A task of `Q`, or a range of them with the reply that it owes.
pub struct Child<Q: Procedure> {
    payload: Q::Payload,
    span: Span,
    reply: u32,
}

impl<Q: Procedure<Graph: Lists<Q>>> Child<Q> {
    pub const ID: u32 = <Q::Graph as Lists<Q>>::ID;
    pub const INFO: &'static ProcedureInfo = &Q::Graph::INFO.procedures[Self::ID as usize];

    #[inline(always)]
    pub fn single(payload: Q::Payload) -> Self {
        Self::range(payload, Span { start: 0, end: 0 }, 0)
    }

    #[inline(always)]
    pub fn range(payload: Q::Payload, span: Span, reply: u32) -> Self {
        Self { payload, span, reply }
    }

    #[inline(always)]
    pub fn payload(&self) -> Q::Payload {
        self.payload
    }

    /// Its indices, if it is a range.
    #[inline(always)]
    pub fn span(&self) -> Option<Span> {
        Self::INFO.is_range().then_some(self.span)
    }

    /// Its priority, if it has one, when it is spawned after `phase` phases.
    #[inline(always)]
    pub fn key(&self, env: &<Q::Graph as Graph>::Env, phase: impl FnOnce() -> u64) -> u32 {
        if !Self::INFO.has_priority() {
            return 0;
        }
        Q::priority(&self.payload, env, Q::Graph::INFO.next_phase_of(Self::ID, phase()))
    }

    #[inline(always)]
    pub fn write(&self, slot: Words, key: u32) {
        let info = Self::INFO;
        slot.write_payload::<Q>(self.payload);
        if info.is_range() {
            slot.at(info.span_word).write(self.span);
            slot.set(info.span_word + Span::WORDS, self.reply);
        }
        if info.has_priority() {
            slot.set(info.key_word, key);
        }
    }
}
