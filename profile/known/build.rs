//! Compiles the graphs for the GPU.

fn main() {
    swingletree_builder::Kernels::new("src/graph.rs").allow_local_memory().build();
}
