//! `uts-NAME`.

use super::Case;

/// The standard trees: their published sizes, and the baseline's commands.
const TREES: [(&str, u64, &str); 6] = [
    ("T1", 4_130_071, "geometric 4 10 19"),
    ("T1L", 102_181_082, "geometric 4 13 29"),
    ("T1XL", 1_635_119_272, "geometric 4 15 29"),
    ("T3", 4_112_897, "binomial 2000 0.124875 8 42"),
    ("T3L", 111_345_631, "binomial 2000 0.200014 5 7"),
    ("T3XXL", 2_793_220_501, "binomial 2000 0.499995 2 316"),
];

pub fn find(name: &str) -> Option<Case> {
    let wanted = name.strip_prefix("uts-")?;
    let (name, expected, command) = TREES.into_iter().find(|tree| tree.0.eq_ignore_ascii_case(wanted))?;
    Some(Box::new(move |bench| {
        let tree = name.parse()?;
        let mut figure =
            bench.measure(|runtime| super::check(swingletree_uts::count(runtime, &tree)?.nodes, expected))?;
        // The baseline does not count the root.
        bench.compare_cuda(&mut figure, "level-loop", command, &[], expected - 1)?;
        Ok(figure)
    }))
}
