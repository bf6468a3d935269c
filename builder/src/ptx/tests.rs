//! The passes together, on small modules in the form that LLVM writes.

use super::*;

fn function(name: &str, body: &str) -> String {
    format!(".func {name}()\n{{\n{body}\tret;\n}}\n")
}

fn call(target: &str) -> String {
    let prototype = if target.starts_with('%') { "\tp : .callprototype ()_ ();\n" } else { "" };
    format!("\t{{\n{prototype}\tcall.uni {target}, ();\n\t}}\n")
}

/// Two kernels, of which the first has `body`, and the panic handler as the device crate has it.
fn module(functions: &str, body: &str) -> String {
    [
        ".version 7.7\n.extern .func (.param .b32 func_retval0) sinf\n(\n)\n;\n.global .b8 table[1] = {1};\n",
        &function("helper", "\tld.global.u8 %r1, [table];\n"),
        &function(module::FORMAT_PANIC, &call("%rd1")),
        &function("panic", &call(module::FORMAT_PANIC)),
        &function(STACK_OVERFLOW, &call("panic")),
        &function(LANE_EXITED, &call("panic")),
        functions,
        &format!(".visible .entry first()\n{{\n\t// swingletree: 1024 80 0\n{body}}}\n"),
        ".visible .entry second()\n{\n\t// swingletree: 256 40 1\n\tbarrier.red.or.pred p, %r1, %r2, p;\n}\n",
    ]
    .concat()
}

fn build(module: &str, formats_panics: bool, skipped: &[&str]) -> Result<Vec<Kernel>, Error> {
    let skipped: Vec<_> = skipped.iter().map(ToString::to_string).collect();
    kernels(module, &Options { formats_panics, passes: Pass::all_but(&skipped)? })
}

fn first(functions: &str, body: &str) -> Kernel {
    build(&module(functions, body), false, &[]).unwrap().remove(0)
}

/// An empty kernel whose graph has blocks of `threads`, and asks for `registers`.
pub fn with_bounds(threads: u32, registers: u32) -> Kernel {
    let module = module("", "").replace("1024 80", &format!("{threads} {registers}"));
    build(&module, false, &[]).unwrap().remove(0)
}

fn body_of(kernel: &Kernel, name: &str) -> String {
    Module::parse(&kernel.text).bodies().find(|item| item.name == name).unwrap().text.clone()
}

#[test]
fn each_kernel_gets_what_it_uses_and_its_bounds() {
    let kernels = build(&module("", &call("helper")), false, &[]).unwrap();
    let has = |kernel: usize, text| kernels[kernel].text.contains(text);
    assert!(has(0, ".version") && has(0, "table[1]") && has(0, ".maxnreg 64\n{") && !has(0, "second"));
    assert!(has(1, ".version") && has(1, ".maxnreg 40") && !has(1, "helper") && !has(1, "table"));
    assert!(!has(0, "stack") && !kernels[0].checks_stack);
    assert!(has(1, "barrier.red"), "it has teams");
}

#[test]
fn each_kernel_keeps_its_line_information() {
    let source = module("", "$L__tmp7:\n\t.loc\t1 20 5\n")
        + "\t.section\t.debug_macinfo\t{\t}\n\t.file\t1 \"//a.rs\"\n";
    let kernels = build(&source, false, &[]).unwrap();
    assert!(kernels[0].text.contains("\t.loc\t1 20 5\n"));
    for Kernel { text, .. } in &kernels {
        assert!(text.starts_with(".version 7.7\n.file\t1 \"//a.rs\"\n"), "{text}");
        assert!(!text.contains("tmp") && !text.contains("debug"), "{text}");
    }
}

#[test]
fn silent_faults_are_refused() {
    let with = |line: &str| build(&module("", &format!("\t{line}\n")), false, &[]);
    assert!(matches!(with("call.uni (retval0), sinf, ();"), Err(Error::Unresolved(name)) if name == "sinf"));
    assert!(matches!(with("@%p1 bar.sync 0;"), Err(Error::Instruction { .. })));
    assert!(matches!(with("ld.acquire.sys.u64 %rd1, [%rd2];"), Err(Error::Instruction { .. })));
    assert!(with("ld.acquire.sys.u64 %rd1, [%rd2]; // host").is_ok());
    assert!(matches!(
        build(&module("", "").replace("// swingletree:", "//"), false, &[]),
        Err(Error::NoGraph)
    ));
}

#[test]
fn only_a_kernel_that_asks_or_calls_through_pointers_formats_its_panics() {
    let formats = |more: &str, asks| {
        let body = format!("\tmov.b64 %rd1, helper;\n{}{more}", call("panic"));
        let kernel = build(&module("", &body), asks, &[]).unwrap().remove(0);
        [kernel.checks_stack, kernel.text.contains(module::FORMAT_PANIC), kernel.text.contains("helper")]
    };
    assert_eq!(formats("", false), [false; 3]);
    assert_eq!(formats("", true), [true; 3]);
    assert_eq!(formats(&call("%rd1"), false), [true; 3]);
}

#[test]
fn addresses_of_functions_that_are_never_called_stay_distinct_and_not_null() {
    let items = function("helper2", "") + ".global .u64 options[3] = {helper, 0, helper2};\n";
    let kernel = first(&items, "\tld.global.u64 %rd1, [options];\n\tmov.b64 %rd2, helper2;\n");
    assert!(kernel.text.contains("= {16, 0, 32};") && kernel.text.contains("%rd2, 32;"), "{}", kernel.text);
}

