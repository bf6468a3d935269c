//! Tells dependents where this crate's source is, so that a kernel can be compiled against it.

fn main() {
    let source = std::env::var("CARGO_MANIFEST_DIR").expect("cargo sets this");
    // With a whole path, cargo runs this again when the checkout has moved.
    println!("cargo::rerun-if-changed={source}/build.rs");
    println!("cargo::metadata=source={source}");
}
