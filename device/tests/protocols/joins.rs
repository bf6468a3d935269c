//! The counter of a join: exactly one reply completes it, and that sees what all the others wrote.

use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};

use loom::cell::Cell as Checked;
use swingletree_device::hardware::Atomics;
use swingletree_device::scheduler::protocols::JoinCounter;

use crate::atomics::{Loom, in_threads};

const CONTINUATION: u32 = 5;

#[derive(Default)]
struct Frame {
    counter: AtomicU32,
    fields: [Checked<u32>; 3],
}

impl Frame {
    fn awaiting(replies: u32) -> Rc<Self> {
        let frame = Rc::new(Self::default());
        Loom::begin([&frame.counter]);
        Loom::add_u32(&frame.counter, JoinCounter::<Loom>::initial(CONTINUATION, replies), Ordering::Relaxed);
        frame
    }

    /// If this is the last reply, returns the continuation and its payload, and reuses the frame.
    fn reply(&self, field: u32) -> Option<(u32, [u32; 3])> {
        self.fields[field as usize].set(field + 1);
        let continuation = JoinCounter::<Loom>::new(&self.counter).count_down()?;
        Some((continuation, self.fields.each_ref().map(Checked::take)))
    }
}

#[track_caller]
fn assert_completed_once(replies: impl IntoIterator<Item = Option<(u32, [u32; 3])>>) {
    assert_eq!(Vec::from_iter(replies.into_iter().flatten()), [(CONTINUATION, [1, 2, 3])]);
}

#[test]
fn the_last_reply_sees_all_the_others() {
    loom::model(|| {
        let frame = Frame::awaiting(3);
        assert_completed_once(in_threads(3, move |thread| frame.reply(thread)));
    });
}

#[test]
fn a_reply_is_shared_while_another_is_answered() {
    loom::model(|| {
        let frame = Frame::awaiting(2);
        let replies = in_threads(2, move |thread| {
            if thread == 0 {
                return vec![frame.reply(0)];
            }
            JoinCounter::<Loom>::new(&frame.counter).await_more(1);
            let frame = Rc::clone(&frame);
            in_threads(2, move |child| frame.reply(1 + child))
        });
        assert_completed_once(replies.concat());
    });
}
