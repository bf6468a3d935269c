//! The builder, run by cargo on small packages.

mod budgets;
mod package;
mod same_program;
mod tools;

use std::fs;
use std::path::Path;

use crate::package::Package;

#[test]
#[ignore = "needs rust-src"]
fn with_rust_src_a_module_of_several_files_becomes_a_kernel_that_is_rebuilt_only_for_them() {
    let package = Package::new("walk");
    package.set_body(
        "let (text, half) = (task.env(), left as usize % 12);
         task.accumulate(u64::from(text[..half] == text[half..2 * half]));
         black_box(helper::MARK);",
    );
    let build = package.build();
    assert_eq!(build.has(["987654321", "stacksave"]), [true, false]);

    let modified = || fs::metadata(build.out().join("module.s")).unwrap().modified().unwrap();
    let before = modified();
    package.write("src/lib.rs", "// Only the host has this.");
    package.set_script(" ");
    package.build().out();
    assert_eq!(modified(), before);

    package.write("../helper/src/lib.rs", "#![no_std]\npub const MARK: u64 = 123456789;");
    assert_eq!(package.build().has(["987654321", "123456789", ".aligned"]), [false, true, true]);

    let plain = package
        .build_with(|cargo| cargo.env("SWINGLETREE_SKIP_PASSES", "all").env("SWINGLETREE_ARCHS", "75"));
    assert_eq!(plain.has([".aligned", "barrier.red"]), [false, true]);
}

/// After a change to a message, `TRYBUILD=overwrite` renews the snapshots, as it does the others.
#[test]
#[ignore = "needs rust-src"]
fn with_rust_src_what_a_gpu_lacks_is_explained() {
    let package = Package::new("mistakes");
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mistakes");
    for case in ["allocation", "host_item", "printing", "standard_library", "typing_error"] {
        package
            .write("src/graph/step.rs", &fs::read_to_string(cases.join(case).with_extension("rs")).unwrap());
        let errors = package.build().errors().replace(package.folder.to_str().unwrap(), "$PACKAGE");
        let snapshot = cases.join(case).with_extension("stderr");
        if std::env::var_os("TRYBUILD").is_some_and(|mode| mode == "overwrite") {
            fs::write(&snapshot, &errors).unwrap();
        }
        assert!(errors.contains("--> $PACKAGE/src/graph/step.rs:"), "{errors}");
        assert_eq!(errors, fs::read_to_string(snapshot).unwrap(), "{case}");
    }
}

#[test]
#[ignore = "needs rust-src"]
fn with_rust_src_only_a_function_that_asks_for_it_stays_a_call_and_is_named() {
    let package = Package::new("outlined");
    // LLVM by itself inlines no sizeable function into a rare branch, or before a panic.
    package.set_body(
        "#[inline(never)]
         fn again<P: Procedure<Payload = u32, Graph: Lists<P>>>(left: u32, task: &impl Task<P>) {
             task.spawn::<P>(left / 2);
         }
         #[cold]
         fn rarely<P: Procedure<Payload = u32, Graph: Lists<P>>>(left: u32, task: &impl Task<P>) {
             (1..9).for_each(|step| task.spawn::<P>(left / step));
         }
         let lastly = |step| (0..left).for_each(|_| rarely(step, task));
         match left {
             77 => again(left, task),
             78 => rarely(left, task),
             79 => { lastly(5); panic!() }
             _ => lastly(left),
         }",
    );
    let build = package.build();
    assert!(build.file("ptx").exists() && build.said.contains("is not inlined"), "{}", build.said);
    assert_eq!(build.has(["5again", "6rarely"]), [true, false]);
    let errors = package.build_with(|cargo| cargo.env("SWINGLETREE_REQUIRE_INLINING", "1")).errors();
    assert!(errors.contains("is not inlined") && errors.contains("::again"), "{errors}");
}

