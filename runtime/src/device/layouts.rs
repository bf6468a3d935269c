//! Remembers layouts, since planning one takes longer than a small job.

use swingletree_device::api::GraphInfo;
use swingletree_device::layout::{Layout, Target};
use swingletree_device::limits::MAX_PROCEDURES;

use crate::error::Result;

const REMEMBERED: usize = 16;

type Key = (&'static str, u64, Target, [usize; MAX_PROCEDURES]);

#[derive(Default)]
pub struct Layouts(Vec<(Key, Layout)>);

impl Layouts {
    pub fn plan(
        &mut self,
        graph_info: &GraphInfo,
        target: Target,
        scratch_lens: &[usize; MAX_PROCEDURES],
    ) -> Result<Layout> {
        let key = (graph_info.symbol, graph_info.fingerprint(), target, *scratch_lens);
        if let Some((_, layout)) = self.0.iter().find(|(known, _)| *known == key) {
            return Ok(*layout);
        }
        let layout = Layout::plan(graph_info, target, scratch_lens)?;
        self.0.truncate(REMEMBERED - 1);
        self.0.insert(0, (key, layout));
        Ok(layout)
    }
}
