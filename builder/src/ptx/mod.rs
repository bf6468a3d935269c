//! Turns the compiler's PTX into a module for each kernel, with the passes that a correct kernel
//! needs (`required`) and those that only gain speed (`speed`).

mod flow;
mod inlining;
mod kernel;
mod module;
mod names;
mod procedures;
mod required;
mod speed;
#[cfg(test)]
pub mod tests;
mod uniformity;

use std::collections::HashMap;

use rustc_demangle::demangle;

pub use self::kernel::{Kernel, PROFILED};
use self::module::{FORMAT_PANIC, Module};
pub use self::procedures::Procedure;
use self::procedures::procedures;
pub use self::required::bounds::LIMITS;
use self::required::bounds::{Bounds, limit_registers};
pub use self::required::capability::{NEWER, NEWER_HEADER};
pub use self::required::remainders::REMAINDERS;
pub use self::required::stack::STACK_OVERFLOW;
use self::required::{capability, constants, remainders, stack, steps, validate};
pub use self::speed::Pass;
pub use self::speed::meetings::LANE_EXITED;
use crate::error::Error;

/// The page table, which the runtime fills in every kernel that it loads.
const PAGES: &str = "swingletree_pages";
const ALLOCATOR: &str = "swingletree_device::scheduler::alloc::heap::allocate";

pub struct Options {
    /// Whether every kernel is to put the values in its panics' messages, which makes it slower.
    pub formats_panics: bool,
    pub passes: Vec<Pass>,
}

pub fn kernels(text: &str, options: &Options) -> Result<Vec<Kernel>, Error> {
    let mut whole = Module::parse(text);
    whole.declare_first(STACK_OVERFLOW);
    whole.declare_first(LANE_EXITED);
    remainders::call_exact_remainders(&mut whole);
    let unformatted = (!options.formats_panics).then(|| speed::formatting::without_formatting(&whole));
    let (mut kernels, mut analysed) = (Vec::new(), HashMap::new());
    for (symbol, bounds) in whole.bodies().filter_map(|item| Some((&*item.name, Bounds::of(item)?))) {
        // The driver compiles all that it loads, so a kernel gets only what it uses.
        let roots = [symbol, PAGES, STACK_OVERFLOW, LANE_EXITED];
        let direct = unformatted.as_ref().map(|module| module.extract(&roots));
        let direct = direct.filter(|module| !module.calls_through_pointers());
        let mut module = direct.unwrap_or_else(|| whole.extract(&roots));

        // A profiled kernel runs with the registers of the plain one, so its stack is sized for those.
        let plain = symbol.strip_suffix(PROFILED).unwrap_or(symbol);
        let procedures = analysed.entry(plain).or_insert_with(|| {
            whole.bodies().find(|item| item.name == plain).map_or(Vec::new(), |item| procedures(&whole, item))
        });
        let hot = procedures.iter().filter(|procedure| !procedure.is_cold);
        let registers = bounds.limit_for(hot.map(Procedure::registers).max().unwrap_or(0));
        limit_registers(&mut module, symbol, registers);
        steps::count_steps(&mut module);
        options.passes.iter().for_each(|pass| pass.apply(&mut module, &bounds));
        let checks_stack = stack::add_checks(&mut module, symbol, registers);
        let mut module = module.extract(&[symbol, PAGES]);
        constants::move_to_constant_memory(&mut module)?;
        validate::validate(&module)?;

        // The checks of the stack count on the estimate. And `ptxas` does not say which spills are a cold procedure's.
        let keeps_estimate = checks_stack || procedures.iter().any(|procedure| procedure.is_cold);
        let text = names::renumber(&module.to_string());
        kernels.push(Kernel {
            symbol: symbol.to_owned(),
            text: capability::portable(&text),
            newer_text: capability::newer(&text),
            registers,
            choices: if keeps_estimate { registers..=registers } else { bounds.choices() },
            most_registers: bounds.most_registers(),
            procedures: procedures.clone(),
            checks_stack,
            formats: module.bodies().any(|item| item.name == FORMAT_PANIC),
            allocates: module
                .bodies()
                .any(|item| format!("{:#}", demangle(&item.name)).starts_with(ALLOCATOR)),
            task_call: inlining::find_task_call(&module),
        });
    }
    if kernels.is_empty() { Err(Error::NoGraph) } else { Ok(kernels) }
}
