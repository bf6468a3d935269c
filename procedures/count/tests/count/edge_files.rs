//! The corners of the CNF format, each with its known answer.

use crate::{count, runtime};
use include_dir::{Dir, include_dir};
use swingletree::{Backend, Runtime};
use swingletree_count::Cnf;

on_every_executor!(every_file_gives_its_answer);

/// Embedded, since a GPU's tests may run away from the checkout.
static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/tests/data/edge");

fn bytes(file: &str) -> &'static [u8] {
    FILES.get_file(file).unwrap().contents()
}

fn digits_and_exponent(number: &str) -> (f64, i32) {
    let (digits, exponent) = number.split_once('e').unwrap_or((number, "0"));
    (digits.parse().unwrap(), exponent.parse().unwrap())
}

fn every_file_gives_its_answer(runtime: &mut Runtime) {
    let table = str::from_utf8(bytes("expected.tsv")).unwrap();
    assert_eq!(table.lines().count(), FILES.entries().len());
    for row in table.lines().skip(1) {
        let [file, kind, expected, note] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let result = Cnf::read(bytes(file));
        if kind == "error" {
            assert_eq!(result.unwrap_err().line, expected.parse().ok(), "{file}");
            continue;
        }
        let cnf = result.unwrap();
        assert!(!note.contains("warn") || !cnf.warnings().is_empty(), "{file}");
        let answer = count(&cnf, runtime);
        assert_eq!(answer.kind.to_string(), kind, "{file}");
        let found = answer.count.to_string();
        if answer.kind.weighted {
            let [(found, power), (expected, expected_power)] = [&found, expected].map(digits_and_exponent);
            assert!((found * 10f64.powi(power - expected_power) - expected).abs() < 1e-12, "{file}: {found}");
        } else {
            assert_eq!(found, expected, "{file}");
        }
    }
}

#[test]
fn prints_the_competitions_lines() {
    let runtime = &mut runtime(Backend::Cpu);
    for (file, status, kind, estimate, exact) in [
        ("show.cnf", "SATISFIABLE", "pmc", "log10-estimate 1.07918124604762", "arb int 12"),
        ("empty_clause.cnf", "UNSATISFIABLE", "mc", "log10-estimate -inf", "arb int 0"),
        (
            "weight_zero.cnf",
            "SATISFIABLE",
            "wmc",
            "log10-estimate -inf",
            "double prec-sci 0.00000000000000e0",
        ),
    ] {
        let expected = format!("s {status}\nc s type {kind}\nc s {estimate}\nc s exact {exact}\n");
        assert_eq!(count(&Cnf::read(bytes(file)).unwrap(), runtime).to_string(), expected);
    }
    let negative = count(&crate::read("p cnf 1 1\nc p weight 1 -100 0\nc p weight -1 1 0\n1 0"), runtime);
    assert!(negative.to_string().contains("c s neglog10-estimate 2.00000000000000\n"));
}
