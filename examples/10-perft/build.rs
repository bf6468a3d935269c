fn main() {
    // The iterators over moves are in local memory, but the last ply's loop does not use them.
    swingletree_builder::Kernels::new("src/graph.rs").allow_local_memory().build();
}
