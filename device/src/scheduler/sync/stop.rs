//! How the news that a launch is ending reaches every worker.

use core::marker::PhantomData;
use core::sync::atomic::Ordering::Relaxed;

use crate::abi::{Control, Shard, cause};
use crate::hardware::Scope::Device;
use crate::hardware::{Atomics, Update};

/// One worker's view of the [`cause`] bits. Any lane may use it.
pub struct StopSignal<'a, A> {
    control: &'a Control,
    shards: &'a [Shard],
    /// Given, and not looked up in `shards`, so that a lane that is failing cannot panic again.
    own_shard: &'a Shard,
    atomics: PhantomData<A>,
}

impl<'a, A: Atomics> StopSignal<'a, A> {
    #[inline(always)]
    pub fn new(control: &'a Control, shards: &'a [Shard], own_shard: &'a Shard) -> Self {
        Self { control, shards, own_shard, atomics: PhantomData }
    }

    /// The causes for which the launch is ending, or zero.
    #[inline(always)]
    pub fn causes(&self) -> u64 {
        A::load(&self.own_shard.signal, Relaxed, Device) & cause::ANY
    }

    /// Ends the launch. The caller's own shard is set first, so it sees the causes at once, even if
    /// another worker raised them earlier and is still going round the shards.
    #[inline(always)]
    pub fn raise(&self, causes: u64) {
        A::update(&self.own_shard.signal, Update::Or(causes), Relaxed, Device);
        if causes & !A::update(&self.control.causes, Update::Or(causes), Relaxed, Device) != 0 {
            for shard in self.shards {
                A::update(&shard.signal, Update::Or(causes), Relaxed, Device);
            }
        }
    }
}
