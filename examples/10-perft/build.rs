fn main() {
    // Listing a position's moves indexes an array by their direction, but is a thirtieth of the work.
    swingletree_builder::Kernels::new("src/graph.rs").allow_local_memory().build();
}