#[test]
fn each_cycle_of_calls_has_a_stack_check() {
    let checks = |kernel: &Kernel, name| {
        body_of(kernel, name).matches("@full call swingletree_stack_overflow").count()
    };
    let direct = first(&function("own", &(call("helper") + &call("own").repeat(2))), &call("own"));
    assert!(direct.checks_stack);
    assert_eq!(["first", "own", "helper"].map(|name| checks(&direct, name)), [0, 2, 0]);
    assert!(body_of(&direct, "first").contains("stacksave"));

    let mutual = first(&(function("even", &call("odd")) + &function("odd", &call("even"))), &call("even"));
    assert_eq!(["even", "odd"].map(|name| checks(&mutual, name)), [0, 1]);

    let pointer = first(&function("own", &format!("\tmov.b64 %rd1, own;\n{}", call("%rd1"))), &call("own"));
    assert_eq!(checks(&pointer, "own"), 1);
    assert!(body_of(&pointer, module::FORMAT_PANIC).contains("@full ret;"));
}

#[test]
fn a_panic_handler_that_recurses_does_not_report_its_own_overflow() {
    let module = module("", &call("panic")).replace(&call(module::FORMAT_PANIC), &call("panic"));
    let handler = body_of(&build(&module, false, &[]).unwrap()[0], "panic");
    assert!(handler.contains("@full exit;") && !handler.contains(STACK_OVERFLOW), "{handler}");
}

#[test]
fn the_stack_has_room_for_large_frames_before_and_after_a_check() {
    let large =
        |name, bytes, body: &str| function(name, &format!("\t.local .align 8 .b8 \tdepot[{bytes}];\n{body}"));
    let functions = large("after", 20_000, "")
        + &large("before", 10_000, &format!("\tmov.b64 %rd1, after;\n{}", call("%rd1")));
    let text = first(&functions, &call("before")).text;
    let number =
        |before| text.split_once(before).unwrap().1.split_once(';').unwrap().0.parse::<u32>().unwrap();
    let (limit, stack) = (number("full, used, "), number("swingletree_stack_bytes = "));
    assert!(
        (10_000..15_000).contains(&limit) && (20_000..25_000).contains(&(stack - limit)),
        "{limit}, {stack}"
    );
}

#[test]
fn each_speed_pass_works_unless_it_is_skipped() {
    let module = module("", "\tbarrier.red.or.pred p, %r1, %r2, p;\n\t// swingletree meets 0 0\n");
    let names = ["barriers", "meetings"];
    let effects = |skipped: &[&str]| {
        let text = build(&module, false, skipped).unwrap().remove(0).text;
        [!text.contains("barrier.red"), text.contains(".aligned")]
    };
    assert_eq!(effects(&[]), names.map(|_| true));
    assert_eq!(effects(&["all"]), names.map(|_| false));
    for skipped in names {
        assert_eq!(effects(&[skipped]), names.map(|name| name != skipped));
    }
    assert!(matches!(build(&module, false, &["meeting"]), Err(Error::UnknownPass { .. })));
}

#[test]
fn only_a_kernel_with_lines_for_newer_gpus_has_a_second_text() {
    assert!(first("", "").newer_text.is_none());
    let kernel = first("", "\tnew; // swingletree needs sm_90\n\told; // swingletree before sm_90\n");
    let has = |text: &str| ["new;", "old;", ".version 7.7", ".version 8.3"].map(|part| text.contains(part));
    assert_eq!(has(&kernel.text), [false, true, true, false]);
    assert_eq!(has(&kernel.newer_text.unwrap()), [true, false, false, true]);
}

#[test]
fn constants_move_to_constant_memory_while_they_fit_beside_the_page_table() {
    let with = |bytes: usize| {
        let items = format!(
            ".visible .const .align 16 .b8 {PAGES}[20000];\n\
             .global .align 4 .b8 _R20SWINGLETREE_CONSTANT[{bytes}] = {{1}};\n\
             .global .align 8 .u64 handle[1] = {{generic(_R20SWINGLETREE_CONSTANT)}};\n"
        );
        build(&module(&items, "\tmov.b64 %rd1, handle;\n"), false, &[])
    };
    let kernels = with(45_536).unwrap();
    assert!(kernels[0].text.contains(".const .align 4 .b8 _R20") && kernels[0].text.contains("= {_R20"));
    assert!(kernels[1].text.contains(PAGES) && !kernels[1].text.contains("_R20"));
    assert!(matches!(with(45_537), Err(Error::Constants { bytes: 45_537, room: 45_536 })));
}

#[test]
fn without_an_assembler_the_limit_follows_the_values_that_are_live() {
    let limit = |values: u32, bounds| {
        let each =
            |line: &str| (0..values).map(|index| line.replace('N', &index.to_string())).collect::<String>();
        let (loads, stores) = (each("\tld.b32 %rN, [table];\n"), each("\tst.b32 [table], %rN;\n"));
        let body = format!("\t// swingletree meets 0 0 65\n{loads}{stores}\t// swingletree meets 0 1 65\n");
        build(&module("", &body).replace("1024 80", bounds), false, &[]).unwrap()[0].registers
    };
    assert_eq!([10, 102, 103, 200, 900].map(|values| limit(values, "256 0")), [64, 64, 80, 128, 168]);
    assert_eq!(["256 40", "512 0"].map(|bounds| limit(900, bounds)), [40, 128]);
}
