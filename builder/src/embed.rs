//! The table that `graph!` includes, and the compressed files that it names.

use std::fmt::Write;
use std::path::Path;

use miniz_oxide::deflate::compress_to_vec;

use crate::assemble::Assembler;
use crate::error::Error;
use crate::ptx::Kernel;
use crate::write_if_changed;

/// What follows a kernel's symbol in that of its profiled twin.
const PROFILED: &str = "_profiled";
/// Higher levels take twice the time to save a hundredth.
const LEVEL: u8 = 6;

/// Writes each kernel's PTX to `out`, and `kernels.rs`, which is a slice of `abi::Kernel`.
pub fn write_table(kernels: &[Kernel], out: &Path) -> Result<(), Error> {
    let path = |symbol: &str| out.join(symbol).with_extension("ptx");
    let embed = |path: &Path| -> Result<String, Error> {
        let (bytes, packed) = (crate::read(path)?, path.with_added_extension("deflate"));
        write_if_changed(&packed, compress_to_vec(&bytes, LEVEL))?;
        Ok(format!("include_bytes!({packed:?})"))
    };
    for kernel in kernels {
        write_if_changed(&path(&kernel.symbol), &kernel.text)?;
    }
    // A twin is not assembled, since the runtime sets its registers as it loads it.
    let plain: Vec<_> = kernels.iter().filter(|kernel| !kernel.symbol.ends_with(PROFILED)).collect();
    let sources: Vec<_> = plain.iter().map(|kernel| path(&kernel.symbol)).collect();
    let cubins = Assembler::find()?.assemble(&sources)?;

    let mut table = String::from("&[\n");
    for (Kernel { symbol, formats, .. }, source) in plain.into_iter().zip(&sources) {
        let (ptx, twin) = (embed(source)?, embed(&path(&format!("{symbol}{PROFILED}")))?);
        _ = writeln!(table, "    Kernel {{\n        symbol: {symbol:?},\n        formats: {formats},");
        _ = writeln!(table, "        ptx: {ptx},\n        profiled_ptx: {twin},\n        cubins: &[");
        for cubin in cubins.iter().filter(|cubin| cubin.source == source) {
            _ = writeln!(table, "            ({}, {}),", cubin.capability, embed(&cubin.path())?);
        }
        table += "        ],\n    },\n";
    }
    write_if_changed(&out.join("kernels.rs"), table + "]\n").map(drop)
}
