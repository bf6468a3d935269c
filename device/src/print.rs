//! Lines that tasks print.

use core::fmt::Arguments;

#[cfg(not(target_arch = "nvptx64"))]
pub use self::host::{Printer, show};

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

pub fn line(arguments: Arguments<'_>) {
    #[cfg(target_arch = "nvptx64")]
    crate::ptx::print(arguments);
    #[cfg(not(target_arch = "nvptx64"))]
    host::print(arguments);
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

    use crate::abi::Text;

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
        if let Some(text) = Text::of_line(number.unwrap_or(0), arguments) {
            show(&text);
        }
    }

    /// Through `eprintln!`, so that a test's harness captures it.
    pub fn show(text: &Text) {
        let bytes: Vec<_> = text.bytes.iter().take(text.len.get() as usize).map(Cell::get).collect();
        std::eprintln!("{}", String::from_utf8_lossy(&bytes));
    }
}
