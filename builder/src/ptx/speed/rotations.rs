//! Drops the `& 31` before a rotation, which neither LLVM nor `ptxas` does.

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

#[cfg(test)]
mod tests {
    use super::*;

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
