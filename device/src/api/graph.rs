//! A set of procedures that may spawn each other.
#![allow(unsafe_code)]

use super::{GraphInfo, List, Payload, TableSource, Totals};
use crate::abi::Kernel;

/// A set of procedures that run in one kernel. Declare one with [`graph!`](crate::graph!).
///
/// # Safety
/// Only `graph!` may implement it: the scheduler lays memory out by its hidden items, and trusts them.
pub unsafe trait Graph: Sized + 'static {
    /// What every task can read: parameters, and handles to inputs and buffers. At most 2 KiB.
    type Env: Payload;
    /// What the tasks accumulate.
    type Totals: Totals;
    /// What tasks stream to the host.
    type Output: Payload;
    /// What [`Task::tables`](crate::Task::tables) gives.
    type Tables<'a>;

    #[doc(hidden)]
    const HAS_TABLES: bool;
    #[doc(hidden)]
    type Procedures: List<Self>;
    #[doc(hidden)]
    const INFO: GraphInfo;
    /// This graph's kernel, if the crate's build script made one.
    #[doc(hidden)]
    const KERNELS: &'static [Kernel];

    /// Asks `source` for each table, always in the same order.
    #[doc(hidden)]
    fn tables<'a>(env: &Self::Env, source: &mut impl TableSource<'a>) -> Self::Tables<'a>;
}

/// Says that a graph lists the procedure `P`. A generic procedure names it in its bounds for each other generic
/// procedure that it spawns.
///
/// # Safety
/// Only [`graph!`](crate::graph!) may implement it: the scheduler indexes memory by its hidden item.
#[diagnostic::on_unimplemented(
    message = "the graph `{Self}` does not list the procedure `{P}`",
    label = "not in this graph",
    note = "add `{P}` to `procedures: [..]` in the `graph!` that declares `{Self}`",
    note = "if `{P}` is generic here, add `where {Self}: Lists<{P}>` to the function or impl that spawns it"
)]
pub unsafe trait Lists<P>: Graph {
    #[doc(hidden)]
    const ID: u32;
}

