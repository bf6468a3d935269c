//! Tasks that print, or whose assertions fail.

use core::fmt;

use swingletree::{Kind, Procedure, Task, graph, print_line};

/// What each task does.
pub const PRINT: u32 = 0;
pub const PRINT_LONG: u32 = 1;
pub const COMPARE: u32 = 2;
pub const OVERRUN: u32 = 3;
/// It prints a value whose `Display` panics.
pub const PRINT_BROKEN: u32 = 4;

#[derive(Debug, PartialEq)]
struct Point {
    x: u64,
    y: f64,
}

struct Broken;

impl fmt::Display for Broken {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        panic!("it cannot be shown")
    }
}

pub struct Speak;

impl Procedure for Speak {
    type Graph = Messages;
    type Payload = u32;
    type Scratch = ();
    const KIND: Kind = Kind::Range;

    fn run(deed: u32, task: &impl Task<Self>) {
        let index = task.index();
        let point = Point { x: index, y: index as f64 / 4.0 };
        match deed {
            PRINT => print_line!("task {index:04}: {point:?}, {:.40}", point.y),
            PRINT_LONG => print_line!("task {:-<1000}", index),
            COMPARE => assert_eq!(point, Point { x: 1, y: 0.5 }, "task {index}"),
            OVERRUN => task.accumulate([1, 2, 3][index as usize]),
            _ => print_line!("{Broken}"),
        }
    }
}

graph! { pub Messages { totals: u64, procedures: [Speak] } }
