//! Work that is on no device, and how it is shared out.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use swingletree_device::abi::Span;
use swingletree_device::api::{GraphInfo, ProcedureInfo};

use super::backlog::{put, slot_bytes};
use super::summary::field;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cargo {
    pub slots: Vec<Slots>,
    pub parcels: Vec<Parcel>,
    /// The numbers of some of the job's parts.
    pub parts: Vec<u32>,
}

/// Tasks of one procedure, oldest first. They are counted, since a slot may have no bytes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Slots {
    pub procedure: u32,
    pub count: usize,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

/// A task with the heap blocks that it owns.
#[derive(Clone, Serialize, Deserialize)]
pub struct Parcel {
    pub procedure: u32,
    #[serde(with = "serde_bytes")]
    pub slot: Vec<u8>,
    pub blocks: Vec<ByteBuf>,
}

fn span(info: &ProcedureInfo, slot: &[u8]) -> Span {
    field(slot, 4 * info.span_word as usize)
}

/// Whether a join waits for a range, which must then stay beside its frame.
fn is_awaited(info: &ProcedureInfo, slot: &[u8]) -> bool {
    info.is_range() && field::<u32>(slot, 4 * (info.span_word + Span::WORDS) as usize) != 0
}

impl Slots {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[u8]> + ExactSizeIterator {
        let size = self.bytes.len() / self.count.max(1);
        (0..self.count).map(move |index| &self.bytes[index * size..][..size])
    }

    /// Whether a graph's scheduler could have left them.
    pub fn suit(&self, graph_info: &GraphInfo) -> bool {
        graph_info.procedures.get(self.procedure as usize).is_some_and(|info| {
            let is_sound = |slot| span(info, slot).start < span(info, slot).end;
            self.count < 1 << 48
                && self.count * slot_bytes(info) == self.bytes.len()
                && (!info.is_range() || self.iter().all(is_sound))
        })
    }
}

impl Cargo {
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty() && self.parcels.is_empty() && self.parts.is_empty()
    }

    pub fn append(&mut self, mut other: Self) {
        self.slots.append(&mut other.slots);
        self.parcels.append(&mut other.parcels);
        self.parts.append(&mut other.parts);
    }

    fn push(&mut self, procedure: u32, slot: &[u8]) {
        match self.slots.last_mut().filter(|slots| slots.procedure == procedure) {
            Some(slots) => {
                slots.bytes.extend_from_slice(slot);
                slots.count += 1;
            }
            None => self.slots.push(Slots { procedure, count: 1, bytes: slot.to_vec() }),
        }
    }

    /// A hand for each of `weights`, with about that share of tasks of every age. The first hand is the
    /// dealer's. Unless that `has_more` elsewhere, it gets at least one.
    pub fn deal(self, graph_info: &GraphInfo, weights: &[u32], has_more: bool) -> Vec<Self> {
        let mut dealer = Dealer::new(weights, has_more);
        let mut hands = vec![Self::default(); weights.len()];
        for slots in &self.slots {
            let info = &graph_info.procedures[slots.procedure as usize];
            if info.is_range() {
                deal_ranges(info, slots, &mut dealer, &mut hands);
            } else {
                slots
                    .iter()
                    .zip(dealer.turns(slots.count))
                    .for_each(|(slot, hand)| hands[hand].push(slots.procedure, slot));
            }
        }
        for (hand, parcel) in dealer.turns(self.parcels.len()).into_iter().zip(self.parcels) {
            hands[hand].parcels.push(parcel);
        }
        for (hand, part) in dealer.turns(self.parts.len()).into_iter().zip(self.parts) {
            hands[hand].parts.push(part);
        }
        hands
    }
}

/// A range that is a good part of all the indices is cut, and the others go whole.
fn deal_ranges(info: &ProcedureInfo, slots: &Slots, dealer: &mut Dealer, hands: &mut [Cargo]) {
    let len = |slot| u128::from(span(info, slot).end - span(info, slot).start);
    let large = (slots.iter().map(len).sum::<u128>() / (4 * hands.len() as u128)).max(2);
    for (slot, hand) in slots.iter().zip(dealer.turns(slots.count)) {
        if is_awaited(info, slot) {
            hands[0].push(slots.procedure, slot);
        } else if len(slot) < large {
            hands[hand].push(slots.procedure, slot);
        } else {
            let (mut piece, first, mut start) =
                (slot.to_vec(), span(info, slot).start, span(info, slot).start);
            for (hand, bound) in hands.iter_mut().zip(&dealer.bounds) {
                let end = first + (len(slot) * u128::from(*bound)).div_ceil(dealer.total().into()) as u64;
                if end > start {
                    put(&mut piece, 4 * info.span_word as usize, Span { start, end });
                    hand.push(slots.procedure, &piece);
                }
                start = end;
            }
        }
    }
}

/// Says whose turn it is. Multiples of the golden ratio spread any run of turns evenly.
struct Dealer {
    /// The sums of the weights up to each hand.
    bounds: Vec<u64>,
    turn: u64,
}

impl Dealer {
    fn new(weights: &[u32], skip_own: bool) -> Self {
        let add = |sum: &mut u64, weight: &u32| {
            *sum += u64::from(*weight);
            Some(*sum)
        };
        Self { bounds: weights.iter().scan(0, add).collect(), turn: skip_own.into() }
    }

    fn total(&self) -> u64 {
        self.bounds.last().copied().unwrap_or(0)
    }

    /// The hands for `count` tasks. The newest goes first, so the dealer keeps what it was working on.
    fn turns(&mut self, count: usize) -> Vec<usize> {
        let first = self.turn;
        self.turn += count as u64;
        let hand = |turn: u64| {
            let point =
                (u128::from(turn.wrapping_mul(0x9e37_79b9_7f4a_7c15)) * u128::from(self.total())) >> 64;
            self.bounds.partition_point(|bound| u128::from(*bound) <= point)
        };
        (first..self.turn).rev().map(hand).collect()
    }
}
