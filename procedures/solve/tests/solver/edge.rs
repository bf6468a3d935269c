//! The corners of FlatZinc, each a file in `edge/` with its answer in `edge/expected.tsv`.

use include_dir::{Dir, include_dir};
use swingletree::{Backend, Options, Runtime};

use crate::support;

/// Embedded, since a GPU's tests may run away from the checkout.
static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/tests/edge");

fn for_each_case(mut test: impl FnMut(&str, [&str; 6])) {
    let text = |file| FILES.get_file(file).unwrap().contents_utf8().unwrap();
    let table = text("expected.tsv");
    assert_eq!(table.lines().count(), FILES.entries().len(), "a file has no row");
    for row in table.lines().skip(1) {
        let row: [&str; 6] = row.split('\t').collect::<Vec<_>>().try_into().unwrap();
        test(text(row[0]), row);
    }
}

#[test]
fn every_file_gives_its_answer_on_the_cpu() {
    every_file_gives_its_answer(Options::on(Backend::Cpu));
}

#[test]
fn every_file_gives_its_answer_in_the_simulator() {
    every_file_gives_its_answer(Options::on(Backend::Sim));
}

#[test]
#[ignore = "needs a GPU"]
fn every_file_gives_its_answer_on_cuda() {
    every_file_gives_its_answer(Options::on(Backend::Cuda));
}

fn every_file_gives_its_answer(options: Options) {
    let mut runtime = Runtime::with(options).unwrap();
    for_each_case(|text, [file, flags, solutions, last, status, _]| {
        let output = match support::solve_on(&mut runtime, text, flags) {
            Ok(output) => output,
            Err(error) => return assert!(status == "refuse", "{file}: {error}"),
        };
        match solutions {
            "*" => assert!(support::count(&output) > 0, "{file}"),
            count => assert_eq!(support::count(&output).to_string(), count, "{file}"),
        }
        if last != "-" {
            let solution = output.rsplit("----------").nth(1).unwrap().replace(' ', "");
            assert!(solution.contains(last), "{file}: {solution}");
        }
        let marker = output.lines().find(|line| line.starts_with("=====")).unwrap_or("none");
        assert_eq!(marker, status, "{file}");
    });
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    for_each_case(|text, [file, flags, ..]| {
        let expected = support::solve(text, flags);
        let saved = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace(' ', "\t"),
            format!("\u{FEFF}{text}"),
        ];
        for variant in saved {
            assert_eq!(support::solve(variant, flags), expected, "{file}");
        }
        assert_eq!(support::solve([text.as_bytes(), b"% caf\xE9"].concat(), flags), expected, "{file}");
    });
}

#[test]
fn a_file_cut_short_is_refused() {
    for_each_case(|text, [file, ..]| {
        let end = text.rfind(';').unwrap();
        for len in 0..=end {
            assert!(swingletree_solve::read(&text.as_bytes()[..len]).is_err(), "{file} at {len}");
        }
    });
}
