//! A graph's compiled kernel.

/// What follows a kernel's symbol in that of its profiled twin.
pub const PROFILED: &str = "_profiled";

/// A compiled kernel, embedded by the build script. Its files are compressed with DEFLATE.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    pub symbol: &'static str,
    /// Whether it formats text or recurses, so that the runtime must set its stack.
    pub checks_stack: bool,
    /// Whether it has the heap's allocator.
    pub allocates: bool,
    pub ptx: &'static [u8],
    pub profiled_ptx: &'static [u8],
    /// Those two for compute capability 9.0 and later, if the kernel uses instructions that came with it.
    pub sm_90: Option<[&'static [u8]; 2]>,
    /// Machine code, by compute capability (90 for 9.0).
    pub cubins: &'static [(u32, &'static [u8])],
    /// The same for the profiled twin, if the driver would take long over its PTX.
    pub profiled_cubins: &'static [(u32, &'static [u8])],
    /// For a profile to show: what each of `cubins` came to, and what each procedure needs.
    pub assembled: &'static [(u32, Assembled)],
    pub procedures: &'static [ProcedureCode],
}

/// What `ptxas` made of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Assembled {
    pub spilled_bytes: u32,
    pub code_bytes: u32,
}

/// One procedure's part of a kernel's PTX.
#[derive(Clone, Copy, Debug)]
pub struct ProcedureCode {
    pub id: u32,
    /// An estimate, from the values that are live at once.
    pub registers: u32,
    pub frame_bytes: u32,
    pub instructions: u32,
}

/// The best of what was made for each capability. A GPU also runs the code of the earlier GPUs of its major version.
fn best_for<T: Copy>(capability: u32, made: &[(u32, T)]) -> Option<T> {
    let runs = |made_for: u32| made_for / 10 == capability / 10 && made_for <= capability;
    made.iter()
        .filter(|(made_for, _)| runs(*made_for))
        .max_by_key(|(made_for, _)| made_for)
        .map(|made| made.1)
}

impl Kernel {
    /// The best machine code for a GPU.
    pub fn cubin_for(&self, capability: u32, is_profiled: bool) -> Option<&'static [u8]> {
        best_for(capability, if is_profiled { self.profiled_cubins } else { self.cubins })
    }

    pub fn assembled_for(&self, capability: u32) -> Option<Assembled> {
        best_for(capability, self.assembled)
    }

    /// The PTX that is better for a GPU than the portable one, though its driver may be too old for it.
    pub fn newer_ptx_for(&self, capability: u32, is_profiled: bool) -> Option<&'static [u8]> {
        self.sm_90.filter(|_| capability >= 90).map(|texts| texts[usize::from(is_profiled)])
    }

    /// Picks a graph's kernel at compile time, so that a program embeds only those that it uses.
    pub const fn named(symbol: &str, mut kernels: &[Self]) -> Option<Self> {
        while let [kernel, others @ ..] = kernels {
            let (mut wanted, mut found) = (symbol.as_bytes(), kernel.symbol.as_bytes());
            while let ([first, rest @ ..], [other, more @ ..]) = (wanted, found)
                && *first == *other
            {
                (wanted, found) = (rest, more);
            }
            if wanted.is_empty() && found.is_empty() {
                return Some(*kernel);
            }
            kernels = others;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_gets_the_newest_code_that_it_can_run() {
        let cubins: &[(u32, &[u8])] = &[(90, b"90"), (86, b"86"), (80, b"80"), (100, b"100")];
        let sm_90 = Some([&b"plain"[..], b"profiled"]);
        let kernel = Kernel {
            symbol: "",
            checks_stack: false,
            allocates: false,
            ptx: b"",
            profiled_ptx: b"",
            sm_90,
            cubins,
            profiled_cubins: &[],
            assembled: &[],
            procedures: &[],
        };
        let found = [75, 80, 89, 90, 103, 120].map(|gpu| kernel.cubin_for(gpu, false).unwrap_or_default());
        assert_eq!(found, ["", "80", "86", "90", "100", ""].map(str::as_bytes));
        assert_eq!(kernel.newer_ptx_for(89, false), None);
        assert_eq!(kernel.newer_ptx_for(120, true), Some(&b"profiled"[..]));
    }
}