/// A team would hang if the lanes of one warp waited at two copies of a barrier.
#[test]
#[ignore = "needs rust-src"]
fn with_rust_src_a_sync_between_two_branches_on_one_value_is_not_copied() {
    let package = Package::new("convergent");
    let barriers = |second_branch: &str| {
        package.set_body(&format!(
            "#[inline]
             fn wait(group: &impl swingletree::Group) {{ group.sync() }}
             #[inline]
             fn take(group: &impl swingletree::Group, len: u32) -> Option<[u32; 8]> {{
                 let taken = if group.lane() < len {{ Some(black_box([len; 8])) }} else {{ None }};
                 wait(group);
                 taken
             }}
             let taken = take(task, left);
             if let Some(words) = {second_branch} {{
                 black_box(words);
             }}"
        ));
        let step = fs::read_to_string(package.folder.join("src/graph/step.rs")).unwrap();
        let team = "const THREADS: swingletree::Threads = swingletree::Threads::exactly(64); fn run";
        package.write("src/graph/step.rs", &step.replace("fn run", team));
        package.build().ptx().matches("barrier.red").count()
    };
    assert_eq!(barriers("taken"), barriers("black_box(taken)"));
}

#[test]
#[ignore = "needs rust-src and ptxas"]
fn with_rust_src_recursion_is_checked_and_assembles_without_a_warning() {
    let package = Package::new("recursion");
    let direct = "fn fib(n: u32) -> u64 { if n < 2 { 1 } else { fib(n - 1) * 3 + fib(n - 2) } }
                  task.accumulate(fib(left));";
    let formatted = r#"
        struct Nest(u32);
        impl core::fmt::Display for Nest {
            fn fmt(&self, to: &mut core::fmt::Formatter) -> core::fmt::Result {
                if self.0 == 0 { write!(to, "{:.30}", 0.1) } else { write!(to, "({})", Nest(self.0 - 1)) }
            }
        }
        swingletree::print_line!("{}", Nest(left));"#;
    for body in [direct, formatted] {
        package.set_body(body);
        let build = package.build_with(|cargo| cargo.env("SWINGLETREE_ARCHS", "75"));
        assert_eq!(
            build.has(["@full call swingletree_stack_overflow", "swingletree_stack_bytes"]),
            [true; 2]
        );
        assert!(build.file("sm_75.cubin").exists() && !build.said.contains("ptxas"), "{}", build.said);
    }
}

#[test]
#[ignore = "needs rust-src and ptxas"]
fn with_rust_src_registers_follow_the_spills_and_local_memory_is_reported() {
    let package = Package::new("registers");
    package.set_body(
        "let mut sums: [u64; 50] = core::array::from_fn(|index| u64::from(left) << index);
         for round in 0..left {
             (1..50).for_each(|index| sums[index] ^= sums[index - 1] + u64::from(round));
             sums[0] += sums[49];
         }
         task.accumulate(sums[0]);
         let mut counts = [0_u32; 50];
         task.env().iter().for_each(|byte| counts[usize::from(*byte) % 50] += 1);
         task.accumulate(counts[left as usize % 50].into());",
    );
    let build = || package.build_with(|cargo| cargo.env("SWINGLETREE_ARCHS", "90"));
    let chosen = build();
    assert_eq!(chosen.has([".maxnreg 64"]), [false]);
    assert!(!chosen.said.contains("spills"), "{}", chosen.said);
    assert!(chosen.said.contains("`Step<3>` of `Walk` uses a stack frame of 200 bytes"), "{}", chosen.said);

    let graph = fs::read_to_string(package.folder.join("src/graph.rs")).unwrap();
    package.write("src/graph.rs", &graph.replace(">] }", ">], registers: 64 }"));
    let said = build().said;
    assert!(said.contains("at 64 registers, and `Step<3>` needs the most"), "{said}");
    package.set_script(".allow_local_memory()");
    assert!(!build().said.contains("local memory"));
}
