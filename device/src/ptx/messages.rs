//! How the text of a panic or of a printed line leaves the GPU.

use core::arch::{asm, global_asm};
use core::fmt::{Arguments, Write};
use core::mem::transmute;
use core::panic::{PanicInfo, PanicMessage};
use core::sync::atomic::Ordering::{Relaxed, Release};
use core::{ptr, slice};

use super::{Gpu, own_warp};
use crate::abi::{ConsoleSlot, Fault, Text};
use crate::hardware::{Atomics, Scope, Update};

// The runtime stores the console's address here as it loads the kernel.
global_asm!(".visible .global .align 8 .u64 swingletree_console;");

#[inline(never)]
pub fn print(arguments: Arguments<'_>) {
    let number = Gpu::<false>::update(&own_warp().control().printed, Update::Add(1), Relaxed, Scope::Device);
    let Some(text) = Text::of_line(number, arguments) else { return };
    // SAFETY: the console has a slot for each line that is composed, and this one is this lane's.
    unsafe {
        let console: *mut ConsoleSlot;
        asm!("ld.global.u64 {}, [swingletree_console];", out(reg64) console, options(nostack));
        let slot = console.add(number as usize);
        (&raw mut (*slot).text).write(text);
        Gpu::<false>::store(&(*slot).is_written, 1, Release, Scope::System);
    }
}

/// Records the panic and ends the lane. A trap would make the whole process lose the GPU.
#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    let (file, line) = info.location().map_or(("", 0), |location| (location.file(), location.line()));
    own_warp().fail_at(Fault::Panic, file, line, |text| {
        match info.message().as_str() {
            Some(message) => text.push(message.as_bytes()),
            None => push_without_values(text, info.message()),
        }
        swingletree_format_panic(text, info);
    })
}

/// The builder removes the call to this from kernels that are not to pay for formatting.
#[unsafe(no_mangle)]
#[inline(never)]
fn swingletree_format_panic(mut text: &Text, info: &PanicInfo) {
    text.len.set(0);
    _ = write!(text, "{}", info.message());
}

/// Writes a message that has arguments, with `{}` for each.
///
/// `core` keeps it as a run of pieces: a length and that much text, or a placeholder's marker with
/// its options, and at last a zero. That is not promised, so a sample is checked first.
#[inline(always)]
fn push_without_values(text: &Text, message: PanicMessage<'_>) {
    const PLACEHOLDER: u8 = 0xc0;
    const LONG_TEXT: u8 = 0x80;
    // SAFETY: arguments are two pointers. Nothing is read past a byte that differs from the sample's,
    // or past the zero that ends the pieces.
    unsafe {
        let pieces = |arguments: Arguments<'_>| transmute::<Arguments<'_>, [*const u8; 2]>(arguments)[0];
        let (value, expected) = (0u8, [1, b'<', PLACEHOLDER, 1, b'>', 0]);
        let sample = format_args!("<{value}>");
        if !(0..).zip(expected).all(|(index, byte)| pieces(sample).add(index).read() == byte) {
            return;
        }
        let mut next = pieces(*transmute::<PanicMessage<'_>, &Arguments<'_>>(message));
        let mut take = |len: usize| {
            next = next.add(len);
            slice::from_raw_parts(next.sub(len), len)
        };
        loop {
            let piece = match take(1)[0] {
                0 => return,
                len @ ..LONG_TEXT => take(len.into()),
                LONG_TEXT => {
                    let len = ptr::read(take(2).as_ptr().cast());
                    take(u16::from_le_bytes(len).into())
                }
                marker => {
                    take(usize::from(marker & 1) * 4 + (marker & 0b1110).count_ones() as usize * 2);
                    b"{}"
                }
            };
            text.push(piece);
        }
    }
}
