//! What the compiler leaves in the PTX, and the assembler does not remove.

use std::collections::HashMap;

/// Rust masks a rotation's amount to five bits, which the instruction does anyway. This makes each
/// rotation read the amount from before the mask, where both are in one straight run of code.
pub fn unmask_rotations(code: &str) -> String {
    let mut unmasked = HashMap::new();
    let mut result = String::with_capacity(code.len());
    for line in code.split_inclusive('\n') {
        let words: Vec<_> = line.split([' ', '\t', ',', ';', '\n']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            [name @ ("shf.l.wrap.b32" | "shf.r.wrap.b32"), to, low, high, amount]
                if unmasked.contains_key(amount) =>
            {
                result.extend(["\t", name, " ", &[to, low, high, unmasked[amount]].join(", "), ";\n"]);
            }
            _ => result += line,
        }
        match words[..] {
            [name, to, ..]
                if !name.starts_with(['@', '$', '.', '{']) && to.starts_with('%') && !to.contains('|') =>
            {
                unmasked.retain(|masked, amount| *masked != to && *amount != to);
            }
            [name, ..] if name.starts_with("st.") => {}
            [guard, "bra", _] if guard.starts_with('@') => {}
            _ => unmasked.clear(),
        }
        if let ["and.b32", masked, amount, "31"] = words[..]
            && masked != amount
        {
            unmasked.insert(masked, amount);
        }
    }
    result
}

/// Tells the assembler where all lanes of a warp meet.
///
/// Once lanes may have parted, it guards each later vote with a test and a slow copy. An aligned
/// instruction ends that, even one that it then drops as unused. But lanes would hang at two copies of
/// one, so a meeting that the compiler has copied is left as the comment that it is.
pub fn align_meetings(function: &str) -> String {
    const MEETING: &str = "// swingletree meets";
    const ALIGNED: &str =
        "\t{ .reg .b32 unused; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {unused}, [swingletree_shared]; }\n";
    let is_only = |line: &str| line.trim_start().starts_with(MEETING) && function.matches(line).count() == 1;
    function.split_inclusive('\n').map(|line| if is_only(line) { ALIGNED } else { line }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_meeting_that_was_copied_is_not_aligned() {
        let [copied, single] = ["\t// swingletree meets 0 1\n", "\t// swingletree meets 0 10\n"];
        let aligned = align_meetings(&[copied, single, copied].concat());
        let kinds: Vec<_> = aligned.lines().map(|line| line.contains(".aligned")).collect();
        assert_eq!(kinds, [false, true, false]);
    }

    #[test]
    fn a_mask_is_skipped_only_while_its_source_is_unchanged() {
        let code = |between| {
            format!("\tand.b32 \t%r2, %r1, 31;\n{between}\n\tshf.l.wrap.b32 \t%r4, %r3, %r3, %r2;\n")
        };
        assert!(unmask_rotations(&code("\tadd.s32 \t%r3, %r1, 1;")).ends_with("%r3, %r3, %r1;\n"));
        for between in [
            "\tadd.s32 \t%r1, %r1, 1;",
            "$L__BB0_1:",
            "\t@%p1 mov.b32 %r2, 0;",
            "\tmov.b64 {%r1, %r5}, %rd1;",
        ] {
            assert_eq!(unmask_rotations(&code(between)), code(between));
        }
    }
}
