//! Loads each graph's kernel once. The context must be current.

use std::collections::HashMap;
use std::ffi::CString;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{ptr, thread};

use cust::sys::{CUfunction_attribute, CUlimit};
use swingletree_device::abi::{Kernel, PROFILED, PageTable};
use tracing::{info_span, warn};

use super::console::Console;
use super::context::Context;
use super::libcuda;
use super::memory::allocate_mapped;
use super::module::{Function, Module};
use super::pages::ConstantPages;
use super::stream::Stream;
use crate::backend::executor::Program;
use crate::error::{Error, Result};
use crate::profile::Code;

/// A user who has waited this long for the driver's compiler is told so.
const PATIENCE: Duration = Duration::from_secs(3);

pub struct Kernels {
    /// By the address of the [`Kernel`], and by whether it is profiled.
    loaded: HashMap<(usize, bool), (Option<ConstantPages>, Function)>,
    /// Made for the first kernel that prints.
    console: Option<Console>,
    capability: u32,
    context: &'static Context,
}

fn inflate(file: &[u8]) -> Vec<u8> {
    miniz_oxide::inflate::decompress_to_vec(file).expect("the builder compressed it")
}

/// Has the driver compile `ptx`, which is the `kind` of kernel of `program`.
fn compile(program: &Program, kind: &str, ptx: Vec<u8>) -> Result<Module> {
    let (graph, (_compiling, done)) = (program.graph_info.name, mpsc::channel::<()>());
    let notice = format!(
        "the driver is compiling the {kind} of `{graph}` for this GPU, which can take a minute. It keeps the \
         result for later runs, in `CUDA_CACHE_PATH` or ~/.nv"
    );
    _ = thread::Builder::new().spawn(move || {
        if done.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            warn!("{notice}");
        }
    });
    Module::load(ptx)
}

impl Kernels {
    pub fn new(context: &'static Context, capability: u32) -> Self {
        Self { loaded: HashMap::new(), console: None, capability, context }
    }

    pub fn get(&mut self, program: &Program) -> Result<&Function> {
        Ok(&self.entry(program)?.1)
    }

    pub fn update_page_tables(
        &mut self,
        program: &Program,
        tables: [&PageTable; 2],
        stream: &Stream,
    ) -> Result<()> {
        self.entry(program)?.0.as_mut().map_or(Ok(()), |pages| pages.update(tables, stream))
    }

    fn entry(&mut self, program: &Program) -> Result<&mut (Option<ConstantPages>, Function)> {
        let kernel = program.kernels.first().ok_or(Error::NoKernel { graph: program.graph_info.name })?;
        let key = (ptr::from_ref(kernel).addr(), program.is_profiled);
        if !self.loaded.contains_key(&key) {
            let function = self.context.gate().between_launches(|| self.load(program, kernel))?;
            self.loaded.insert(key, (ConstantPages::of(&function), function));
        }
        Ok(self.loaded.get_mut(&key).expect("it is loaded"))
    }

    /// A thread's registers in the kernel that is not profiled.
    pub fn plain_registers(&mut self, program: &Program) -> Result<u32> {
        self.get(&Program { is_profiled: false, ..*program })?
            .attribute(CUfunction_attribute::CU_FUNC_ATTRIBUTE_NUM_REGS)
    }

    /// What the compiler made of the kernel that is not profiled.
    pub fn plain_code(&mut self, program: &Program) -> Result<Code> {
        let plain = self.get(&Program { is_profiled: false, ..*program })?;
        let local_bytes = plain.attribute(CUfunction_attribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?;
        Ok(Code::new(program.graph_info, &program.kernels[0], self.capability, local_bytes))
    }

    /// See [`Console::drain`].
    pub fn print_lines(&mut self, has_ended: bool) {
        if let Some(console) = &mut self.console {
            console.drain(has_ended);
        }
    }

    fn load(&mut self, program: &Program, kernel: &Kernel) -> Result<Function> {
        let module = if program.is_profiled {
            self.load_profiled(program, kernel)
        } else {
            self.load_plain(program, kernel)
        }?;
        let symbol = [kernel.symbol, if program.is_profiled { PROFILED } else { "" }].concat();
        let function = Function::find(module, &CString::new(symbol).expect("a symbol is an identifier"))?;
        if kernel.checks_stack {
            self.prepare_stack_and_console(&function)?;
        }
        Ok(function)
    }

    /// Machine code saves compiling the PTX, but a driver may be too old for it.
    fn load_plain(&self, program: &Program, kernel: &Kernel) -> Result<Module> {
        let _span = info_span!("load", kernel = kernel.symbol).entered();
        let load = |file| compile(program, "kernel", inflate(file));
        let newer = || load(kernel.newer_ptx_for(self.capability, false)?).ok();
        self.load_cubin(kernel, false).or_else(newer).map_or_else(|| load(kernel.ptx), Ok)
    }

    fn load_cubin(&self, kernel: &Kernel, is_profiled: bool) -> Option<Module> {
        Module::load(inflate(kernel.cubin_for(self.capability, is_profiled)?)).ok()
    }

    /// A profiled kernel gets the registers that the plain one has, so that as many warps are resident.
    fn load_profiled(&mut self, program: &Program, kernel: &Kernel) -> Result<Module> {
        let registers = self.plain_registers(program)?.next_multiple_of(8).clamp(32, 255);
        let _span = info_span!("load", kernel = kernel.symbol, registers).entered();
        let bound = format!(".maxnreg {registers}");
        let load = |file| {
            let ptx = String::from_utf8_lossy(&inflate(file)).into_owned();
            let lines: Vec<_> =
                ptx.lines().map(|line| if line.starts_with(".maxnreg") { &bound } else { line }).collect();
            compile(program, "profiled kernel", lines.join("\n").into_bytes())
        };
        let newer = || load(kernel.newer_ptx_for(self.capability, true)?).ok();
        self.load_cubin(kernel, true).or_else(newer).map_or_else(|| load(kernel.profiled_ptx), Ok)
    }

    /// Gives a kernel that formats or recurses the stack that the builder states, and the console if it prints.
    fn prepare_stack_and_console(&mut self, function: &Function) -> Result<()> {
        let frame = function.attribute(CUfunction_attribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?;
        let calls = function.read_global(c"swingletree_stack_bytes")?;
        let (needed, mut stack) = ((frame + calls) as usize, 0);
        libcuda::cuCtxGetLimit(&mut stack, CUlimit::CU_LIMIT_STACK_SIZE)
            .check("measure the kernel's stack")?;
        if stack < needed {
            libcuda::cuCtxSetLimit(CUlimit::CU_LIMIT_STACK_SIZE, needed)
                .check_usable("give the kernel its stack")?;
        }
        function.set_global(c"swingletree_console", || {
            let console = match self.console.take() {
                Some(console) => console,
                None => Console::new(allocate_mapped(self.context, Console::BYTES)?),
            };
            Ok(self.console.insert(console).address())
        })
    }
}

impl Drop for Kernels {
    fn drop(&mut self) {
        let _entered = self.context.enter();
        self.context.gate().between_launches(|| self.loaded.clear());
    }
}
