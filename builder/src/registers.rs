//! Chooses a kernel's limit on registers, and says where it uses local memory all the same.

use crate::error::Error;
use crate::ptx::{Kernel, LIMITS, Procedure};

/// A further register has never saved more bytes of spills than this, so some limits need no trial.
const MOST_BYTES_SAVED: u32 = 32;

/// Spills up to the size of a thread's registers are mostly the scheduler's, around its rare calls. So are
/// twice as many, if the procedures have few live values.
fn is_tolerable(kernel: &Kernel, spilled_bytes: u32, registers: u32) -> bool {
    let is_roomy = kernel.procedures.iter().all(|procedure| procedure.registers() <= registers);
    spilled_bytes <= registers * if is_roomy { 8 } else { 4 }
}

/// Gives `kernel` the lowest limit at which it spills little, so that the most warps are resident.
/// `assemble` returns the bytes that it spills, and so does this.
pub fn choose(
    kernel: &mut Kernel,
    mut assemble: impl FnMut(&Kernel) -> Result<u32, Error>,
) -> Result<u32, Error> {
    let (mut limit, most) = kernel.choices.clone().into_inner();
    loop {
        kernel.set_registers(limit);
        let spilled = assemble(kernel)?;
        if is_tolerable(kernel, spilled, limit) || limit == most {
            return Ok(spilled);
        }
        let may_do = |next: &u32| {
            is_tolerable(kernel, spilled.saturating_sub(MOST_BYTES_SAVED * (next - limit)), *next)
        };
        limit = LIMITS.into_iter().filter(|next| *next > limit).find(may_do).unwrap_or(most).min(most);
    }
}

/// `spilled` is 0 if no `ptxas` has told.
pub fn warnings(kernel: &Kernel, spilled: u32) -> Vec<String> {
    let Kernel { registers, most_registers, procedures, .. } = kernel;
    let (graph, mut warnings) = (kernel.graph(), Vec::new());
    let largest = procedures
        .iter()
        .filter(|procedure| !procedure.is_cold)
        .max_by_key(|procedure| procedure.live_values);
    // A cold procedure is meant to spill, and `ptxas` does not say whose spills are whose.
    let is_spilling = |largest: &&Procedure| {
        !is_tolerable(kernel, spilled, *registers)
            && (largest.registers() > *registers || !procedures.iter().any(|procedure| procedure.is_cold))
    };
    if let Some(largest) = largest.filter(is_spilling) {
        let other_remedy = match registers < most_registers {
            true => format!(", or give the graph more `registers:`, up to {most_registers}"),
            false if *registers < 255 => {
                ". Its tasks of many threads leave no room for more registers".to_owned()
            }
            false => String::new(),
        };
        warnings.push(format!(
            "`{graph}` spills {spilled} bytes to local memory at {registers} registers, and `{}` needs the most. \
             Keep fewer values alive in it, split it, or give its tasks more threads{other_remedy}",
            largest.name
        ));
    }
    warnings.extend(procedures.iter().filter(|procedure| procedure.frame_bytes != 0 && !procedure.is_cold).map(|procedure| {
        format!(
            "`{}` of `{graph}` uses a stack frame of {} bytes in local memory, for an array with a variable index \
             or a reference that a call takes. Loop over the whole array with constant bounds, pack it into an \
             integer, or use the task's scratch",
            procedure.name, procedure.frame_bytes
        )
    }));
    warnings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ptx::tests::with_bounds;

    /// The limits that are tried for a kernel that spills 16 bytes for each register that it lacks.
    fn tried(threads: u32, asked: u32, needed: u32) -> (Vec<u32>, Vec<String>) {
        let (mut kernel, mut limits) = (with_bounds(threads, asked), Vec::new());
        let procedure =
            |name: &str, live_values| Procedure { name: name.into(), live_values, ..Procedure::default() };
        kernel.procedures = vec![procedure("Small", 1), procedure("Large", 500)];
        let assemble = |kernel: &Kernel| {
            assert!(kernel.text.contains(&format!(".maxnreg {}\n", kernel.registers)));
            limits.push(kernel.registers);
            Ok(16 * needed.saturating_sub(kernel.registers))
        };
        let spilled = choose(&mut kernel, assemble).unwrap();
        (limits, warnings(&kernel, spilled))
    }

    #[test]
    fn the_lowest_limit_that_spills_little_is_taken() {
        for (needed, limits) in
            [(80, &[64][..]), (81, &[64, 80]), (150, &[64, 96, 128]), (200, &[64, 128, 168])]
        {
            assert_eq!(tried(256, 0, needed), (limits.to_vec(), vec![]), "{needed}");
        }
    }

    #[test]
    fn the_schedulers_spills_do_not_raise_the_limit_of_small_procedures() {
        let mut kernel = with_bounds(256, 0);
        assert_eq!((choose(&mut kernel, |_| Ok(500)).unwrap(), kernel.registers), (500, 64));
    }

    #[test]
    fn a_cold_procedure_hides_only_its_own_spills() {
        for (live_values, is_reported) in [(10, false), (200, true)] {
            let mut kernel = with_bounds(256, 64);
            kernel.procedures = vec![
                Procedure { name: "Hot".into(), live_values, ..Procedure::default() },
                Procedure { name: "Cold".into(), live_values: 500, is_cold: true, ..Procedure::default() },
            ];
            assert_eq!(warnings(&kernel, 2000).concat().contains("`Hot` needs the most"), is_reported);
        }
    }

    #[test]
    fn spills_that_remain_are_reported_with_what_could_help() {
        for (threads, asked, limit, advice) in [
            (256, 40, 40, "up to 255"),
            (256, 0, 168, "up to 255"),
            (1024, 0, 64, "no room"),
            (512, 200, 128, "no room"),
        ] {
            let (limits, warnings) = tried(threads, asked, 300);
            assert_eq!(limits.last(), Some(&limit));
            let start = format!(
                "spills {} bytes to local memory at {limit} registers, and `Large`",
                16 * (300 - limit)
            );
            assert!(warnings[0].contains(&start) && warnings[0].contains(advice), "{warnings:?}");
        }
    }
}
