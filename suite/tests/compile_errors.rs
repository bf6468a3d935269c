//! Each mistake that stops a graph's compilation, with its message.
//!
//! After a change to a message, `TRYBUILD=overwrite` renews the snapshots.

#[test]
fn mistakes_are_explained() {
    trybuild::TestCases::new().compile_fail("tests/compile_errors/*.rs");
}
