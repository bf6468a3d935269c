//! Merges a function's calls to the same panic function into one.
//!
//! The compiler makes a call for every check that can fail. The time of `ptxas` grows with the
//! calls, and it spills more registers around them.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::ptx::module::words;

/// A call that never returns, without its arguments.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Exit<'a> {
    callee: &'a str,
    /// The types of its parameters, such as `b64`.
    types: Vec<&'a str>,
}

impl<'a> Exit<'a> {
    /// `block` is what is between a call's braces. `None` unless all arguments are whole registers.
    fn of(block: &[&'a str]) -> Option<Self> {
        let (call, rest) = block.split_last()?;
        let ["call.uni", callee, ..] = words(call)[..] else { return None };
        let mut types = Vec::new();
        for line in rest {
            match words(line)[..] {
                [".param", kind @ (".b32" | ".b64"), name] if name == format!("param{}", types.len()) => {
                    types.push(&kind[1..]);
                }
                [".param", ..] => return None,
                [store, name, _] if store.starts_with("st.param") => {
                    let index: usize = name.strip_prefix("param")?.parse().ok()?;
                    (store.strip_prefix("st.param.")? == *types.get(index)?).then_some(())?;
                }
                _ if line.contains("param") => return None,
                _ => {}
            }
        }
        Some(Self { callee, types })
    }
}

/// Turns each such call in `function` into moves and a jump to a shared one.
pub fn share_exits(function: &str) -> String {
    let lines: Vec<_> = function.lines().collect();
    let (mut exits, mut body, mut rest) = (BTreeMap::new(), String::new(), &lines[..]);
    while let [line, after @ ..] = rest {
        rest = after;
        let end = (*line == "\t{").then(|| after.iter().position(|line| *line == "\t}")).flatten();
        let site = end.filter(|end| after.get(end + 1) == Some(&"\texit;"));
        let Some((end, exit)) = site.and_then(|end| Some((end, Exit::of(&after[..end])?))) else {
            body.extend([line, "\n"]);
            continue;
        };
        let count = exits.len();
        let number = *exits.entry(exit).or_insert(count);
        for line in &after[..end - 1] {
            match words(line)[..] {
                [".param", ..] => {}
                [store, name, value] if let Some(kind) = store.strip_prefix("st.param.") => {
                    // A store may take the low half of a wider register, and a move may not.
                    let narrows = kind == "b32" && value.starts_with("%rd");
                    let operation = if narrows { "cvt.u32.u64" } else { &format!("mov.{kind}") };
                    _ = writeln!(body, "\t{operation} %exit{number}_{name}, {value};");
                }
                _ => body.extend([line, "\n"]),
            }
        }
        _ = writeln!(body, "\tbra.uni $exit{number};");
        rest = &after[end + 2..];
    }

    let (mut registers, mut calls) = (String::from("\n{\n"), String::from("\n"));
    for (Exit { callee, types }, number) in &exits {
        let names: Vec<_> = (0..types.len()).map(|index| format!("param{index}")).collect();
        _ = writeln!(calls, "$exit{number}:\n\t{{");
        for (kind, name) in types.iter().zip(&names) {
            _ = writeln!(registers, "\t.reg .{kind} %exit{number}_{name};");
            _ = writeln!(
                calls,
                "\t.param .{kind} {name};\n\tst.param.{kind} [{name}], %exit{number}_{name};"
            );
        }
        _ = writeln!(calls, "\tcall.uni {callee}, ({});\n\t}}\n\texit;", names.join(", "));
    }
    match body.replacen("\n{\n", &registers, 1).rsplit_once("\n}\n") {
        Some((code, after)) => format!("{code}{calls}}}\n{after}"),
        None => function.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(callee: &str, parameter: &str, then: &str) -> String {
        format!(
            "\t{{\n\t.param {parameter};\n\tadd.s64 %rd2, %rd1, 1;\n\tst.param.b64 [param0], %rd2;\n\
             \tcall.uni {callee}, (param0);\n\t}}\n\t{then};\n"
        )
    }

    #[test]
    fn calls_that_never_return_are_shared() {
        let shared =
            share_exits(&format!(".func f()\n{{\n{}}}\n", call("fail", ".b64 param0", "exit").repeat(2)));
        let site = "\tadd.s64 %rd2, %rd1, 1;\n\tmov.b64 %exit0_param0, %rd2;\n\tbra.uni $exit0;\n";
        let exit = "$exit0:\n\t{\n\t.param .b64 param0;\n\tst.param.b64 [param0], %exit0_param0;\n\
                    \tcall.uni fail, (param0);\n\t}\n\texit;\n";
        assert_eq!(shared, format!(".func f()\n{{\n\t.reg .b64 %exit0_param0;\n{site}{site}{exit}}}\n"));
    }

    #[test]
    fn a_narrow_argument_may_come_from_a_wide_register() {
        let function = format!(".func f()\n{{\n{}}}\n", call("fail", ".b64 param0", "exit"));
        assert!(share_exits(&function.replace(".b64", ".b32")).contains("cvt.u32.u64 %exit0_param0, %rd2;"));
    }

    #[test]
    fn other_calls_and_items_stay() {
        let calls = call("help", ".b64 param0", "ret") + &call("fail", ".align 8 .b8 param0[16]", "exit");
        for item in [format!(".func f()\n{{\n{calls}}}\n"), ".global .b8 table[1] = {1};\n".to_owned()] {
            assert_eq!(share_exits(&item), item);
        }
    }
}
