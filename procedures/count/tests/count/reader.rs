//! Compression, limits and messages.

use crate::{read, runtime};
use std::io::Write;
use swingletree_count::{Cnf, Fault, Strictness};

const SAMPLE: &str = "p cnf 3 2\n1 2 0\n-2 3 0\n";

fn count(cnf: &Cnf) -> swingletree_count::Answer {
    crate::count(cnf, &mut runtime(swingletree::Backend::Cpu))
}

#[test]
fn decompresses_by_extension_and_refuses_a_cut_file() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(SAMPLE.as_bytes()).unwrap();
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), Default::default());
    bzip2.write_all(SAMPLE.as_bytes()).unwrap();
    let xz = include_bytes!("../data/sample.cnf.xz").to_vec();
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in
        [("a.cnf.GZ", gzip.finish().unwrap()), ("a.bz2", bzip2.finish().unwrap()), ("a.xz", xz)]
    {
        let path = folder.path().join(name);
        std::fs::write(&path, &bytes).unwrap();
        assert_eq!(count(&Cnf::open(&path).unwrap()).count.to_string(), "4", "{name}");
        std::fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
        assert!(matches!(Cnf::open(&path).unwrap_err().fault, Fault::Io(_)), "{name}");
        assert!(matches!(Cnf::read(&bytes[..]).unwrap_err().fault, Fault::NotText), "{name}");
    }
}

#[test]
fn the_way_a_file_was_saved_does_not_matter() {
    let clean = "c t wmc\np cnf 2 1\nc p weight 1 2.5e-1 0\n1 2 0\n";
    let saved = [
        clean.replace('\n', "\r"),
        clean.replace('\n', " \r\n\r\n"),
        clean.replace(' ', "\u{a0}"),
        clean.to_uppercase(),
    ];
    for text in saved {
        assert_eq!(count(&read(&text)).count.to_string(), "1.25000000000000e0", "{text:?}");
    }
    assert!(Cnf::read(&b"c caf\xe9\np cnf 1 0"[..]).is_ok());
}

