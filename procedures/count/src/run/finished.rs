//! The results that a checkpoint keeps.

use bytemuck::Pod;

/// The value of each pass that is finished. A count has up to three *stages*, such as floats and then residues,
/// and numbers the passes within each.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Finished(Vec<Vec<Option<[u64; 2]>>>);

impl Finished {
    /// Its name in a checkpoint.
    pub const NOTE: &str = "count.counted";

    pub fn has(&self, stage: usize, pass: usize) -> bool {
        self.0.get(stage).and_then(|passes| passes.get(pass)).is_some_and(Option::is_some)
    }

    /// `words` start with the value.
    pub fn insert(&mut self, stage: usize, pass: usize, words: [u64; 2]) {
        self.0.resize(self.0.len().max(stage + 1), Vec::new());
        let passes = &mut self.0[stage];
        passes.resize(passes.len().max(pass + 1), None);
        passes[pass] = Some(words);
    }

    /// The values of a stage whose passes are all finished.
    pub fn values<T: Pod>(&self, stage: usize) -> Vec<T> {
        let value =
            |words: &[u64; 2]| bytemuck::pod_read_unaligned(&bytemuck::bytes_of(words)[..size_of::<T>()]);
        self.0.get(stage).into_iter().flatten().flatten().map(value).collect()
    }
}
