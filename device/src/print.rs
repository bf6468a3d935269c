//! Lines that tasks print.

use core::fmt::{Arguments, Write};
use core::sync::atomic::AtomicU64;

#[cfg(not(target_arch = "nvptx64"))]
pub use self::host::{Printer, show};
use crate::text::Text;

/// Prints a line to the host's standard error from a procedure, with the syntax of `eprintln!`.
///
/// Each thread that calls it prints a line of its own, which is never mixed with another. A line is
/// cut at 252 bytes, and a launch prints at most 4096. On a GPU they appear while the kernel runs.
///
/// It is for debugging: a kernel that prints is slower, even where the call is not reached.
///
/// ```
/// # use swingletree_device::print_line;
/// # let (depth, bound) = (3, 0.25);
/// print_line!("depth {depth}: {bound:.3}");
/// ```
#[macro_export]
macro_rules! print_line {
    ($($format:tt)+) => {
        $crate::print::line(::core::format_args!($($format)+))
    };
}

/// The lines that a launch prints. One more says that the rest are dropped.
pub const MOST_LINES: u64 = 4096;

/// A line on its way from a GPU. The console is one more than [`MOST_LINES`] of them, in host memory.
#[repr(C)]
pub struct Slot {
    /// Set with release by the lane that took this slot's number, and cleared by the host.
    pub is_written: AtomicU64,
    pub text: Text,
}

pub fn line(arguments: Arguments<'_>) {
    #[cfg(target_arch = "nvptx64")]
    crate::ptx::print(arguments);
    #[cfg(not(target_arch = "nvptx64"))]
    host::print(arguments);
}

/// The `number`th line of a launch, unless it is dropped.
pub(crate) fn compose(number: u64, arguments: Arguments<'_>) -> Option<Text> {
    if number > MOST_LINES {
        return None;
    }
    let text = Text::default();
    if number == MOST_LINES {
        text.push(b"(later lines of this launch are dropped)");
    } else {
        _ = (&text).write_fmt(arguments);
    }
    Some(text)
}

#[cfg(not(target_arch = "nvptx64"))]
mod host {
    extern crate std;

    use core::cell::{Cell, RefCell};
    use core::fmt::Arguments;
    use core::sync::atomic::AtomicU64;
    use core::sync::atomic::Ordering::Relaxed;
    use std::string::String;
    use std::sync::Arc;
    use std::vec::Vec;

    use crate::text::Text;

    std::thread_local! {
        static SERVING: RefCell<Option<Printer>> = const { RefCell::new(None) };
    }

    /// Counts the lines of one launch on the host.
    #[derive(Clone, Default)]
    pub struct Printer(Arc<AtomicU64>);

    impl Printer {
        /// Counts what this thread prints in `lanes`.
        pub fn serve<T>(&self, lanes: impl FnOnce() -> T) -> T {
            let outer = SERVING.replace(Some(self.clone()));
            let result = lanes();
            SERVING.set(outer);
            result
        }
    }

    pub fn print(arguments: Arguments<'_>) {
        let number =
            SERVING.with_borrow(|printer| printer.as_ref().map(|lines| lines.0.fetch_add(1, Relaxed)));
        if let Some(text) = super::compose(number.unwrap_or(0), arguments) {
            show(&text);
        }
    }

    /// Through `eprintln!`, so that a test's harness captures it.
    pub fn show(text: &Text) {
        let bytes: Vec<_> = text.bytes.iter().take(text.len.get() as usize).map(Cell::get).collect();
        std::eprintln!("{}", String::from_utf8_lossy(&bytes));
    }
}