#[test]
fn a_fault_names_its_line_and_cause() {
    for (text, message) in [
        ("p cnf 4000001 1", "line 1: 4000001 variables are more than the limit of 4000000"),
        ("p cnf 1 99999999999", "line 1: 99999999999 clauses are more than the limit"),
        ("p cnf -1 1", "line 1: expected a count, found \"-1\""),
        ("p cnf 1 1\np cnf 1 1", "line 2: a second header"),
        ("p cnf 1 1\n-9223372036854775808 0", "line 2: variable 9223372036854775808 is outside"),
        ("p cnf 1 0\nc p weight 1 nan 0", "line 2: expected a weight"),
        ("p cnf 1 0\nc p weight 1 0,5 0", "line 2: expected a weight"),
        ("p cnf 1 0\nc p weight 1 1/0 0", "line 2: expected a weight"),
        ("p cnf 1 0\nc p weight 1 1e999999999 0", "line 2: expected a weight"),
        ("p cnf 1 0\nc p weight 1 1.5 0", "line 2: literal -1 has no weight"),
        ("p cnf 1 0\nc p weight 1 .5 0\nc p weight 1 .6 0", "line 3: this contradicts line 2"),
        ("p cnf 1 0\nw 1 .5\nc p weight 1 .5 0", "line 3: this contradicts line 2"),
        ("p cnf 1 0\nw -1 0.5", "line 2: `w VARIABLE P`"),
        ("c t mc\nc t pmc\np cnf 1 0", "line 2: this contradicts line 1"),
        ("c p show 2 0\np cnf 1 0", "line 1: variable 2 is outside"),
        ("c ind 2 0\np cnf 1 0", "line 1: variable 2 is outside"),
        ("c t amc-complex\np cnf 1 0", "line 1: expected the task `mc`"),
        ("c t maxsat\np cnf 1 0", "line 1: expected the task `mc`"),
        ("p cnf 1 0\nc p exist 1 0", "line 2: expected `show` or `weight`"),
        ("c t mc\np wcnf 2 1\n1 2 0", "`p wcnf` with no weight line"),
        ("p cnf 2 3\n1 2 0\n-1", "the header declares 3 clauses, but only 2 follow"),
        ("p wcnf 2 2\nw 1 .5 0\n1 2 0", "the header declares 2 clauses, but only 1 follow"),
        ("p cnf 3 2\nw 1 .5\n1 2\n2 3", "no clause is closed"),
        ("p cnf 2 1\n1 2 0 0", "line 2: a lone 0 beyond the header's 1 clauses"),
        ("p cnf 2 1\n1 2 0\n%\n0 -1 0", "the `%` on line 3 ends the input, so line 4"),
        ("p cnf 2 1\n1 2 0\n%\n0\nc p show 1 0", "the `%` on line 3 ends the input, so line 5"),
        ("p cnf 2 1\n1 2 0\n%\nc MUST MULTIPLY BY 2", "the `%` on line 3 ends the input, so line 4"),
        ("p cnf 1 0\nc ind 1 0\nw 1 .5", "line 2: with weights, `c ind` is ambiguous"),
        ("p cnf 1 0\nc ind 1 0\nc p weight 1 .5 0", "line 2: with weights, `c ind` is ambiguous"),
        ("p cnf 1 0\nc MUST MULTIPLY BY", "line 2: expected a multiplier"),
        ("p cnf 1 0\nc MUST MULTIPLY BY 2**4000001", "line 2: expected a multiplier"),
        ("p cnf 1 0\nc MUST MULTIPLY BY 2 + 3i", "line 2: expected the end of the line"),
        ("p cnf 1 0\nc MUST MULTIPLY BY 2\nc MUST MULTIPLY BY 2", "line 3: a second multiplier"),
        ("c t mc\np cnf 1 0\nc MUST MULTIPLY BY 1/3", "line 3: this multiplier is no natural number"),
    ] {
        let error = Cnf::read(text.as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(message), "{text:?}: {error}");
    }
}

#[test]
fn lines_that_the_task_cannot_use_are_ignored_with_a_warning() {
    let cnf = read("c t mc\np cnf 2 0\nc p weight 1 0.5 0\nc p weight 2 0.5 0\nc p show 1 0");
    assert_eq!(cnf.warnings().iter().map(|warning| warning.line).collect::<Vec<_>>(), [3, 5]);
    assert_eq!(count(&cnf).count.to_string(), "4");
}

#[test]
fn one_minus_a_weight_keeps_its_digits() {
    let cnf = read("p cnf 1 1\nc p weight 1 0.99999999999999999997 0\n-1 0");
    assert_eq!(count(&cnf).count.to_string(), "3.00000000000000e-20");
}

#[test]
fn weights_that_cancel_are_counted_exactly() {
    let text = |weight| format!("p cnf 2 1\nc p weight 1 {weight} 0\nc p weight -1 2 0\n1 2 0");
    let answer = count(&read(&text("-1.00000000000000000003")));
    assert_eq!(answer.count.to_string(), "-6.00000000000000e-20");
    assert!(answer.to_string().ends_with("c s exact arb frac -3/50000000000000000000\n"), "{answer}");
    assert_eq!(count(&read(&text("-1"))).fraction.unwrap().to_string(), "0/1");
    assert_eq!(count(&read(&text("-3"))).fraction, None);
}

/// The task, the count and the lines that are warned of. Writing the formula out must keep the first two.
fn reading(text: &str, strictness: Strictness) -> String {
    let cnf = Cnf::read_with(text.as_bytes(), strictness).unwrap();
    let answer = count(&cnf);
    assert_eq!(count(&read(&cnf.to_string())).to_string(), answer.to_string(), "{text:?}");
    let lines: Vec<_> = cnf.warnings().iter().map(|warning| warning.line).collect();
    format!("{} {} {lines:?}", answer.kind, answer.count)
}

