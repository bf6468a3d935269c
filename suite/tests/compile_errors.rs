//! Each mistake that stops a graph's compilation, with its message.
//!
//! After a change to a message, `TRYBUILD=overwrite` renews the snapshots. Those of `std` and
//! allocation come from the kernel's build, and are in `builder/tests`.

#[test]
fn mistakes_are_explained() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/compile_errors/*.rs");
    // With a case that passes, all are built and not only checked. A wrong `Kind` shows only then.
    cases.pass("tests/compile_errors/correct/*.rs");
}
