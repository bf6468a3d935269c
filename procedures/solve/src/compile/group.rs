//! Lists laid end to end.

/// Sorts items by their keys, which are below `keys`, in linear time. Returns where each key's items start and where
/// the last one's end, and the items.
pub(super) fn group_by_key<T: Copy>(keys: usize, items: &[(u32, T)]) -> (Vec<u32>, Vec<T>) {
    let mut starts = vec![0; keys + 1];
    items.iter().for_each(|&(key, _)| starts[key as usize] += 1);
    (0..keys).for_each(|key| starts[key + 1] += starts[key]);
    let mut sorted: Vec<T> = items.iter().map(|&(_, item)| item).collect();
    for &(key, item) in items.iter().rev() {
        starts[key as usize] -= 1;
        sorted[starts[key as usize] as usize] = item;
    }
    (starts, sorted)
}
