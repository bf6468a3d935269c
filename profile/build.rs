//! Takes Plotly's script from its crate, without the 2 MB for typesetting formulas that follow it.

use std::path::Path;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let scripts = plotly::Plot::offline_js_sources();
    let first = scripts.split_inclusive("</script>").next().filter(|script| script.contains("plotly.js v"));
    let path = Path::new(&env::var_os("OUT_DIR").expect("cargo sets this")).join("plotly.html");
    fs::write(path, first.expect("Plotly's own script comes first")).expect("cargo made the folder");
}
