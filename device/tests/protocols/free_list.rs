//! A free list whose links lie in the blocks' own data.

use std::rc::Rc;
use std::sync::atomic::AtomicU64;

use loom::cell::Cell as Checked;
use swingletree_device::abi::FreeListHeads;
use swingletree_device::scheduler::protocols::FreeList;

use crate::atomics::{Loom, in_threads};

struct Heap {
    heads: FreeListHeads,
    links: [AtomicU64; 2],
    /// The same bytes as the links, as a block's owner writes them.
    data: [Checked<u32>; 2],
}

impl Heap {
    fn list<'a>(&'a self) -> FreeList<'a, Loom, impl Fn(u32) -> Option<&'a AtomicU64>, true> {
        FreeList::new(&self.heads, 1, 0, |block| {
            self.data[block as usize - 1].get();
            Some(&self.links[block as usize - 1])
        })
    }
}

#[test]
fn no_link_is_read_once_its_block_has_a_new_owner() {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(2);
    model.check(|| {
        let heads = [const { AtomicU64::new(0) }; _];
        let heap = Rc::new(Heap { heads, links: Default::default(), data: Default::default() });
        Loom::begin(heap.links.iter().chain(&heap.heads[..1]));
        [1, 2].into_iter().for_each(|block| heap.list().push(block));
        let shared = Rc::clone(&heap);
        in_threads(2, move |_| {
            let block = shared.list().pop(true).expect("there is a block for each thread");
            shared.data[block as usize - 1].set(7);
            shared.list().push(block);
        });
        let mut left = [(); 3].map(|()| heap.list().pop(true));
        left.sort();
        assert_eq!(left, [None, Some(1), Some(2)]);
    });
}
