//! What tasks print, and the values in their panics, reach the host.

use std::ops::Range;
use std::process::Command;
use std::{env, thread};

use swingletree::{Error, Result, Runtime};
use swingletree_suite::graph::messages::{
    COMPARE, Messages, OVERRUN, PRINT, PRINT_BROKEN, PRINT_LONG, Speak,
};

use crate::machine::Machine;

everywhere! {
    a_graph_that_prints_has_values_in_its_panics,
    lines_are_whole_and_bounded,
}

/// Set for the process whose standard error a test reads, to the seed that it is to run.
const SPEAKER: &str = "SUITE_SPEAKER";
const MOST_LINES: usize = 4096;

fn speak(runtime: &mut Runtime, deed: u32, tasks: Range<u64>) -> Result<()> {
    runtime.job::<Messages>(()).spawn_range::<Speak>(deed, tasks).run().map(drop)
}

fn a_graph_that_prints_has_values_in_its_panics(machine: &Machine) {
    let runtime = &mut machine.start();
    let compared = "assertion `left == right` failed: task 7\n  left: Point { x: 7, y: 1.75 }\n right: Point { x: 1, y: 0.5 }";
    for (deed, expected) in [
        (COMPARE, compared),
        (OVERRUN, "index out of bounds: the len is 3 but the index is 7"),
        (PRINT_BROKEN, "it cannot be shown"),
    ] {
        let error = speak(runtime, deed, 7..8).unwrap_err();
        assert!(matches!(&error, Error::Panic { message, .. } if message == expected), "{error}");
    }
}

fn lines_are_whole_and_bounded(machine: &Machine) {
    let seed = machine.seed().to_string();
    if let Ok(wanted) = env::var(SPEAKER) {
        if wanted == seed {
            let runtime = &mut machine.start_with(|options| options.slice = None);
            for (deed, tasks) in [(PRINT, 0..6000), (PRINT_LONG, 5..6), (PRINT, 0..300)] {
                speak(runtime, deed, tasks).unwrap();
            }
        }
        return;
    }
    let mut speaker = Command::new(env::current_exe().unwrap());
    speaker.args(["--exact", "--include-ignored", "--nocapture", thread::current().name().unwrap()]);
    let output = speaker.env(SPEAKER, seed).output().unwrap();
    let printed = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{printed}");

    let line = |x: usize| {
        let y = x as f64 / 4.0;
        format!("task {x:04}: Point {{ x: {x}, y: {y:?} }}, {y:.40}")
    };
    let mut lines: Vec<_> = printed.lines().collect();
    assert_eq!(lines.len(), MOST_LINES + 1 + 1 + 300);
    let (flood, rest) = lines.split_at_mut(MOST_LINES + 1);
    flood.sort_unstable();
    assert_eq!(flood[0], "(later lines of this launch are dropped)");
    assert!(flood.is_sorted_by(|one, next| one < next));
    assert!(flood[1..].iter().all(|found| *found == line(found[5..9].parse().unwrap())));
    assert_eq!(rest[0], format!("task {:-<247}", 5));
    rest[1..].sort_unstable();
    assert_eq!(rest[1..], (0..300).map(line).collect::<Vec<_>>());
}
