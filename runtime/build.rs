//! With the `cuda` feature: passes on to dependents' build scripts where the device crate is, and
//! sees that the linker will find the driver's library.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "cuda")]
    {
        let source = std::env::var("DEP_SWINGLETREE_DEVICE_SOURCE")
            .expect("the device crate's build script sets this");
        println!("cargo::metadata=kernel_source={source}");
        driver::find();
    }
}

#[cfg(feature = "cuda")]
mod driver {
    use std::path::PathBuf;
    use std::{env, fs, os, process};

    const MISSING: &str = "\
error: a GPU build links to `libcuda`, and this machine has neither NVIDIA's driver nor a CUDA toolkit.
Install the driver. Or, to build here for another machine, fetch a stub of the library with:

    micromamba create -y -p ~/.swingletree/cuda -c conda-forge cuda-driver-dev=13.0 cuda-cudart-dev=13.0 && export CUDA_LIBRARY_PATH=~/.swingletree/cuda
";

    const SYSTEM_FOLDERS: [&str; 5] = [
        "/usr/lib/x86_64-linux-gnu",
        "/usr/lib/aarch64-linux-gnu",
        "/usr/lib64",
        "/usr/lib",
        "/usr/lib/wsl/lib",
    ];

    /// A toolkit has `libcuda.so`. A driver may have only `libcuda.so.1`, which the linker overlooks.
    pub fn find() {
        println!("cargo::rerun-if-env-changed=CUDA_LIBRARY_PATH");
        if find_cuda_helper::find_cuda_lib_dirs().iter().any(|folder| folder.join("libcuda.so").exists()) {
            return;
        }
        let given = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let mut folders = env::split_paths(&given).chain(SYSTEM_FOLDERS.map(PathBuf::from));
        let Some(library) = folders.find_map(|folder| folder.join("libcuda.so.1").canonicalize().ok()) else {
            eprintln!("{MISSING}");
            process::exit(1);
        };
        let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets this"));
        _ = fs::remove_file(out.join("libcuda.so"));
        os::unix::fs::symlink(&library, out.join("libcuda.so")).expect("the build folder can be written");
        // A new driver has another file.
        println!("cargo::rerun-if-changed={}", library.display());
        println!("cargo::rustc-link-search=native={}", out.display());
    }
}
