fn main() {
    // Listing moves takes local memory, but only once for some tens of them.
    swingletree_builder::Kernels::new("src/graph.rs").allow_local_memory().build();
}
