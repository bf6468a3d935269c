//! PACE `.td` files.

use crate::{answer, read, runtime};
use swingletree::Backend;
use swingletree_count::{Options, Plan, TreeDecomposition};

const PATH: &str = "p cnf 4 3\n1 2 0\n2 3 0\n3 4 0\n";
const VALID: &str = "c a path\ns td 3 2 4\nb 1 1 2\nb 2 3 2\nc between\nb 3 3 4\n2 1\n2 3\n";

#[test]
fn a_valid_decomposition_is_followed() {
    let cnf = read(PATH);
    let given =
        TreeDecomposition::read(format!("\u{feff}{}", VALID.replace('\n', "\r\n")).as_bytes(), &cnf).unwrap();
    let plan = Plan::with_decomposition(&cnf, &given, &Options::default()).unwrap();
    assert_eq!((given.width(), plan.estimate().width), (1, 1));
    assert_eq!(answer(&plan, &mut runtime(Backend::Cpu)).count.to_string(), "8");
}

#[test]
fn each_way_to_be_invalid_is_named() {
    for (old, new, message) in [
        ("s td 3 2 4\n", "", "line 2: the header `s td"),
        ("3 2 4", "3 2 5", "line 2: the decomposition has 5 vertices"),
        ("3 2 4", "99999999999 2 4", "line 2: 99999999999 bags are more than"),
        ("3 2 4", "4 2 4", "line 2: the header declares 4 bags"),
        ("3 2 4", "3 3 4", "line 2: the header declares 3 vertices in the largest bag"),
        ("b 3 3 4", "b 2 3 4", "line 6: this contradicts line 4"),
        ("b 3 3 4", "b 3 3 4 0", "line 6: vertex 0 is outside"),
        ("2 3\n", "2 3\n1 3\n", "line 2: the header declares 2 tree edges"),
        ("2 3\n", "1 2\n", "the bags do not form a tree: bag 3"),
        ("2 3\n", "1 3\n", "the bags that hold variable 3 are not connected"),
        ("b 3 3 4", "b 3 3", "variable 4 is in no bag"),
        ("b 3 3 4", "b 3 4", "no bag holds all the variables of a clause: 3 and 4"),
    ] {
        let error = TreeDecomposition::read(VALID.replace(old, new).as_bytes(), &read(PATH)).unwrap_err();
        assert!(error.to_string().starts_with(message), "{new:?}: {error}");
    }
}