/// Declares a graph: a type that lists procedures, and the kernel that runs them.
///
/// Only `procedures` is required, but the fields keep this order:
///
/// | field | meaning | default |
/// |---|---|---|
/// | `version: N` | raise it when a change makes saved tasks mean something else; older checkpoints are then refused | 0 |
/// | `env: T` | [`Graph::Env`] | `()` |
/// | `tables: { name: [T], .. }` | fields of the environment, of type `Input<T>`, that each block copies to shared memory for [`Task::tables`](crate::Task::tables). `name: [T] = env.a.b` names one that lies elsewhere, and `name: [T] = env` the whole environment | none |
/// | `totals: T` | [`Graph::Totals`] | `()` |
/// | `output: T` | [`Graph::Output`] | `()` |
/// | `procedures: [A, B]` | at most 32 procedures | |
/// | `phases: [[A], [A, B]]` | the procedures that may run in each of at most 32 phases | one phase |
/// | `registers: N` | the most registers that a GPU thread may use | the builder chooses |
/// | `spans: [A, B]` | at most 8 names for [`Task::span`](crate::Task::span). Each becomes a constant of the graph | none |
/// | `counters: [C, D]` | the same for [`Task::add_to_counter`](crate::Task::add_to_counter) | none |
#[macro_export]
macro_rules! graph {
    (
        $(#[$attribute:meta])*
        $visibility:vis $name:ident {
            $(version: $version:expr,)?
            $(env: $env:ty,)?
            $(tables: { $($table:ident: [$element:ty] $(= $root:ident $(.$field:tt)*)?),+ $(,)? },)?
            $(totals: $totals:ty,)?
            $(output: $output:ty,)?
            procedures: [$($procedure:ty),+ $(,)?]
            $(, phases: [$([$($active:ty),* $(,)?]),+ $(,)?])?
            $(, registers: $registers:expr)?
            $(, spans: [$($span:ident),+ $(,)?])?
            $(, counters: [$($counter:ident),+ $(,)?])?
            $(,)?
        }
    ) => {
        $(#[$attribute])*
        $visibility struct $name;

        $crate::__graph_part!(@ids $name, 0, $($procedure,)+);
        $($crate::__graph_part!(@probes $name, SpanId, 0, $($span,)+);)?
        $($crate::__graph_part!(@probes $name, CounterId, 0, $($counter,)+);)?

        const _: () = {
            #[allow(private_interfaces, dead_code)]
            pub struct __Tables<'a> {
                $($(pub $table: &'a [$element],)+)?
                __block: ::core::marker::PhantomData<&'a ()>,
            }

            #[allow(unexpected_cfgs)]
            // SAFETY: the list and the graph_info have the same procedures in the same order, and are checked below.
            unsafe impl $crate::Graph for $name {
                type Env = $crate::__graph_part!(@type $($env)?);
                type Totals = $crate::__graph_part!(@type $($totals)?);
                type Output = $crate::__graph_part!(@type $($output)?);
                type Tables<'a> = __Tables<'a>;
                type Procedures = $crate::__graph_part!(@list $($procedure,)+);

                const HAS_TABLES: bool = ::core::mem::size_of::<__Tables>() != 0;
                const INFO: $crate::api::GraphInfo = $crate::api::GraphInfo::of::<Self>(
                    stringify!($name),
                    [$($version,)? 0][0],
                    concat!("swingletree_", stringify!($name), "_", line!()),
                    &[$($crate::api::ProcedureInfo::of::<$procedure>(stringify!($procedure))),+],
                    &[$($(0 $(| 1 << <Self as $crate::Lists<$active>>::ID)*),+)?],
                    [&[$($(stringify!($span)),+)?], &[$($(stringify!($counter)),+)?]],
                );

                #[cfg(swingletree_kernels)]
                const KERNELS: &'static [$crate::abi::Kernel] = {
                    #[allow(unused_imports)]
                    use $crate::abi::{Assembled, Kernel, ProcedureCode};
                    // A constant would be copied into each crate and code unit that uses it.
                    static OWN: Option<Kernel> = Kernel::named(
                        <$name as $crate::Graph>::INFO.symbol,
                        include!(concat!(env!("OUT_DIR"), "/swingletree/kernels.rs")),
                    );
                    OWN.as_slice()
                };
                #[cfg(not(swingletree_kernels))]
                const KERNELS: &'static [$crate::abi::Kernel] = &[];

                #[inline(always)]
                fn tables<'a>(_env: &Self::Env, _source: &mut impl $crate::api::TableSource<'a>) -> __Tables<'a> {
                    __Tables {
                        $($($table: _source.table::<$element>($crate::__graph_part!(@table _env, $table $(= $root $(.$field)*)?)),)+)?
                        __block: ::core::marker::PhantomData,
                    }
                }
            }
        };

        const _: () = $crate::layout::check(&<$name as $crate::Graph>::INFO);

        #[cfg(target_arch = "nvptx64")]
        const _: () = {
            const COUNT: usize = <$name as $crate::Graph>::INFO.procedures.len();

            $crate::__graph_part!(@kernel $name, kernel, "", false, [$($registers,)? 0][0]);
            $crate::__graph_part!(@kernel $name, profiled, "_profiled", true, [$($registers,)? 0][0]);
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __graph_part {
    (@kernel $name:ident, $function:ident, $suffix:literal, $profile:literal, $registers:expr) => {
        #[unsafe(export_name = concat!("swingletree_", stringify!($name), "_", line!(), $suffix))]
        unsafe extern "ptx-kernel" fn $function(
            launch: $crate::abi::Launch,
            stacks: $crate::ptx::Argument<[$crate::abi::StackLayout; COUNT]>,
            env: $crate::ptx::Argument<$crate::api::Bits<<$name as $crate::Graph>::Env>>,
            read_only: Option<&()>,
            writable: *mut u8,
        ) {
            let env = $crate::Payload::from_bits(env.value);
            // SAFETY: the runtime launches this kernel with the memory that `launch` describes.
            unsafe { $crate::ptx::kernel::<$name, { $registers }, $profile>(&launch, &stacks.value, &env, read_only, writable) }
        }
    };
    (@table $env:ident, $table:ident) => { $crate::__graph_part!(@table $env, $table = env.$table) };
    (@table $env:ident, $table:ident = env) => { *$env };
    (@table $env:ident, $table:ident = env $(.$field:tt)+) => {{
        // This refuses a `Deref`, which could give another length each time.
        _ = ::core::mem::offset_of!(Self::Env, $($field).+);
        $env$(.$field)+
    }};
    (@type) => { () };
    (@type $given:ty) => { $given };
    (@list) => { $crate::api::End };
    (@list $head:ty, $($tail:ty,)*) => { $crate::api::Then<$head, $crate::__graph_part!(@list $($tail,)*)> };
    (@probes $name:ident, $kind:ident, $index:expr,) => {};
    (@probes $name:ident, $kind:ident, $index:expr, $head:ident, $($tail:ident,)*) => {
        impl $name {
            /// Names a part of this graph's profile.
            pub const $head: $crate::$kind<Self> = $crate::$kind::new($index);
        }
        const _: $crate::$kind<$name> = $name::$head;
        $crate::__graph_part!(@probes $name, $kind, $index + 1, $($tail,)*);
    };
    (@ids $name:ident, $id:expr,) => {};
    (@ids $name:ident, $id:expr, $head:ty, $($tail:ty,)*) => {
        // SAFETY: the id is the procedure's place in the list.
        unsafe impl $crate::Lists<$head> for $name {
            const ID: u32 = $id;
        }
        $crate::__graph_part!(@ids $name, $id + 1, $($tail,)*);
    };
}