#[test]
fn lines_after_the_sample_change_its_count_as_they_say() {
    for (more, expected) in [
        ("c ind 1 0", "pmc 2 []"),
        ("c ind 1 0\nc ind 2\n", "pmc 3 []"),
        ("c ind 1 0\nc p show 2 0", "pmc 3 []"),
        ("c ind 1 0\nc t mc", "mc 4 [4]"),
        ("c ind 1 0\nc t wmc\nc p weight 1 1/4 0\nc p weight -1 3/4 0", "wmc 1.50000000000000e0 [4]"),
        ("c ind 1 0\nc t pwmc\nc p weight 1 1/4 0\nc p weight -1 1/2 0", "pwmc 7.50000000000000e-1 []"),
        ("c MUST MULTIPLY BY 7", "mc 28 []"),
        ("c MUST MULTIPLY BY 7 0", "mc 28 []"),
        ("c MUST MULTIPLY BY 14/2", "mc 28 []"),
        ("c MUST MULTIPLY BY 0", "mc 0 []"),
        ("c MUST MULTIPLY BY 2**70", "mc 4722366482869645213696 []"),
        ("c MUST MULTIPLY BY 100000000000000000000001", "mc 400000000000000000000004 []"),
        ("c MUST MULTIPLY BY 3/8 0", "wmc 1.50000000000000e0 []"),
        ("c MUST MULTIPLY BY -2\nc t wmc", "wmc -8.00000000000000e0 []"),
        ("c p show 1 0\nc p optshow 1 0\nc MUST MULTIPLY BY 3 0", "pmc 6 []"),
        ("c p cnf 9 9\nc p = 0.5\nc p stands for problem\nc time: 3\nc independent", "mc 4 []"),
        ("c t is the time", "mc 4 [4]"),
        ("%\n0\n% more\nc a comment\n\u{1a}", "mc 4 []"),
    ] {
        assert_eq!(reading(&format!("{SAMPLE}{more}"), Strictness::Strict), expected, "{more:?}");
    }
}

#[test]
fn the_weight_of_an_optionally_projected_variable_counts() {
    let equal = "p cnf 2 2\n1 -2 0\n-1 2 0\nc p show 1 0\nc p optshow 1 2 0\n";
    let text = format!("{equal}c p weight 2 1/4 0\nc p weight -2 1/2 0");
    assert_eq!(reading(&text, Strictness::Strict), "pwmc 7.50000000000000e-1 []");
}

#[test]
fn a_multiplier_of_zero_leaves_a_weighted_formula_satisfiable() {
    let answer = count(&read(&format!("c t wmc\n{SAMPLE}c MUST MULTIPLY BY 0")));
    assert!(answer.satisfiable && answer.count.estimate().is_zero());
}

#[test]
fn a_short_file_is_counted_on_request_or_in_cachets_dialect() {
    let short = "p cnf 2 5\n1 2 0\n";
    assert_eq!(reading(short, Strictness::AllowMissingClauses), "mc 3 [1]");
    assert_eq!(reading(&format!("{short}w 1 .5"), Strictness::Strict), "wmc 7.50000000000000e-1 [1]");
}

#[test]
fn the_first_releases_reading_is_kept_whole() {
    let text = "c t amc-complex\np cnf 3 9\nc ind 1 0\nc p exist 1 0\n1 2 0\nc MUST MULTIPLY BY 5\n%\n-1 0";
    assert_eq!(reading(text, Strictness::FirstRelease), "mc 6 [1, 2]");
    assert_eq!(reading("p cnf 2 1\n1 2 0\n0", Strictness::FirstRelease), "mc 0 [1]");
    assert_eq!(reading("p wcnf 2 2\n1\n2", Strictness::FirstRelease), "wmc 3.00000000000000e0 [1, 3]");
}
