//! The macros of swingletree. Use them through the `swingletree` crate, which documents them.
//!
//! What they generate names `::swingletree`. In a kernel's build, that is the device crate.

mod payload;
mod procedure;
mod shape;
mod totals;

use proc_macro::TokenStream;
use syn::{Error, parse_macro_input};

/// Lets a struct or an enum be a payload, an environment, an output or a reply. See the trait `Payload`.
#[proc_macro_derive(Payload)]
pub fn derive_payload(item: TokenStream) -> TokenStream {
    payload::derive(&parse_macro_input!(item)).unwrap_or_else(Error::into_compile_error).into()
}

/// Merges a struct field by field: by sum, `#[totals(min)]` or `#[totals(max)]`. See the trait `Totals`.
#[proc_macro_derive(Totals, attributes(totals))]
pub fn derive_totals(item: TokenStream) -> TokenStream {
    totals::derive(&parse_macro_input!(item)).unwrap_or_else(Error::into_compile_error).into()
}

/// Makes a function into a procedure: a type with the function's name in CamelCase, which implements `Procedure`.
///
/// The first argument is the graph that lists it. The function's last parameter is `task: &impl Task`, and those
/// before it are the payload:
///
/// | function | payload | spawned by |
/// |---|---|---|
/// | `fn tick(task)` | `()` | `task.spawn::<Tick>(())` |
/// | `fn visit(node: Node, task)` | `Node` | `task.spawn::<Visit>(node)` |
/// | `fn split(low: u32, high: u32, task)` | the struct `Split` itself | `task.spawn::<Split>(Split { low, high })` |
///
/// Generic parameters, documentation and `#[derive]` go to the type. Options follow the graph, in any order:
///
/// | option | sets |
/// |---|---|
/// | `threads = exactly(n)`, `preferably(n)`, `BLOCK`, or any `Threads` | `THREADS` |
/// | `order = OldestFirst` | `ORDER` |
/// | `kind = Range` or `Continuation` | `KIND` |
/// | `each = Iterator` | `Payload`, to an `Each`: the parameter before `task` is an item, and tasks are made by `spawn_each` |
/// | `scratch = [T; N]` or `[T]` | `Scratch` |
/// | `self_contained`, or `self_contained = condition` | `SELF_CONTAINED` |
/// | `cold` | `COLD` |
/// | `priority = \|payload\| ..`, with `env` and then `phase` as further parameters if they are needed | `priority`, and `Order::Priority` |
/// | `bucket = \|payload\| ..`, likewise | `priority`, and `Order::Buckets` |
/// | `pack = function` | `pack` |
#[proc_macro_attribute]
pub fn procedure(options: TokenStream, function: TokenStream) -> TokenStream {
    procedure::expand(options.into(), &parse_macro_input!(function)).into()
}
