//! Remembers layouts, since planning one takes longer than a small job.

use swingletree_device::layout::{Layout, MAX_PROCEDURES, Outline, Target};

use crate::Result;

const REMEMBERED: usize = 16;

type Key = (&'static str, u64, Target, [usize; MAX_PROCEDURES]);

#[derive(Default)]
pub struct Layouts(Vec<(Key, Layout)>);

impl Layouts {
    pub fn plan(
        &mut self,
        outline: &Outline,
        target: Target,
        scratch_lens: &[usize; MAX_PROCEDURES],
    ) -> Result<Layout> {
        let key = (outline.symbol, outline.fingerprint(), target, *scratch_lens);
        if let Some((_, layout)) = self.0.iter().find(|(known, _)| *known == key) {
            return Ok(*layout);
        }
        let layout = Layout::plan(outline, target, scratch_lens)?;
        self.0.truncate(REMEMBERED - 1);
        self.0.insert(0, (key, layout));
        Ok(layout)
    }
}
