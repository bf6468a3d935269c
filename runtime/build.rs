//! Passes on to dependents' build scripts where the device crate is, and whether they need kernels.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CUDA").is_some() {
        let source =
            env::var("DEP_SWINGLETREE_DEVICE_SOURCE").expect("the device crate's build script sets this");
        println!("cargo::metadata=kernel_source={source}");
    }
}
