//! The table that `graph!` includes, and the compressed files that it names.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use miniz_oxide::deflate::compress_to_vec;

use crate::assemble::{Assembled, Assembler};
use crate::error::Error;
use crate::files::{digest, holds, read, write_if_changed};
use crate::ptx::{Kernel, PROFILED, Procedure};

/// Higher levels take twice the time to save a hundredth.
const LEVEL: u8 = 6;

/// Writes each kernel's PTX to `out`, and `kernels.rs`, which is a slice of `abi::Kernel`. The cubins are there:
/// those of the plain kernels, and the first assembler's of the profiled `twins`.
pub fn write_table(
    kernels: &[Kernel],
    twins: &[Kernel],
    assemblers: &[Assembler],
    out: &Path,
) -> Result<(), Error> {
    let path = |symbol: &str, variant: &str| out.join(format!("{symbol}{variant}.ptx"));
    for Kernel { symbol, text, newer_text, .. } in kernels {
        write_if_changed(&path(symbol, ""), text)?;
        newer_text.iter().try_for_each(|text| write_if_changed(&path(symbol, "_newer"), text))?;
    }

    let mut table = String::from("&[\n");
    for kernel in kernels.iter().filter(|kernel| !kernel.is_profiled()) {
        let Kernel { symbol, checks_stack, allocates, .. } = kernel;
        let both = |variant| {
            Ok::<_, Error>([
                embed(path(symbol, variant))?,
                embed(path(&format!("{symbol}{PROFILED}"), variant))?,
            ])
        };
        let [ptx, profiled] = both("")?;
        let newer = match kernel.newer_text {
            Some(_) => format!("Some([{}])", both("_newer")?.join(", ")),
            None => "None".to_owned(),
        };
        _ = writeln!(table, "    Kernel {{\n        symbol: {symbol:?},");
        _ = writeln!(table, "        checks_stack: {checks_stack},\n        allocates: {allocates},");
        _ = writeln!(table, "        ptx: {ptx},\n        profiled_ptx: {profiled},");
        _ = writeln!(table, "        sm_90: {newer},\n        cubins: &[");
        for assembler in assemblers {
            _ = writeln!(
                table,
                "            ({}, {}),",
                assembler.capability(),
                embed(assembler.cubin(kernel))?
            );
        }
        table += "        ],\n        profiled_cubins: &[";
        let twin = twins.iter().find(|twin| twin.symbol.strip_suffix(PROFILED) == Some(symbol));
        if let Some((twin, first)) = twin.zip(assemblers.first()) {
            _ = write!(table, "({}, {})", first.capability(), embed(first.cubin(twin))?);
        }
        table += "],\n";
        describe(&mut table, kernel, assemblers)?;
        table += "    },\n";
    }
    write_if_changed(&out.join("kernels.rs"), table + "]\n")
}

/// Writes the fields that a profile shows.
fn describe(table: &mut String, kernel: &Kernel, assemblers: &[Assembler]) -> Result<(), Error> {
    *table += "        assembled: &[\n";
    for assembler in assemblers {
        let Assembled { spilled_bytes, code_bytes, .. } = assembler.assembled(kernel)?;
        let fields = format!("spilled_bytes: {spilled_bytes}, code_bytes: {code_bytes}");
        _ = writeln!(table, "            ({}, Assembled {{ {fields} }}),", assembler.capability());
    }
    *table += "        ],\n        procedures: &[\n";
    for procedure @ Procedure { id, frame_bytes, instructions, .. } in &kernel.procedures {
        let fields = format!("frame_bytes: {frame_bytes}, instructions: {instructions}");
        _ = writeln!(
            table,
            "            ProcedureCode {{ id: {id}, registers: {}, {fields} }},",
            procedure.registers()
        );
    }
    *table += "        ],\n";
    Ok(())
}

/// Compresses a file, and returns the expression that includes the result. A build script is not optimised,
/// so a stamp spares it the work for a file that is as it was.
fn embed(path: PathBuf) -> Result<String, Error> {
    let (contents, packed) = (read(&path)?, path.with_added_extension("deflate"));
    let (stamp, current) =
        (packed.with_added_extension("stamp"), || read(&packed).map(|old| digest((&contents, old))));
    if !current().is_ok_and(|digest| holds(&stamp, digest)) {
        write_if_changed(&packed, compress_to_vec(&contents, LEVEL))?;
        write_if_changed(&stamp, current()?)?;
    }
    Ok(format!("include_bytes!({packed:?})"))
}
