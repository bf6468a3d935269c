//! Compression, limits and messages.

use crate::{read, runtime};
use std::io::Write;
use swingletree_count::{Cnf, Fault};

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
fn cancellation_is_reported() {
    let text = |weight| format!("p cnf 2 1\nc p weight 1 {weight} 0\nc p weight -1 2 0\n1 2 0");
    assert!(count(&read(&text("-1.00000001"))).cancellation.is_some_and(|lost| lost.digits > 8.0));
    assert_eq!(count(&read(&text("-3"))).cancellation, None);
}
