//! Makes `%` of floats exact. LLVM computes it as `x - trunc(x / y) * y`, which is wrong wherever the quotient rounds.
//!
//! Nothing else gives those instructions, since the device crate's own `trunc` is a marked line.

use std::collections::HashMap;

use crate::ptx::module::{Item, Module, words};

/// The exact functions for `f32` and `f64`, which the wrapper crate defines.
pub const REMAINDERS: [&str; 2] = ["swingletree_remainder_f32", "swingletree_remainder_f64"];

pub fn call_exact_remainders(module: &mut Module) {
    module.bodies_mut().filter(|function| function.text.contains("\tcvt.rzi.f")).for_each(call_in);
    for function in REMAINDERS {
        if module.bodies().any(|item| item.text.contains(&format!("{function},"))) {
            module.declare_first(function);
        }
    }
}

fn call_in(function: &mut Item) {
    let instructions = function.text.lines().filter(|line| !line.contains("//")).map(words);
    let sources: HashMap<_, _> =
        instructions.filter(|words| words.len() > 2).map(|words| (words[1], words)).collect();
    // The operands of the instruction `name`, if that is what writes `register`.
    let operands = |register, name| {
        sources.get(register).filter(|words| words[0].starts_with(name)).map(|words| &words[2..])
    };
    let operand = |register, name| operands(register, name).map(|all| all[0]);
    let is_quotient = |register| {
        let truncated = operand(register, "neg.f").unwrap_or(register);
        operand(truncated, "cvt.rzi.f").and_then(|quotient| operand(quotient, "div.rn.f")).is_some()
    };
    let tested_for_infinity = |predicate| match operands(predicate, "setp.eq.f") {
        Some(&[magnitude, "0f7F800000" | "0d7FF0000000000000"]) => operand(magnitude, "abs.f"),
        _ => operand(predicate, "testp.infinite.f"),
    };
    // LLVM selects `x` for an infinite `y`, which is wrong if `x` is infinite too.
    let is_guard = |selected, rest, predicate| {
        matches!(operands(rest, "fma.rn.f"), Some(&[quotient, y, x])
            if is_quotient(quotient) && selected == x && tested_for_infinity(predicate) == Some(y))
    };
    let rewrite = |line| match words(line)[..] {
        ["fma.rn.f32", to, quotient, y, x] if is_quotient(quotient) => call(REMAINDERS[0], 32, to, x, y),
        ["fma.rn.f64", to, quotient, y, x] if is_quotient(quotient) => call(REMAINDERS[1], 64, to, x, y),
        ["selp.f32", to, x, rest, test] if is_guard(x, rest, test) => format!("\tmov.f32 {to}, {rest};\n"),
        ["selp.f64", to, x, rest, test] if is_guard(x, rest, test) => format!("\tmov.f64 {to}, {rest};\n"),
        _ => format!("{line}\n"),
    };
    function.text = function.text.lines().map(rewrite).collect();
}

/// A constant `y` comes negated, which changes no remainder.
fn call(function: &str, bits: u32, to: &str, x: &str, y: &str) -> String {
    format!(
        "\t{{\n\t.param .b{bits} param0;\n\t.param .b{bits} param1;\n\t.param .b{bits} retval0;\n\
         \tst.param.f{bits} [param0], {x};\n\tst.param.f{bits} [param1], {y};\n\
         \tcall (retval0), {function}, (param0, param1);\n\tld.param.b{bits} {to}, [retval0];\n\t}}\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(truncation: &str, rest: &str) -> String {
        let mut module = Module::parse(&format!(
            ".func swingletree_remainder_f32()\n{{\n}}\n.entry k()\n{{\n\tdiv.rn.f32 %r3, %r1, %r2;\n\t{truncation}\n\t{rest}\n}}\n"
        ));
        call_exact_remainders(&mut module);
        module.to_string()
    }

    #[test]
    fn the_call_alone_answers_for_an_infinite_divisor() {
        const SELECT: &str = "selp.f32 %r7, %r1, %r6, %p1;";
        let tested_by = |test| {
            let rest = format!("neg.f32 %r5, %r4;\n\tfma.rn.f32 %r6, %r5, %r2, %r1;\n\t{test}\n\t{SELECT}");
            rewritten("cvt.rzi.f32.f32 %r4, %r3;", &rest)
        };
        for test in ["testp.infinite.f32 %p1, %r2;", "abs.f32 %r8, %r2;\n\tsetp.eq.f32 %p1, %r8, 0f7F800000;"]
        {
            assert!(tested_by(test).contains("mov.f32 %r7, %r6;"), "{test}");
        }
        for test in ["setp.lt.f32 %p1, %r1, %r2;", "testp.infinite.f32 %p1, %r9;"] {
            assert!(tested_by(test).contains(SELECT), "{test}");
        }
    }

    #[test]
    fn a_remainder_becomes_a_call_and_an_authors_own_formula_stays() {
        const TRUNCATION: &str = "cvt.rzi.f32.f32 %r4, %r3;";
        for (rest, y) in [
            ("neg.f32 %r5, %r4;\n\tfma.rn.f32 %r6, %r5, %r2, %r1;", "%r2"),
            ("fma.rn.f32 %r6, %r4, 0fC0400000, %r1;", "0fC0400000"),
        ] {
            assert!(rewritten(TRUNCATION, rest).contains(&call(REMAINDERS[0], 32, "%r6", "%r1", y)));
            assert!(rewritten(&format!("{TRUNCATION} // swingletree truncates"), rest).contains(rest));
        }
    }
}
