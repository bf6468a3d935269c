//! Compiles the graphs for the GPU.

fn main() {
    swingletree_builder::Kernels::new("src/graph.rs")
        .dependency("swingletree-roots-device")
        .allow_local_memory() // With several variables, each thread keeps a box there and indexes it.
        .build();
}
