//! Imports point one way.

use include_dir::{Dir, File, include_dir};

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src");

/// Each may use only those before it.
const LAYERS: &str =
    "graph pods kind number formula input simplify decompose compile prepare answer run plan lib";

fn layer(module: &str) -> usize {
    LAYERS.split(' ').position(|layer| layer == module).unwrap_or_else(|| panic!("`{module}` is in no layer"))
}

fn files<'a>(folder: &'a Dir<'a>) -> Vec<&'a File<'a>> {
    folder.files().chain(folder.dirs().flat_map(files)).collect()
}

#[test]
fn no_module_uses_a_later_one() {
    let mut imports = 0;
    for file in files(&SOURCE) {
        let own = layer(file.path().to_str().unwrap().split(['/', '.']).next().unwrap());
        let code = file.contents_utf8().unwrap().lines().filter(|line| !line.trim_start().starts_with("//"));
        for path in code.flat_map(|line| line.split("crate::").skip(1)) {
            let module = path.split(|letter: char| !letter.is_alphabetic()).next().unwrap();
            assert!(layer(module) <= own, "{} uses `{module}`", file.path().display());
            imports += 1;
        }
    }
    assert!(imports > 0);
}
