//! Whatever chooses the host's code chooses the kernel's too. Each choice shows as a number in the PTX.

use std::fs;
use std::process::Command;

use crate::package::Package;

#[test]
#[ignore = "needs rust-src"]
fn with_rust_src_features_cfgs_and_variables_reach_the_kernel() {
    let package = Package::new("features");
    package.set_manifest(
        "helper = { path = '../helper' }
         [features]
         default = ['narrow']
         narrow = []
         very-wide = ['helper/fast', 'helper/std']",
    );
    package.write_crate(
        "../helper",
        "name = 'helper'\n[features]\nfast = []\nstd = []",
        "#[cfg(feature = \"std\")] extern crate std;
         pub const MARK: u64 = if cfg!(feature = \"fast\") { 7700003 } else { 0 };",
    );
    package.set_body(
        r#"#[cfg(feature = "narrow")] black_box(7700001);
           #[cfg(feature = "very-wide")] black_box(7700002);
           black_box(helper::MARK);
           #[cfg(lanes = "4")] black_box(7700004);
           #[cfg(absent)] black_box(7700005);
           if option_env!("WALK_FAR").is_some() { black_box(7700006); }"#,
    );
    let errors = package.build().errors();
    assert!(errors.contains("`lanes`") && errors.contains(".cfg("), "{errors}");

    package.set_script(r#".cfg("lanes=\"4\"", true).cfg("absent", false)"#);
    let marks = ["7700001", "7700002", "7700003", "7700004", "7700005", "7700006"];
    assert_eq!(package.build().has(marks), [true, false, false, true, false, false]);
    assert_eq!(package.build_with(|cargo| cargo.env("WALK_FAR", "1")).has(["7700006"]), [true]);
    let wide = package.build_with(|cargo| cargo.args(["--no-default-features", "--features=very-wide"]));
    assert_eq!(wide.has(marks), [false, true, true, true, false, false]);
}

#[test]
#[ignore = "needs rust-src"]
fn with_rust_src_the_kernel_has_the_profiles_checks() {
    let package = Package::new("checks");
    package.set_body("black_box(left * 77); debug_assert!(left != 7700001);");
    let checks = |overflow: bool, assertions: bool| {
        let settings = [("overflow-checks", overflow), ("debug-assertions", assertions)]
            .map(|(key, value)| format!("--config=profile.dev.package.checks.{key}={value}"));
        let build = package.build_with(|cargo| cargo.args(settings).env_remove("SWINGLETREE_CHECKS"));
        build.has(["mul_overflow", "7700001"])
    };
    assert_eq!(checks(true, false), [true, false]);
    assert_eq!(checks(false, true), [false, true]);
}

/// A folder of crates stands in for a registry.
#[test]
#[ignore = "needs rust-src"]
fn with_rust_src_the_kernel_follows_the_lock_file_and_patches_of_the_workspace_being_built() {
    let package = Package::new("versions");
    package.set_body("black_box(helper::MARK);");
    package.set_manifest("helper = { version = '1', registry = 'folder' }");
    package.write(
        "../.cargo/config.toml",
        "registries.folder.index = 'sparse+https://folder.invalid/'
         source.folder = { registry = 'sparse+https://folder.invalid/', replace-with = 'vendored' }
         source.vendored.directory = 'vendored'",
    );
    let write_helper = |folder: &str, minor: u32| {
        let manifest = format!("name = 'helper'\nversion = '1.{minor}.0'");
        package.write_crate(folder, &manifest, &format!("pub const MARK: u64 = 770000{minor};"));
        package.write(&format!("{folder}/.cargo-checksum.json"), r#"{"files": {}}"#);
    };
    let marks = ["7700001", "7700002", "7700003"];

    write_helper("../vendored/old", 1);
    assert_eq!(package.build().has(marks), [true, false, false]);
    write_helper("../vendored/new", 2);
    let old_lock = fs::read_to_string(package.folder.join("Cargo.lock")).unwrap();
    let mut update = Command::new(env!("CARGO"));
    update.current_dir(&package.folder).args(["update", "--offline", "helper"]);
    assert!(update.output().unwrap().status.success());
    assert_eq!(package.build().has(marks), [false, true, false]);
    // Cargo still has the kernel's library for this version, but the PTX has been overwritten.
    package.write("Cargo.lock", &old_lock);
    assert_eq!(package.build().has(marks), [true, false, false]);

    // Here the package is a dependency of another workspace, which has the patch.
    write_helper("../patched", 3);
    package.write_crate(
        "../user",
        "name = 'user'
         [dependencies]
         versions = { path = '../my package' }
         [patch.folder]
         helper = { path = '../patched' }
         [profile.dev]
         debug = false
         incremental = false",
        "",
    );
    let lock = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../Cargo.lock")).unwrap();
    package.write("../user/Cargo.lock", &lock);
    let build = package.build_with(|cargo| cargo.current_dir(package.folder.join("../user")));
    assert_eq!(build.has(marks), [false, false, true]);
}
