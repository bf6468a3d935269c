//! Refuses PTX that would assemble, and then fail to load, hang, or race.

use crate::error::Error;
use crate::ptx::module::Module;

pub fn validate(module: &Module) -> Result<(), Error> {
    for item in &module.items {
        // The driver provides `vprintf`, and no other function.
        if item.text.starts_with(".extern .func") && item.name != "vprintf" {
            return Err(Error::Unresolved(item.name.clone()));
        }
        item.text.lines().try_for_each(validate_line)?;
    }
    Ok(())
}

fn validate_line(line: &str) -> Result<(), Error> {
    let instruction = line.split_whitespace().find(|word| !word.starts_with('@')).unwrap_or_default();
    let problem = match instruction.split('.').next().unwrap_or_default() {
        "bar" | "barrier" if instruction.starts_with("bar.sync") || instruction.contains(".aligned") => {
            "a barrier that hangs if a warp's lanes reach it from different places"
        }
        // The device crate marks its own accesses to host memory.
        "ld" | "st" | "fence" | "membar" if instruction.contains(".sys") && !line.ends_with("// host") => {
            "which comes from `core`'s atomics: they are slow here, and lose their ordering. Use `Cells`"
        }
        _ => return Ok(()),
    };
    Err(Error::Instruction { instruction: instruction.to_owned(), problem })
}
